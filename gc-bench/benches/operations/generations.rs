//! Stores between cycles while the heap remembers them, and finalizers.

use std::hint::black_box;
use std::sync::{Arc, Mutex};

use criterion::Criterion;
use gc_core::Finalizers;

use crate::harness::{Group, Node, manual_heap, repeat};

pub fn bench(criterion: &mut Criterion) {
    remembered_stores(criterion);
    for size in [100, 1 << 20] {
        finalizers(criterion, size);
    }
}

fn remembered_stores(criterion: &mut Criterion) {
    let heap = manual_heap();
    let old = heap.enter(|cx| cx.root(Node::list(cx, 1)));
    heap.request_minor_collection();
    heap.collect();
    heap.enter(|cx| {
        let (old, young) = (old.get(cx), Node::list(cx, 1));
        let mut group = Group::new(criterion, "remembering");
        for (name, holder, target) in [
            ("into_young", young, young),
            ("old_into_old", old, old),
            ("young_into_old", old, young),
        ] {
            group.twin(name, || black_box(holder).next.set(cx, Some(target)));
        }
    });
}

/// Objects die `size` at a time, and are taken from a queue. All that frees them is on the clock.
fn finalizers(criterion: &mut Criterion, size: usize) {
    struct Mortal<'a>(u64, &'a Mutex<Vec<u64>>);
    impl Drop for Mortal<'_> {
        fn drop(&mut self) {
            self.1.lock().unwrap().push(self.0);
        }
    }
    let (heap, plain) = (manual_heap(), Mutex::new(Vec::new()));
    let dead = heap.enter(|cx| cx.stash(Finalizers::<u64>::new(cx)));
    Group::new(criterion, &format!("finalize/{size}"))
        .twin("Arc", || {
            repeat(size, || Arc::new(Mortal(1, &plain)));
            plain.lock().unwrap().drain(..).sum::<u64>()
        })
        .twin("Finalizers", || {
            heap.enter(|cx| repeat(size, || dead.get(cx).watch(cx, cx.alloc(1))));
            heap.collect();
            heap.enter(|cx| repeat(size, || dead.get(cx).pop(cx).map(|dead| *dead)))
        });
}
