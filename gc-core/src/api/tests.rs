//! Tests of orders of events that a safe program can bring about, but a test only from within.

use std::cell::Cell;
use std::panic::catch_unwind;
use std::time::Duration;
use std::{mem, thread};

use crate::mutator::{Scope, is_inside_scope};
use crate::sync::SKEW;
use crate::{Collector, Gc, GcCell, Gogc, Heap, Phase};

fn manual_heap() -> Heap {
    Heap::builder().gogc(Gogc::Off).workers(0).build()
}

/// Whether a cycle that another thread drives gets to its end.
fn cycle_ends(heap: &Heap) -> bool {
    let before = heap.stats().cycles;
    heap.request_collection();
    thread::scope(|threads| _ = threads.spawn(|| while heap.step_once(100) {}));
    heap.stats().cycles > before
}

/// As stackful coroutines do, when each is suspended inside `enter`.
#[test]
fn scope_stays_open_when_the_one_that_it_nested_in_ends_first() {
    let heap = manual_heap();
    let (first, second) = (Scope::open(heap.core()), Scope::open(heap.core()));
    drop(first);
    assert!(!cycle_ends(&heap));
    drop(second);
    assert!(cycle_ends(&heap));
}

/// `process::exit` destroys the calling thread's storage, while others may still read its pointers.
#[test]
fn scope_stays_open_when_its_threads_storage_is_destroyed() {
    let heap = manual_heap();
    thread::scope(|threads| {
        let exits = threads.spawn(|| mem::forget(Scope::open(heap.core())));
        exits.join().unwrap();
    });
    heap.enter(|_| ());
    assert!(!is_inside_scope(heap.core()), "it was handed on");
    assert!(!cycle_ends(&heap));
}

#[test]
fn clock_that_steps_back_upsets_nothing() {
    SKEW.set(Some(|now| Duration::from_secs(1000).saturating_sub(now)));
    for collector in [Collector::Concurrent, Collector::StopTheWorld] {
        let heap = Heap::builder().workers(0).collector(collector).build();
        let cell = heap.enter(|cx| cx.root(cx.alloc(GcCell::new(None::<Gc<[u64; 64]>>))));
        for _ in 0..40 {
            cell.with(|cx, cell| (0..2000).for_each(|n| cell.set(cx, Some(cx.alloc([n; 64])))));
        }
        heap.collect();
        assert!(heap.stats().cycles > 3);
        assert_eq!(heap.stats().live_bytes, 8 + 512);
    }
}

/// The clock is read all through the driver, so a panic at each reading in turn tries each step.
#[test]
fn nothing_is_freed_wrongly_wherever_the_driver_unwinds() {
    thread_local!(static READINGS_LEFT: Cell<u32> = const { Cell::new(0) });
    let mut wrecks = 0;
    for collector in [Collector::Concurrent, Collector::StopTheWorld] {
        for readings in 1.. {
            let heap = Heap::builder().workers(0).collector(collector).build();
            let fill = |value| heap.enter(|cx| cx.root(cx.alloc([value; 8])));
            let (target, kept) = (fill(1u64), fill(2));
            let weak = target.with(|cx, target| cx.weak_root(target));
            READINGS_LEFT.set(readings);
            SKEW.set(Some(|now| {
                match READINGS_LEFT.replace(READINGS_LEFT.get().saturating_sub(1)) {
                    1 => std::panic::resume_unwind(Box::new(())),
                    _ => now,
                }
            }));
            let unwound = catch_unwind(|| heap.collect()).is_err();
            SKEW.set(None);

            drop(target);
            if let Err(refusal) = catch_unwind(|| heap.collect()) {
                assert!(
                    refusal
                        .downcast::<String>()
                        .unwrap()
                        .contains("collects no more")
                );
                wrecks += 1;
            }
            let _reused: Vec<_> = (0..500).map(|_| fill(3)).collect();
            heap.request_collection();
            while heap.phase() == Phase::Off && heap.step_once(1) {}
            heap.enter(|cx| {
                assert!(weak.upgrade(cx).is_none_or(|target| *target == [1; 8]));
                assert_eq!(*kept.get(cx), [2; 8]);
            });
            if !unwound {
                break;
            }
        }
    }
    assert!(wrecks > 10, "{wrecks}");
}
