//! Tests of orders of events that a safe program can bring about, but a test only from within.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{mem, ptr, thread};

use super::Scope;
use crate::alloc::Request;
use crate::trace::TypeInfo;
use crate::{Gogc, Heap, Trace};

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
    let (first, second) = (Scope::open(heap.shared()), Scope::open(heap.shared()));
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
        let exits = threads.spawn(|| mem::forget(Scope::open(heap.shared())));
        exits.join().unwrap();
    });
    heap.enter(|_| ());
    assert!(!heap.shared().is_inside_scope(), "it was handed on");
    assert!(!cycle_ends(&heap));
}

/// A stall warning can be logged while a refill makes room, and the logger may allocate.
#[test]
fn refill_keeps_a_run_that_was_taken_since_it_found_none() {
    static DROPS: AtomicUsize = AtomicUsize::new(0);
    #[derive(Trace)]
    struct Counted(u64);
    impl Drop for Counted {
        fn drop(&mut self) {
            DROPS.fetch_add(1, SeqCst);
        }
    }

    let heap = manual_heap();
    heap.enter(|cx| {
        (0..10).for_each(|number| _ = cx.alloc(Counted(number)));
        let request = Request::sized::<Counted>(TypeInfo::of::<Counted>());
        let space = &heap.shared().space;
        let slot = (cx.local).with_allocator(|allocator| allocator.take_new(space, &request, 1024));
        // SAFETY: the slot was just reserved for this type.
        unsafe {
            ptr::with_exposed_provenance_mut::<Counted>(slot.ok().unwrap()).write(Counted(10))
        };
    });
    drop(heap);
    assert_eq!(DROPS.load(SeqCst), 11, "empty slots were dropped");
}
