//! Other threads, asleep or busy, cost little.

use std::sync::Barrier;
use std::thread;

use gc_core::Heap;

use crate::bounds::Watchdog;
use crate::limits::load::{KIB, MIB, Window, threadless};

/// Runs `body` while this many threads, which have used the heap, sleep outside it.
fn beside_sleepers<R>(heap: &Heap, sleepers: usize, body: impl FnOnce() -> R) -> R {
    let _watchdog = Watchdog::start();
    let barrier = Barrier::new(sleepers + 1);
    thread::scope(|scope| {
        for _ in 0..sleepers {
            scope.spawn(|| {
                heap.enter(|cx| _ = cx.alloc(0u64));
                barrier.wait();
                barrier.wait();
            });
        }
        barrier.wait();
        let result = body();
        barrier.wait();
        result
    })
}

#[test]
fn sleeping_threads_bring_no_more_cycles() {
    let [alone, beside] = [0, 300].map(|sleepers| {
        let heap = threadless().build();
        beside_sleepers(&heap, sleepers, || {
            Window::new(&heap, 64 * KIB).churn(48 * MIB)
        });
        heap.stats().cycles
    });
    assert!(beside <= alone + alone / 4, "{beside} against {alone}");
}

#[test]
fn many_allocating_threads_keep_the_heap_small() {
    const THREADS: usize = 200;
    let _watchdog = Watchdog::start();
    let (heap, start) = (Heap::new(), Barrier::new(THREADS));
    thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                start.wait();
                Window::new(&heap, 4 * KIB).churn(MIB);
            });
        }
    });
    // A scope that loses its core for long lets the others use their slack.
    assert!(
        heap.stats().peak_heap_bytes < 128 * MIB,
        "{:?}",
        heap.stats()
    );
}

#[test]
fn a_long_scope_does_not_stop_another_thread_from_allocating() {
    let _watchdog = Watchdog::start();
    let heap = Heap::new();
    let mut window = Window::new(&heap, 64 * KIB);
    for _ in 0..3 {
        // The scope ends only once the other thread has gone far past the goal.
        heap.enter(|_| thread::scope(|scope| _ = scope.spawn(|| window.churn(16 * MIB))));
    }
    window.churn_for_cycles(3);
    assert!(heap.stats().heap_bytes < 16 * MIB, "{:?}", heap.stats());
}
