//! A whole cycle on one thread, over heaps of awkward shapes. Each twin only walks its shape.

use std::cell::LazyCell;
use std::collections::LinkedList;

use criterion::Criterion;
use gc_core::Mutator;

use crate::harness::{Group, Node, manual_heap, repeat};

/// Objects in each shape. A time in milliseconds is thus nanoseconds for each object.
pub const OBJECTS: usize = 1_000_000;

/// Times cycles over what `build` roots.
pub fn time_marking<R>(group: &mut Group, name: &str, build: impl Fn(&Mutator<'_>) -> R) {
    let heap = manual_heap();
    let root = LazyCell::new(|| heap.enter(build));
    group.custom(name, &mut |times| {
        LazyCell::force(&root);
        repeat(times, || heap.collect())
    });
}

/// Visits `0..OBJECTS` in an order that the caches cannot follow.
fn scattered(index: usize) -> usize {
    index * 618_033 % OBJECTS
}

pub fn bench(criterion: &mut Criterion) {
    let mut group = Group::new(criterion, "mark");
    let list = LazyCell::new(|| LinkedList::from_iter(0..OBJECTS as u64));
    group.twin("list/walk", || list.iter().sum::<u64>());
    time_marking(&mut group, "list/cycle", |cx| {
        cx.root(Node::list(cx, OBJECTS as u64))
    });

    let boxes = LazyCell::new(|| Vec::from_iter((0..OBJECTS).map(|n| Box::new([n; 2]))));
    let orders: [(_, fn(_) -> _); 2] = [("array", |index| index), ("scattered_array", scattered)];
    for (name, order) in orders {
        let array = LazyCell::new(|| Vec::from_iter((0..OBJECTS).map(|n| &*boxes[order(n)])));
        group.twin(&format!("{name}/walk"), || {
            array.iter().map(|pair| pair[0]).sum::<usize>()
        });
        time_marking(&mut group, &format!("{name}/cycle"), |cx| {
            let nodes = Vec::from_iter((0..OBJECTS).map(|_| Node::list(cx, 1)));
            cx.root(cx.alloc_slice_fn(OBJECTS, |index| nodes[order(index)]))
        });
    }
    time_marking(&mut group, "roots/cycle", |cx| {
        Vec::from_iter((0..OBJECTS).map(|_| cx.root(Node::list(cx, 1))))
    });
    time_marking(&mut group, "weak_pointers/cycle", |cx| {
        let node = Node::list(cx, 1);
        cx.root(cx.alloc((node, cx.alloc_slice_fn(OBJECTS, |_| cx.downgrade(node)))))
    });
}
