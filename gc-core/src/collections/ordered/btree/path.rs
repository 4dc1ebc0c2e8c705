//! The way down to a leaf, and from one leaf to the next. It goes by position, and compares no keys.

use super::node::{Link, Node, Side};
use crate::collections::CellValue;
use crate::{CellAlign, Identical, Trace};

/// Each level takes fifteen times as many insertions as the one before, so no tree gets this deep.
const DEEPEST: usize = 16;
/// A node with this many branches above it is one of too many for the cache.
const COLD_DEPTH: usize = 3;

/// Branches from the root down, and the slot that was taken in each.
pub(super) struct Path<'gc, K, V: CellAlign + Copy> {
    branches: [Option<Node<'gc, K, V>>; DEEPEST],
    slots: [u8; DEEPEST],
    len: usize,
}

impl<K, V: CellAlign + Copy> Clone for Path<'_, K, V> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

/// Prepares to look at the entries of a node that has `depth` branches above it.
#[inline(always)]
pub(super) fn warm<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>>(
    node: Node<'gc, K, V>,
    depth: usize,
) {
    if depth >= COLD_DEPTH {
        node.prefetch_entries();
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> Path<'gc, K, V> {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            branches: [None; DEEPEST],
            slots: [0; DEEPEST],
            len: 0,
        }
    }

    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.len
    }

    /// Goes down through a branch's slot, and gives the child.
    #[inline(always)]
    pub fn push(&mut self, branch: Node<'gc, K, V>, at: usize) -> Option<Node<'gc, K, V>> {
        (self.branches[self.len], self.slots[self.len]) = (Some(branch), at as u8);
        self.len += 1;
        branch.link(at).get()
    }

    #[inline]
    pub fn pop(&mut self) -> Option<(Node<'gc, K, V>, usize)> {
        let last = self.upwards().next()?;
        self.len -= 1;
        Some(last)
    }

    #[inline(always)]
    pub fn upwards(&self) -> impl Iterator<Item = (Node<'gc, K, V>, usize)> {
        let step = |depth: usize| Some((self.branches[depth]?, usize::from(self.slots[depth])));
        (0..self.len).rev().map_while(step)
    }

    /// The link at which the path ends.
    #[inline]
    pub fn end<'a>(&self, root: &'a Link<'gc, K, V>) -> &'a Link<'gc, K, V> {
        (self.upwards().next()).map_or(root, |(branch, at)| branch.link(at))
    }

    /// Whether it still leads from the root to `node`.
    #[inline]
    pub fn leads_to(&self, root: &Link<'gc, K, V>, mut node: Node<'gc, K, V>) -> bool {
        let mut hangs = |link: &Link<'gc, K, V>, parent| {
            let child = std::mem::replace(&mut node, parent);
            link.get().is_identical(&Some(child))
        };
        let is_joined = (self.upwards()).all(|(branch, at)| hangs(branch.link(at), branch));
        is_joined && root.get().is_identical(&Some(node))
    }

    /// Goes on from `node` to its outermost leaf. There is none if a writer has just emptied it.
    #[inline]
    pub fn descend(&mut self, mut node: Node<'gc, K, V>, side: Side) -> Option<Node<'gc, K, V>> {
        while !node.is_leaf() {
            node = self.push(node, node.outermost(side)?.0)?;
        }
        Some(node)
    }

    /// Moves to the next leaf, for one who comes from `side`.
    #[cold]
    pub fn next_leaf(&mut self, side: Side) -> Option<Node<'gc, K, V>> {
        loop {
            let (branch, at) = self.pop()?;
            if let Some((next, _)) = branch.past(at, side)
                && let Some(child) = self.push(branch, next)
                && let Some(leaf) = self.descend(child, side)
            {
                warm(leaf, self.len);
                return Some(leaf);
            }
        }
    }
}
