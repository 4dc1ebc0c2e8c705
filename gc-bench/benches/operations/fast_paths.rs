//! The fast paths as functions of their own, for a disassembler or callgrind.

use std::hint::black_box;

use criterion::Criterion;
use gc_core::{Gc, Heap, Mutator, Root};

use crate::harness::{Group, Node};

type Next<'gc> = Option<Gc<'gc, Node<'gc>>>;

#[inline(never)]
fn allocate<'gc>(cx: &Mutator<'gc>, key: u64, next: Next<'gc>) -> Gc<'gc, Node<'gc>> {
    cx.alloc(Node::new(key, next))
}

#[inline(never)]
fn store<'gc>(cx: &Mutator<'gc>, node: &Node<'gc>, next: Next<'gc>) {
    node.next.set(cx, next);
}

#[inline(never)]
fn scope(heap: &Heap) {
    heap.enter(|cx| _ = black_box(cx));
}

#[inline(never)]
fn root<'gc>(cx: &Mutator<'gc>, node: Gc<'gc, Node<'gc>>) -> Root<Node<'static>> {
    cx.root(node)
}

pub fn bench(criterion: &mut Criterion) {
    Group::new(criterion, "call")
        .scoped("allocate", |cx, batch| {
            let next = Some(Node::list(cx, 1));
            batch.time(|| allocate(cx, black_box(1), black_box(next)))
        })
        .scoped("store", |cx, batch| {
            let node = Node::list(cx, 1);
            batch.time(|| store(cx, &node, black_box(Some(node))))
        })
        .batched("scope", &|batch| {
            batch.begin();
            batch.time(|| scope(batch.heap))
        })
        .scoped("root", |cx, batch| {
            let node = Node::list(cx, 1);
            batch.time(|| root(cx, node))
        });
}
