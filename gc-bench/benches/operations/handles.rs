//! Scopes, roots, weak pointers and cleanups.

use std::hint::black_box;
use std::sync::{Arc, Mutex};

use criterion::Criterion;
use gc_core::{Ephemeron, Root};

use crate::harness::{Batch, Group, manual_heap};

/// Roots that are held at once in the large case.
const MANY: usize = 100_000;

pub fn bench(criterion: &mut Criterion) {
    scopes(criterion);
    roots(criterion);
    weak(criterion);
}

fn rooted(batch: &Batch) -> Root<u64> {
    batch.heap.enter(|cx| cx.root(cx.alloc(1u64)))
}

fn scopes(criterion: &mut Criterion) {
    let (mutex, other) = (Mutex::new(()), manual_heap());
    Group::new(criterion, "scope")
        .twin("Mutex", || drop(black_box(&mutex).lock()))
        .batched("enter", &|batch| {
            batch.begin();
            batch.time(|| black_box(batch.heap).enter(|cx| _ = black_box(cx)))
        })
        .scoped("nested", |_, batch| {
            batch.time(|| black_box(batch.heap).enter(|cx| _ = black_box(cx)))
        })
        .batched("two_heaps", &|batch| {
            batch.begin();
            let mut heaps = [batch.heap, &other];
            batch.time(|| {
                heaps.reverse();
                heaps[0].enter(|cx| _ = black_box(cx));
            })
        })
        .batched("Root::with", &|batch| {
            let root = rooted(batch);
            batch.begin();
            batch.time(|| black_box(&root).with(|_, number| *number))
        })
        .scoped("shared", |cx, batch| {
            batch.time(|| cx.share().enter(|cx| _ = black_box(cx)))
        })
        .scoped("should_yield", |cx, batch| batch.time(|| cx.should_yield()));
}

/// Replaces the oldest of many handles at each call.
fn rotate<T>(mut make: impl FnMut() -> T) -> impl FnMut() {
    let mut held: Vec<_> = (0..MANY).map(|_| make()).collect();
    let mut oldest = 0;
    move || {
        held[oldest] = make();
        oldest = if oldest + 1 == MANY { 0 } else { oldest + 1 };
    }
}

fn roots(criterion: &mut Criterion) {
    let arc = Arc::new(1u64);
    Group::new(criterion, "root")
        .twin("Arc::clone", || black_box(&arc).clone())
        .scoped("root", |cx, batch| {
            let number = cx.alloc(1u64);
            batch.time(|| cx.root(black_box(number)))
        })
        .scoped("stash", |cx, batch| {
            let value = Some(cx.alloc(1u64));
            batch.time(|| cx.stash(black_box(value)))
        })
        .scoped("Root::clone", |_, batch| {
            let root = rooted(batch);
            batch.time(|| black_box(&root).clone())
        });
    Group::new(criterion, "root_among_many")
        .twin("Arc::clone", rotate(|| black_box(&arc).clone()))
        .scoped("root", |cx, batch| {
            let number = cx.alloc(1u64);
            batch.time(rotate(|| cx.root(black_box(number))))
        });
    Group::new(criterion, "root_read")
        .twin("Arc", || **black_box(&arc))
        .scoped("Root::get", |cx, batch| {
            let root = rooted(batch);
            batch.time(|| *black_box(&root).get(cx))
        })
        .scoped("Stash::get", |cx, batch| {
            let stash = cx.stash(cx.alloc(1u64));
            batch.time(|| *black_box(&stash).get(cx))
        });
}

fn weak(criterion: &mut Criterion) {
    let arc = Arc::new(1u64);
    let weak = Arc::downgrade(&arc);
    Group::allocating(criterion, "weak_new", 64)
        .twin("Arc::downgrade", || Arc::downgrade(black_box(&arc)))
        .scoped("downgrade", |cx, batch| {
            let number = cx.alloc(1u64);
            batch.time(|| cx.downgrade(black_box(number)))
        })
        .scoped("weak_root", |cx, batch| {
            let number = cx.alloc(1u64);
            batch.time(|| cx.weak_root(black_box(number)))
        })
        .scoped("Ephemeron::new", |cx, batch| {
            let number = cx.alloc(1u64);
            batch.time(|| Ephemeron::new(cx, black_box(number), number))
        })
        .scoped("add_cleanup", |cx, batch| {
            batch.time(|| cx.add_cleanup(cx.alloc(1u64), || ()))
        });
    Group::new(criterion, "weak_read")
        .twin("Weak::upgrade", || black_box(&weak).upgrade())
        .scoped("upgrade", |cx, batch| {
            let weak = cx.downgrade(cx.alloc(1u64));
            batch.time(|| black_box(weak).upgrade(cx))
        })
        .batched("first_upgrade_in_a_cycle", &|batch| {
            let weaks = batch.heap.enter(|cx| {
                cx.root(cx.alloc_slice_fn(batch.len, |_| cx.downgrade(cx.alloc(1u64))))
            });
            batch.enter(|cx| {
                let weaks = weaks.get(cx);
                let mut weaks = weaks.iter();
                batch.time(|| weaks.next()?.upgrade(cx))
            })
        })
        .scoped("is", |cx, batch| {
            let number = cx.alloc(1u64);
            let weak = cx.downgrade(number);
            batch.time(|| black_box(weak).is(number))
        })
        .scoped("WeakRoot::upgrade", |cx, batch| {
            let weak = cx.weak_root(cx.alloc(1u64));
            batch.time(|| black_box(&weak).upgrade(cx))
        })
        .scoped("Ephemeron::upgrade", |cx, batch| {
            let pair = Ephemeron::new(cx, cx.alloc(1u64), cx.alloc(2u64));
            batch.time(|| black_box(pair).upgrade(cx))
        });
}
