//! Allocating objects, slices and strings. Each twin allocates and frees.

use std::hint::black_box;
use std::sync::{Arc, Mutex, Weak};

use criterion::Criterion;
use gc_core::{GcMutex, Late, Trace};

use crate::harness::{Group, Node};

pub fn bench(criterion: &mut Criterion) {
    objects(criterion);
    for len in [16, 16 << 10] {
        strings(criterion, len);
    }
    for len in [4, 8 << 10] {
        slices(criterion, len);
    }
}

fn objects(criterion: &mut Criterion) {
    Group::allocating(criterion, "new_16_bytes", 16)
        .twin("Box", || Box::new([black_box(1u64); 2]))
        .twin("Arc", || Arc::new([black_box(1u64); 2]))
        .scoped("alloc", |cx, batch| {
            let next = Some(Node::list(cx, 1));
            batch.time(|| cx.alloc(Node::new(1, next)))
        })
        .scoped("try_alloc", |cx, batch| {
            let next = Some(Node::list(cx, 1));
            batch.time(|| cx.try_alloc(Node::new(1, next)).ok())
        })
        .scoped("alloc_any", |cx, batch| {
            batch.time(|| cx.alloc_any([1u64; 2]))
        });
    Group::allocating(criterion, "new_4_KiB", 4096)
        .twin("Box", || Box::new([black_box(1u64); 512]))
        .scoped("alloc_with", |cx, batch| {
            batch.time(|| cx.alloc_with(|| [black_box(1u64); 512]))
        });
    Group::allocating(criterion, "new_with_destructor", 64)
        .twin("Box", || Box::new(black_box("text").to_owned()))
        .scoped("alloc", |cx, batch| {
            batch.time(|| cx.alloc(black_box("text").to_owned()))
        });
    Group::allocating(criterion, "new_mutex", 32)
        .twin("Arc<Mutex>", || Arc::new(Mutex::new(1u64)))
        .scoped("GcMutex", |cx, batch| batch.time(|| GcMutex::new(cx, 1u64)));

    #[derive(Trace)]
    struct Ring<'gc>(Late<'gc, Ring<'gc>>);
    struct CountedRing(#[expect(dead_code, reason = "it is only dropped")] Weak<CountedRing>);
    Group::allocating(criterion, "new_cyclic", 16)
        .twin("Arc", || Arc::new_cyclic(|this| CountedRing(this.clone())))
        .scoped("new_cyclic", |cx, batch| batch.time(|| cx.new_cyclic(Ring)));
    Group::new(criterion, "charge").scoped("charge", |cx, batch| batch.time(|| cx.charge(64)));
}

fn strings(criterion: &mut Criterion, len: usize) {
    let text = &*"x".repeat(len);
    Group::allocating(criterion, &format!("new_str_of_{len}"), len)
        .twin("Box", || Box::<str>::from(black_box(text)))
        .scoped("alloc_str", |cx, batch| {
            batch.time(|| cx.alloc_str(black_box(text)))
        })
        .scoped("alloc_thin_str", |cx, batch| {
            batch.time(|| cx.alloc_thin_str(black_box(text)))
        });
}

fn slices(criterion: &mut Criterion, len: usize) {
    let numbers = &*vec![1u64; len];
    Group::allocating(criterion, &format!("new_numbers_{len}"), 8 * len)
        .twin("Box", || Box::<[u64]>::from(black_box(numbers)))
        .scoped("alloc_slice_copy", |cx, batch| {
            batch.time(|| cx.alloc_slice_copy(black_box(numbers)))
        })
        .scoped("alloc_slice", |cx, batch| {
            batch.time(|| cx.alloc_slice(black_box(numbers).iter().copied()))
        })
        .scoped("alloc_with_header", |cx, batch| {
            batch.time(|| cx.alloc_with_header(1u64, black_box(numbers).iter().copied()))
        });
    let arc = Arc::new(1u64);
    Group::allocating(criterion, &format!("new_pointers_{len}"), 8 * len)
        .twin("Vec<Arc>", || vec![arc.clone(); black_box(len)])
        .scoped("alloc_slice_fn", |cx, batch| {
            let number = cx.alloc(1u64);
            batch.time(|| cx.alloc_slice_fn(black_box(len), |_| number))
        });
}
