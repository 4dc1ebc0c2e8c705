//! What an operator can see: the trace line, the observer, statistics, and the live graph.

mod census;
mod figures;
mod gctrace;
mod histogram;
mod observer;
#[cfg(feature = "profile")]
mod profile;
mod racing;
mod records;
mod snapshot;
mod stats;
mod why_alive;

use gc_core::{Gc, GcCell, Heap, Mutator, Root, Trace};

use crate::bounds::{RUNAWAY, until};

#[derive(Trace)]
struct Node<'gc> {
    key: u64,
    next: GcCell<Option<Gc<'gc, Node<'gc>>>>,
}

const NODE_BYTES: u64 = size_of::<Node>() as u64;

fn node<'gc>(cx: &Mutator<'gc>, key: u64, next: Option<Gc<'gc, Node<'gc>>>) -> Gc<'gc, Node<'gc>> {
    cx.alloc(Node {
        key,
        next: GcCell::new(next),
    })
}

fn list<'gc>(cx: &Mutator<'gc>, len: u64) -> Gc<'gc, Node<'gc>> {
    (1..len).fold(node(cx, 0, None), |next, key| node(cx, key, Some(next)))
}

fn rooted_list(heap: &Heap, len: u64) -> Root<Node<'static>> {
    heap.enter(|cx| cx.root(list(cx, len)))
}

/// Collects only when it is told to.
fn quiet_heap() -> Heap {
    Heap::builder().workers(0).gogc(gc_core::Gogc::Off).build()
}

/// Keeps replacing a list until `done`, so that the pacer starts cycles and they have work.
#[track_caller]
fn churn(heap: &Heap, done: impl FnMut() -> bool) {
    let mut _kept = None;
    for () in until(done) {
        assert!(heap.stats().heap_bytes < RUNAWAY, "the heap ran away");
        _kept = Some(rooted_list(heap, 2_000));
    }
}
