//! Collecting in bounded pieces, as a host with no threads to spare does.

use std::time::Duration;

use gc_core::{Gogc, Phase};

use super::load::{KIB, MIB, Window, threadless};
use crate::bounds::{Watchdog, until, until_cycles};
use crate::probes::Probes;

#[test]
fn steps_with_no_budget_each_do_a_little_and_together_a_whole_cycle() {
    let (heap, probes) = (threadless().gogc(Gogc::Off).build(), Probes::default());
    let mut window = Window::new(&heap, 8 * MIB);
    heap.enter(|cx| _ = probes.make(cx));
    assert!(!heap.step(Duration::MAX), "nothing is due");

    heap.request_collection();
    let mut steps = 0;
    for () in until(|| !heap.step(Duration::ZERO)) {
        steps += 1;
        window.churn(KIB);
    }
    assert!(steps > 50, "{steps}");
    assert_eq!((heap.stats().cycles, probes.alive()), (1, 0));
}

#[test]
fn a_step_with_time_to_spare_finishes_the_cycle() {
    let heap = threadless().gogc(Gogc::Off).build();
    Window::new(&heap, MIB);
    heap.request_collection();
    assert!(!heap.step(Duration::MAX));
    assert!(heap.stats().freed_bytes >= MIB);
}

#[test]
fn a_step_returns_when_a_scope_holds_the_cycle_up() {
    let _watchdog = Watchdog::start();
    let heap = threadless().build();
    heap.enter(|_| {
        heap.request_collection();
        let step = || heap.step(Duration::MAX);
        assert!(std::thread::scope(|threads| threads
            .spawn(step)
            .join()
            .unwrap()));
    });
    assert!(!heap.step(Duration::MAX));
    assert_eq!(heap.stats().cycles, 1);
}

#[test]
fn steps_between_frames_spare_the_frames_from_marking() {
    let heap = threadless().build();
    let mut window = Window::new(&heap, 4 * MIB);
    heap.collect();
    let (first, mut in_frames) = (heap.stats(), Duration::ZERO);
    for () in until_cycles(&heap, first.cycles + 5) {
        let before = heap.stats().assist_time;
        window.churn(16 * KIB);
        in_frames += heap.stats().assist_time - before;
        heap.step(Duration::MAX);
    }
    assert_eq!(in_frames, Duration::ZERO);
}

#[test]
fn an_allocation_sweeps_only_a_few_of_a_long_run_of_full_spans() {
    let heap = threadless().gogc(Gogc::Off).build();
    // Whichever end the sweep starts from, garbage lies behind 32 MiB of full spans.
    let mut first = Window::new(&heap, 32 * MIB);
    Window::new(&heap, MIB);
    let _last = Window::new(&heap, 32 * MIB);
    heap.request_collection();
    for () in until_cycles(&heap, 1) {
        heap.step_once(1 << 20);
    }
    assert_eq!(heap.phase(), Phase::Off);

    first.churn(KIB);
    assert!(heap.stats().freed_bytes < MIB / 2);
    heap.step(Duration::MAX);
    assert!(heap.stats().freed_bytes >= MIB);
}
