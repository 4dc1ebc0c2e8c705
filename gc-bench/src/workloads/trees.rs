//! Builds and drops complete binary trees beside one long-lived tree: allocation at its fastest.

use gc_core::{Gc, Heap, Mutator, Trace};

use crate::measure::Meter;

/// Far past any machine's memory, and low enough that node counts fit in a `u64`.
pub const MAX_DEPTH: usize = 40;

#[derive(Trace)]
struct Tree<'gc> {
    left: Option<Gc<'gc, Tree<'gc>>>,
    right: Option<Gc<'gc, Tree<'gc>>>,
}

impl<'gc> Tree<'gc> {
    fn grow(cx: &Mutator<'gc>, depth: usize) -> Gc<'gc, Self> {
        if depth == 0 {
            return cx.alloc(Tree {
                left: None,
                right: None,
            });
        }
        let (left, right) = (Self::grow(cx, depth - 1), Self::grow(cx, depth - 1));
        cx.alloc(Tree {
            left: Some(left),
            right: Some(right),
        })
    }

    fn count(&self) -> u64 {
        match (self.left, self.right) {
            (Some(left), Some(right)) => 1 + left.count() + right.count(),
            _ => 1,
        }
    }
}

pub fn run(heap: &Heap, max_depth: usize, meter: &Meter<'_>) -> u64 {
    let short_lived = |depth| {
        let count = heap.enter(|cx| Tree::grow(cx, depth).count());
        meter.advance(count);
        count
    };
    let mut sum = short_lived(max_depth + 1);
    let long_lived = heap.enter(|cx| cx.root(Tree::grow(cx, max_depth)));
    for (depth, trees) in batches(max_depth) {
        for _ in 0..trees {
            sum += short_lived(depth);
        }
    }
    sum + heap.enter(|cx| long_lived.get(cx).count())
}

/// Each depth, and how many trees of it are built. All batches have about as many nodes.
fn batches(max_depth: usize) -> impl Iterator<Item = (usize, u64)> {
    (4..=max_depth)
        .step_by(4)
        .map(move |depth| (depth, 1 << (max_depth - depth + 4)))
}

fn nodes(depth: usize) -> u64 {
    (2 << depth) - 1
}

/// A step is a node of a short-lived tree.
pub fn steps(max_depth: usize) -> u64 {
    let batched: u64 = batches(max_depth)
        .map(|(depth, trees)| trees * nodes(depth))
        .sum();
    nodes(max_depth + 1) + batched
}

pub fn peak_bytes(max_depth: usize) -> u64 {
    nodes(max_depth + 1) * size_of::<Tree<'_>>() as u64
}
