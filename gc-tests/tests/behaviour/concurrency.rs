//! Marking runs beside the mutators, and the barrier keeps that safe.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

use gc_core::{Gc, GcCell, Gogc, Heap, Phase, Root, Trace, Tracer};

use crate::bounds::{step_to_the_end, until};

#[derive(Trace)]
struct Counted(Arc<AtomicUsize>);

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.fetch_add(1, SeqCst);
    }
}

type Slot<'gc> = GcCell<Option<Gc<'gc, Counted>>>;

/// Holds the marker that scans it until it is released.
struct Latch {
    reached: Arc<AtomicBool>,
    released: Arc<AtomicBool>,
}

// SAFETY: it has no pointers. Its wait is for a thread that the test never makes wait for a marker.
unsafe impl Trace<'_> for Latch {
    fn trace(&self, _: &mut Tracer) {
        self.reached.store(true, SeqCst);
        for () in until(|| self.released.load(SeqCst)) {
            thread::yield_now();
        }
    }
}

// SAFETY: it has no brand.
unsafe impl gc_core::Rootable for Latch {
    type Of<'a> = Self;
}

#[test]
fn mutators_make_progress_while_a_worker_is_marking() {
    let heap = Heap::builder().gogc(Gogc::Off).workers(1).build();
    let (reached, released) = <(Arc<AtomicBool>, Arc<AtomicBool>)>::default();
    let latch = Latch {
        reached: reached.clone(),
        released: released.clone(),
    };
    let _latch = heap.enter(|cx| cx.root(cx.alloc(latch)));
    let counter: Root<GcCell<Gc<u64>>> =
        heap.enter(|cx| cx.root(cx.alloc(GcCell::new(cx.alloc(0u64)))));

    heap.request_collection();
    for () in until(|| reached.load(SeqCst)) {
        thread::yield_now();
    }
    thread::scope(|threads| {
        for _ in 0..2 {
            threads.spawn(|| {
                for _ in 0..1000 {
                    counter.with(|cx, counter| _ = counter.update(cx, |old| cx.alloc(*old + 1)));
                }
            });
        }
    });
    let phase = heap.phase();
    released.store(true, SeqCst);

    assert_eq!(phase, Phase::Mark);
    heap.collect();
    assert_eq!(counter.with(|_, counter| *counter.get()), 2000);
}

#[test]
fn pointer_moved_behind_the_marker_survives() {
    // Whichever cell the marker scans first, some run moves the pointer into it just afterwards.
    for steps in 0..12 {
        for (from, to) in [(0, 1), (1, 0)] {
            let heap = Heap::builder().gogc(Gogc::Off).workers(0).build();
            let drops = Arc::new(AtomicUsize::new(0));
            let cells: Root<[Gc<Slot>; 2]> = heap.enter(|cx| {
                let cells = [(); 2].map(|()| cx.alloc(Slot::new(None)));
                cells[from].set(cx, Some(cx.alloc(Counted(drops.clone()))));
                cx.root(cx.alloc(cells))
            });

            heap.request_collection();
            for _ in 0..steps {
                heap.step_once(1);
            }
            cells.with(|cx, cells| cells[to].set(cx, cells[from].swap(cx, None)));
            step_to_the_end(&heap, 1);

            assert_eq!(heap.stats().cycles, 1);
            assert_eq!(drops.load(SeqCst), 0, "moved after {steps} steps");
            drop(heap);
            assert_eq!(drops.load(SeqCst), 1);
        }
    }
}
