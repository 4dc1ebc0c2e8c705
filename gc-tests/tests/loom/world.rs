//! A heap with a cycle due, and the threads that race in it.

use std::time::Duration;

use gc_core::{Gogc, Heap, HeapBuilder};
use loom::thread::JoinHandle;

use crate::node::{forget_nodes, survivors};
use crate::search::{spawn, wait_until};

/// More pointers than any model's heap has.
pub const EVERYTHING: usize = 64;

/// Only a request starts a cycle.
pub fn heap() -> Heap {
    heap_from(Heap::builder())
}

pub fn heap_from(builder: HeapBuilder) -> Heap {
    forget_nodes();
    builder.gogc(Gogc::Off).build()
}

pub fn thread<T: Send + 'static>(
    heap: &Heap,
    body: impl FnOnce(&Heap) -> T + Send + 'static,
) -> JoinHandle<T> {
    let heap = heap.clone();
    spawn(move || body(&heap))
}

/// Takes the cycle through its sweep and its destructors, waiting for scopes that hold it up.
pub fn finish_cycle(heap: &Heap) {
    wait_until(|| {
        while heap.step_once(EVERYTHING) {}
        !heap.step(Duration::ZERO)
    });
}

/// Runs `mutate` against a collector on another thread, until both it and the cycle are over.
pub fn race<T>(heap: &Heap, mutate: impl FnOnce() -> T) -> T {
    let collector = thread(heap, finish_cycle);
    let result = mutate();
    join_all(heap, [collector]);
    result
}

/// Ends the race. What follows has one schedule.
pub fn join_all(heap: &Heap, threads: impl IntoIterator<Item = JoinHandle<()>>) {
    threads
        .into_iter()
        .for_each(|thread| thread.join().unwrap());
    loom::skip_branch();
    finish_cycle(heap);
}

/// Drops the last handle, which must drop every node that is left.
#[track_caller]
pub fn tear_down(heap: Heap) {
    drop(heap);
    assert_eq!(survivors(), "", "these nodes outlived their heap");
}
