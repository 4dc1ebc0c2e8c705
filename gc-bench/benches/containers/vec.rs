//! `GcVec<Gc<usize>>` beside `Mutex<Vec<usize>>`.

use std::hint::black_box;

use criterion::Criterion;
use gc_core::{Gc, GcVec, Root};
use parking_lot::Mutex;

use crate::harness::Pair;

type Ours = Root<GcVec<'static, Gc<'static, usize>>>;

pub fn bench(criterion: &mut Criterion, size: usize) {
    let mut pair: Pair<Mutex<Vec<usize>>, Ours> = Pair::new(
        criterion,
        "vec",
        size,
        |size| Mutex::new((0..size).collect()),
        |cx, size| cx.root(cx.alloc(GcVec::from_iter_in(cx, (0..size).map(|n| cx.alloc(n))))),
    );
    pair.time(
        "get",
        |twin, run| run.each(|index| twin.lock().get(index).copied()),
        |cx, ours, run| {
            let vec = ours.get(cx);
            run.each(|index| vec.get(index));
        },
    );
    pair.time_whole(
        "iterate",
        |twin, run| run.each(|_| twin.lock().iter().for_each(|&item| _ = black_box(item))),
        |cx, ours, run| run.each(|_| ours.get(cx).iter().for_each(|item| _ = black_box(item))),
    );
    pair.time(
        "set",
        |twin, run| run.each(|index| std::mem::replace(&mut twin.lock()[index], 0)),
        |cx, ours, run| {
            let (vec, value) = (ours.get(cx), cx.alloc(0));
            run.each(|index| vec.set(cx, index, value));
        },
    );
    pair.time(
        "update",
        |twin, run| run.each(|index| twin.lock().get_mut(index).map(|n| *n = black_box(*n))),
        |cx, ours, run| {
            let vec = ours.get(cx);
            run.each(|index| vec.update(cx, index, black_box));
        },
    );
    pair.time(
        "push_pop",
        |twin, run| {
            run.each(|index| {
                twin.lock().push(index);
                twin.lock().pop()
            });
        },
        |cx, ours, run| {
            let (vec, value) = (ours.get(cx), cx.alloc(0));
            run.each(|_| (vec.push(cx, value), vec.pop(cx)));
        },
    );
    pair.time_whole(
        "fill",
        |twin, run| {
            let size = twin.lock().len();
            run.each(|_| {
                let vec = Mutex::new(Vec::new());
                (0..size).for_each(|n| vec.lock().push(n));
                vec
            });
        },
        |cx, ours, run| {
            let (size, value) = (ours.get(cx).len(), cx.alloc(0));
            run.each(|_| {
                let vec = GcVec::new();
                (0..size).for_each(|_| _ = vec.push(cx, value));
                vec
            });
        },
    );
}
