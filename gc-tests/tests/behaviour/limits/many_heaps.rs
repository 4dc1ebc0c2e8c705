//! Heaps share their threads, and a small one at rest keeps almost nothing.

use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::time::Duration;
use std::{fs, thread};

use gc_core::{Gogc, Heap, Phase, Root};

use super::child::isolated;
use super::load::{KIB, MIB, Window, eventually};
use super::procfs::{collector_threads, resident, thread_count};
use crate::bounds::{Watchdog, receive};
use crate::probes::Probes;

fn cores() -> usize {
    thread::available_parallelism().unwrap().get()
}

fn mappings() -> usize {
    fs::read_to_string("/proc/self/maps")
        .unwrap()
        .lines()
        .count()
}

/// Leaves this much garbage that only a cycle can free, and one live object.
fn work(heap: &Heap, probes: &Probes, garbage: u64) -> Root<u64> {
    heap.enter(|cx| {
        probes.make(cx);
        (0..garbage / KIB).for_each(|_| _ = cx.root(cx.alloc([1u8; KIB as usize])));
        cx.root(cx.alloc(garbage))
    })
}

/// Has `code` run on the heap's destructor thread.
fn in_a_cleanup(heap: &Heap, code: impl FnOnce() + Send + 'static) {
    heap.enter(|cx| cx.add_cleanup(cx.alloc(0u8), code));
    heap.request_collection();
}

#[test]
fn a_thousand_heaps_share_a_few_threads_which_end_with_the_last() {
    isolated(|| {
        let (before, probes) = (thread_count(), Probes::default());
        let heaps: Vec<_> = (0..1000).map(|_| Heap::new()).collect();
        for heap in &heaps {
            work(heap, &probes, 0);
            heap.request_collection();
        }
        eventually(|| probes.alive() == 0);
        // Workers, threads for destructors, and a timer for each.
        eventually(|| collector_threads().len() <= 2 * cores() + 2);
        drop(heaps);
        eventually(|| thread_count() == before);
    });
}

#[test]
#[cfg_attr(feature = "verify", ignore = "the second mark takes memory of its own")]
fn heaps_that_have_worked_rest_in_under_256_kib_and_few_mappings() {
    const HEAPS: u64 = 40;
    isolated(|| {
        let (before, mapped, probes) = (resident(), mappings(), Probes::default());
        let heaps = [(); HEAPS as usize].map(|()| Heap::new());
        // The second time, they must notice that their rest has ended.
        for _ in 0..2 {
            // Some stay short of their first cycle, and some have several.
            let sizes = [MIB / 2, 3 * MIB, 9 * MIB].into_iter().cycle();
            let work = |(heap, size)| (work(heap, &probes, size), size);
            let kept: Vec<_> = heaps.iter().zip(sizes).map(work).collect();
            eventually(|| probes.alive() == 0 && resident() < before + HEAPS * 256 * KIB);
            assert!((kept.iter()).all(|(root, size)| root.with(|_, kept| *kept == *size)));
        }
        // A thread has a stack, a guard, a signal stack and an arena.
        assert!(mappings() < mapped + 4 * HEAPS as usize + 8 * collector_threads().len());
    });
}

#[test]
fn coming_to_rest_starts_no_cycle_if_gogc_is_off() {
    let [on, off] = [Gogc::default(), Gogc::Off].map(|gogc| {
        let builder = Heap::builder().gogc(gogc).memory_limit(8 * MIB);
        (builder.build(), Probes::default())
    });
    let _kept = [&off, &on].map(|(heap, probes)| work(heap, probes, MIB));
    eventually(|| on.1.alive() == 0);
    assert_eq!((off.1.alive(), off.0.stats().cycles), (1, 0));
}

#[test]
fn heap_does_not_come_to_rest_while_a_scope_is_open() {
    let (open, idle, probes) = (Heap::new(), Heap::new(), Probes::default());
    open.enter(|_| {
        work(&open, &Probes::default(), MIB);
        work(&idle, &probes, MIB);
        eventually(|| probes.alive() == 0);
        assert_eq!(open.phase(), Phase::Off);
    });
    eventually(|| open.stats().cycles == 1);
}

#[test]
fn idle_heaps_that_have_no_thread_still_collect_now_and_then() {
    let builder = || Heap::builder().idle_period(Duration::from_millis(20));
    let heaps: Vec<_> = (0..cores() + 8).map(|_| builder().build()).collect();
    (heaps.iter()).for_each(|heap| heap.enter(|cx| _ = cx.alloc(0u8)));
    eventually(|| heaps.iter().all(|heap| heap.stats().cycles >= 3));
}

#[test]
fn blocked_destructors_do_not_stop_other_heaps_and_leave_no_threads_behind() {
    isolated(|| {
        let (count, (blocked, are_blocked)) = (cores() + 3, mpsc::channel());
        let heaps: Vec<_> = (0..count).map(|_| Heap::new()).collect();
        let gate = Arc::new(Barrier::new(count + 1));
        for heap in &heaps {
            let (blocked, gate) = (blocked.clone(), gate.clone());
            in_a_cleanup(heap, move || _ = (blocked.send(()), gate.wait()));
        }
        (0..count).for_each(|_| receive(&are_blocked));
        let (other, probes) = (Heap::new(), Probes::default());
        work(&other, &probes, 0);
        other.collect();
        assert_eq!(probes.alive(), 0);

        gate.wait();
        let is_finalizer = |(name, _): &&(String, _)| name == "gc-finalizer";
        eventually(|| collector_threads().iter().filter(is_finalizer).count() <= cores());
    });
}

#[test]
fn dropping_a_heap_waits_for_its_own_destructor_and_no_other_heaps() {
    let _watchdog = Watchdog::start();
    let ([slow, other], (began, has_begun)) = ([Heap::new(), Heap::new()], mpsc::channel());
    let (may_end, has_ended) = (Arc::new(Mutex::new(())), Arc::new(Mutex::new(false)));
    let (held, gate, ended) = (may_end.lock(), may_end.clone(), has_ended.clone());
    in_a_cleanup(&slow, move || {
        began.send(()).unwrap();
        drop(gate.lock());
        *ended.lock().unwrap() = true;
    });
    receive(&has_begun);
    let dropper = thread::spawn(move || {
        drop(slow);
        *has_ended.lock().unwrap()
    });
    Window::new(&other, 64 * KIB).churn_for_cycles(1);
    drop(other);
    drop(held);
    assert!(dropper.join().unwrap());
}

#[test]
fn each_heaps_reports_stay_in_order_as_threads_move_between_heaps() {
    let watched = |_| {
        let (sender, numbers) = mpsc::channel();
        let builder = Heap::builder().on_cycle(move |cycle| _ = sender.send(cycle.number));
        (builder.build(), numbers)
    };
    let heaps: Vec<_> = (0..cores() + 8).map(watched).collect();
    (heaps.iter()).for_each(|(heap, _)| heap.enter(|cx| _ = cx.alloc(0u8)));
    eventually(|| {
        heaps.iter().for_each(|(heap, _)| heap.request_collection());
        heaps.iter().all(|(heap, _)| heap.stats().cycles >= 20)
    });
    for (heap, numbers) in heaps {
        drop(heap);
        let numbers: Vec<_> = numbers.try_iter().collect();
        assert!(numbers.len() >= 20 && numbers.iter().copied().eq(1..=numbers.len() as u64));
    }
}
