//! The collector's threads: how many there are, and that they rest.

use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use gc_core::{Gogc, Heap};

use super::child::{isolated, isolated_in_cgroup, isolated_under};
use super::load::{MIB, Window, beside, eventually, settled_cycles, threadless};
use super::procfs::{collector_threads, first_core, thread_count};
use crate::probes::Probes;

#[test]
fn an_idle_heap_never_wakes_its_threads() {
    isolated(|| {
        let (heap, probes) = (Heap::new(), Probes::default());
        heap.enter(|cx| _ = probes.make(cx));
        let mut window = Window::new(&heap, 4 * MIB);
        window.churn(16 * MIB);
        eventually(|| probes.alive() == 0);
        // Longer than any of the collector's polls, which end once free memory has been returned.
        let rests = || {
            let before = collector_threads();
            thread::sleep(Duration::from_millis(1200));
            before.len() >= 2
                && before.iter().all(|(_, runs)| runs.is_some())
                && before == collector_threads()
        };
        assert!((0..30).any(|_| rests()), "{:?}", collector_threads());
    });
}

#[test]
fn an_idle_heap_collects_now_and_then_unless_gogc_is_off() {
    let [on, off] = [Gogc::default(), Gogc::Off].map(|gogc| {
        let heap = Heap::builder()
            .gogc(gogc)
            .idle_period(Duration::from_millis(5))
            .build();
        let probes = Probes::default();
        heap.enter(|cx| _ = probes.make(cx));
        (heap, probes)
    });
    eventually(|| on.1.alive() == 0 && on.0.stats().cycles >= 5);
    assert_eq!(on.0.stats().forced_cycles, 0);
    assert_eq!((off.1.alive(), off.0.stats().cycles), (1, 0));
}

fn assert_collects_as_on_one_core() {
    let records = settled_cycles(Heap::builder(), 4 * MIB, 4);
    assert!(records.iter().all(|record| record.cores == 1));

    let heap = Heap::new();
    let churn = |running: &std::sync::atomic::AtomicBool| {
        let mut window = Window::new(&heap, MIB);
        while running.load(SeqCst) {
            window.churn(MIB);
        }
    };
    beside(3, churn, || Window::new(&heap, MIB).churn_for_cycles(4));
    heap.collect();
    let names: Vec<_> = collector_threads()
        .into_iter()
        .map(|(name, _)| name)
        .filter(|name| name.contains("worker"))
        .collect();
    assert_eq!(names, ["gc-worker-0"]);
}

#[test]
fn one_core_is_enough() {
    isolated_under(
        &["taskset", "-c", &first_core()],
        assert_collects_as_on_one_core,
    );
}

#[test]
#[ignore = "it needs a mount namespace, which many containers refuse"]
fn workers_follow_a_containers_cpu_quota() {
    // A stand-in for the cgroup files of both versions.
    const QUOTA_OF_ONE_CORE: &str = r#"
        for group in $(cut -d: -f3 /proc/self/cgroup); do
            mkdir -p "./$group" "cpu/$group"
            touch "./$group/cgroup.controllers"
            echo 100000 100000 >"./$group/cpu.max"
            echo 100000 | tee "cpu/$group/cpu.cfs_quota_us" >"cpu/$group/cpu.cfs_period_us"
        done"#;
    isolated_in_cgroup(QUOTA_OF_ONE_CORE, assert_collects_as_on_one_core);
}

#[test]
fn a_heap_with_no_workers_starts_no_thread_at_all() {
    isolated(|| {
        let threads = thread_count();
        let (heap, probes) = (threadless().on_cycle(|_| ()).build(), Probes::default());
        heap.enter(|cx| _ = probes.make(cx));
        Window::new(&heap, 4 * MIB).churn_for_cycles(3);
        heap.collect();
        assert_eq!((probes.alive(), thread_count()), (0, threads));
    });
}
