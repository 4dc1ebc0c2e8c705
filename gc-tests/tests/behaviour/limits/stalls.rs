//! A scope that will not end slows other threads, never stops them, and is named in the log.

use std::panic::Location;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use gc_core::{Collector, Heap, HeapBuilder, Mutator, Phase};

use super::child::{Warnings, isolated};
use super::load::{KIB, MIB, Window, beside, eventually, threadless};
use crate::bounds::until;

const WARN_AFTER: Duration = Duration::from_millis(100);

/// Runs `body` while another thread repeats `spin` in one scope, and gives it that scope's place.
fn with_endless_scope(heap: &Heap, spin: impl Fn(&Mutator<'_>) + Sync, body: impl FnOnce(&str)) {
    #[track_caller]
    fn enter(heap: &Heap, place: &OnceLock<String>, scope: impl FnOnce(&Mutator<'_>)) {
        let caller = Location::caller();
        heap.enter(|cx| {
            place.set(caller.to_string()).unwrap();
            scope(cx);
        });
    }
    let place = OnceLock::new();
    let stay = |running: &AtomicBool| {
        enter(heap, &place, |cx| {
            while running.load(SeqCst) {
                spin(cx);
            }
        });
    };
    beside(1, stay, || {
        eventually(|| place.get().is_some());
        body(place.get().unwrap());
    });
}

fn assert_others_run_on_and_it_is_named_once(builder: HeapBuilder) {
    let warnings = Warnings::install();
    let heap = builder.stall_warning(WARN_AFTER).build();
    let mut window = Window::new(&heap, MIB);
    with_endless_scope(
        &heap,
        |_| thread::yield_now(),
        |place| {
            // This thread is rightly named too, if it loses its core in a scope for long enough.
            let culprit = format!("thread 'background' entered at {place} ");
            let names_it = |warning: &&String| warning.contains(&culprit);
            let named = || warnings.so_far().iter().filter(names_it).count();
            window.churn(6 * MIB);
            eventually(|| {
                window.churn(16 * KIB);
                named() > 0
            });
            for _ in 0..3 {
                thread::sleep(WARN_AFTER);
                window.churn(256 * KIB);
            }
            assert_eq!(heap.stats().cycles, 0);
            assert_eq!(named(), 1, "{:?}", warnings.so_far());
        },
    );
    window.churn_for_cycles(2);
}

#[test]
fn a_spinning_scope_lets_others_run_on_and_is_named_once() {
    isolated(|| assert_others_run_on_and_it_is_named_once(Heap::builder()));
}

#[test]
fn a_spinning_scope_is_named_with_no_workers() {
    isolated(|| assert_others_run_on_and_it_is_named_once(threadless()));
}

#[test]
fn a_spinning_scope_is_named_by_the_baseline_collector() {
    isolated(|| {
        assert_others_run_on_and_it_is_named_once(
            Heap::builder().collector(Collector::StopTheWorld),
        )
    });
}

#[test]
fn a_scope_that_holds_up_several_rounds_is_named_once() {
    isolated(|| {
        let warnings = Warnings::install();
        let heap = threadless().stall_warning(Duration::from_millis(1)).build();
        // Each allocation lets the scope catch up with the cycle, which it then holds up again.
        let (allocate, orders) = mpsc::sync_channel(0);
        let orders = std::sync::Mutex::new(orders);
        let obey = |cx: &Mutator<'_>| {
            if orders.lock().unwrap().try_recv().is_ok() {
                cx.alloc_slice_fn(100_000, |_| 0u8);
            }
            thread::yield_now();
        };
        with_endless_scope(&heap, obey, |_| {
            heap.request_collection();
            for () in until(|| heap.phase() == Phase::Close && !warnings.so_far().is_empty()) {
                for _ in 0..10 {
                    heap.step(Duration::MAX);
                    thread::sleep(Duration::from_millis(1));
                }
                allocate.send(()).unwrap();
            }
            for _ in 0..10 {
                heap.step(Duration::MAX);
                thread::sleep(Duration::from_millis(1));
            }
        });
        assert_eq!(warnings.so_far().len(), 1, "{:?}", warnings.so_far());
    });
}

#[test]
fn a_scope_that_holds_up_only_the_sweep_is_named() {
    isolated(|| {
        let warnings = Warnings::install();
        let heap = threadless().stall_warning(Duration::from_millis(1)).build();
        heap.request_collection();
        for () in until(|| heap.phase() == Phase::Close) {
            heap.step_once(1);
        }
        with_endless_scope(
            &heap,
            |_| thread::yield_now(),
            |place| {
                eventually(|| heap.step(Duration::MAX) && !warnings.so_far().is_empty());
                assert_eq!(heap.stats().cycles, 1);
                assert!(warnings.so_far()[0].contains(place));
            },
        );
    });
}

#[test]
fn a_long_scope_that_no_cycle_waits_for_is_not_named() {
    isolated(|| {
        let warnings = Warnings::install();
        let heap = threadless().stall_warning(Duration::ZERO).build();
        with_endless_scope(
            &heap,
            |_| thread::yield_now(),
            |_| {
                for _ in 0..10 {
                    assert!(!heap.step(Duration::MAX));
                    thread::sleep(Duration::from_millis(1));
                }
            },
        );
        assert_eq!(warnings.so_far(), [""; 0]);
    });
}

#[test]
fn a_loop_that_obeys_should_yield_lets_cycles_end() {
    let (heap, scopes) = (Heap::new(), AtomicUsize::new(0));
    let spin = |running: &AtomicBool| {
        while running.load(SeqCst) {
            heap.enter(|cx| {
                scopes.fetch_add(1, SeqCst);
                while running.load(SeqCst) && !cx.should_yield() {
                    thread::yield_now();
                }
            });
        }
    };
    beside(2, spin, || {
        eventually(|| scopes.load(SeqCst) >= 2);
        Window::new(&heap, MIB).churn_for_cycles(3);
    });
}
