//! Adds entries to the tree and removes them, under its latch.
//!
//! A split or a merge builds new nodes, up to the first that still fits its parent's link, and takes
//! effect in one store. So a reader sees all of it or none, and a refused allocation changes nothing.

use std::cmp::Ordering;

use super::node::{Item, Link, Node, Side, Slot, WIDTH};
use super::path::Path;
use super::place::{self, Cursor, Place};
use crate::collections::CellValue;
use crate::collections::keyed::Step;
use crate::collections::latch::{Hold, Latch};
use crate::collections::ordered::entry::{Entry, EntryPtr};
use crate::sync::sized;
use crate::{AllocError, CellAlign, Gc, GcCell, Identical, Mutator, Trace};

/// A node with no more items than this looks for a sibling to merge with.
const SPARSE: usize = sized(WIDTH / 4, 1);
/// The most items in a merged node, which leaves it far from splitting again.
const MERGED: usize = WIDTH * 3 / 4;

#[derive(Trace)]
#[trace(no_root)]
pub(super) struct Tree<'gc, K, V: CellAlign + Copy> {
    root: Link<'gc, K, V>,
    /// The least entry and the greatest, by `Side`.
    ends: [Slot<'gc, K, V>; 2],
    len: GcCell<usize>,
    #[trace(skip)]
    latch: Latch,
}

impl<K, V: CellAlign + Copy> Tree<'_, K, V> {
    pub fn new() -> Self {
        Self {
            root: GcCell::new(None),
            ends: [GcCell::new(None), GcCell::new(None)],
            len: GcCell::new(0),
            latch: Latch::new(),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len.get()
    }

    #[inline]
    fn hold(&self, cx: &Mutator<'_>) -> Hold<'_> {
        self.latch.hold(cx).expect("a tree is never retired")
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> Tree<'gc, K, V> {
    #[inline(always)]
    pub fn find(&self, order: impl Fn(&K) -> Ordering) -> Option<EntryPtr<'gc, K, V>> {
        place::find(&self.root, order)
    }

    #[inline(always)]
    pub fn seek(&self, order: impl Fn(&K) -> Ordering) -> Place<'gc, K, V> {
        Place::seek(&self.root, order)
    }

    #[inline]
    pub fn cursor(&self, side: Side) -> Cursor<'gc, K, V> {
        Cursor::at_side(&self.root, side)
    }

    #[inline]
    fn is_end(&self, entry: EntryPtr<'gc, K, V>, side: Side) -> bool {
        self.ends[side as usize].get().is_identical(&Some(entry))
    }

    /// A walk alone would not do: it could miss both an entry that came and one that went.
    #[inline]
    pub fn end(&self, side: Side) -> Option<(&'gc K, V)> {
        loop {
            let end = self.ends[side as usize].get()?;
            if let Some(found) = Entry::read(end) {
                return Some(found);
            }
            let mut cursor = self.cursor(side);
            let next = std::iter::from_fn(|| cursor.next(side)).find_map(Entry::read);
            // If so its remover still has the latch, and no other entry has come or gone.
            if self.is_end(end, side) {
                return next;
            }
        }
    }

    /// A change of value that is under way counts as having come first.
    pub fn clear(&self, cx: &Mutator<'gc>) {
        let _held = self.hold(cx);
        self.root.set(cx, None);
        self.ends.iter().for_each(|end| end.set(cx, None));
        self.len.set(cx, 0);
    }

    /// Adds an entry and says so, unless the place is taken or out of date.
    pub fn link(
        &self,
        cx: &Mutator<'gc>,
        place: &mut Place<'gc, K, V>,
        new: EntryPtr<'gc, K, V>,
    ) -> Result<bool, AllocError> {
        let _held = self.hold(cx);
        if self.root.get().is_none() {
            let leaf = Node::build(cx, &[(new, None)], root_width(1), None)?;
            self.root.set(cx, Some(leaf));
            self.ends.iter().for_each(|end| end.set(cx, Some(new)));
        } else if let Some(leaf) = self.leaf_with_gap(place) {
            let end = match place.gap.below {
                Some((_, below)) => self.is_end(below, Side::High).then_some(Side::High),
                None => Some(Side::Low),
            };
            self.fill_gap(cx, place, leaf, new, end)?;
            if end == Some(Side::Low) {
                for (branch, at) in place.path.upwards() {
                    branch.slots()[at].set(cx, Some(new));
                }
            }
            if let Some(side) = end {
                self.ends[side as usize].set(cx, Some(new));
            }
        } else {
            return Ok(false);
        }
        self.len.set(cx, self.len() + 1);
        Ok(true)
    }

    /// The place's leaf, if the entries on either side of the gap are still neighbours. The next
    /// leaf needs no look, since its least key can only have risen.
    #[inline]
    fn leaf_with_gap(&self, place: &Place<'gc, K, V>) -> Option<Node<'gc, K, V>> {
        let (leaf, gap) = (place.current_leaf(&self.root)?, &place.gap);
        let next = leaf.outermost_in(gap.start()..leaf.slots().len(), Side::Low);
        let is_least = || next.is_some_and(|(_, next)| self.is_end(next, Side::Low));
        (!gap.is_exact && next.is_identical(&gap.above) && (gap.below.is_some() || is_least()))
            .then_some(leaf)
    }

    /// `end` is the end of the tree that the new entry will be, if any. More are likely to follow
    /// it there, so that side gets all the holes.
    #[inline]
    fn fill_gap(
        &self,
        cx: &Mutator<'gc>,
        place: &mut Place<'gc, K, V>,
        leaf: Node<'gc, K, V>,
        new: EntryPtr<'gc, K, V>,
        end: Option<Side>,
    ) -> Result<(), AllocError> {
        let start = place.gap.start();
        let stop = place.gap.above.map_or(leaf.slots().len(), |(at, _)| at);
        if start == stop {
            let items = leaf.items_with(start..start, &[(new, None)]);
            return self.replace(cx, &mut place.path, items, end);
        }
        let at = match end {
            Some(Side::Low) => stop - 1,
            Some(Side::High) => start,
            None => (start + stop) / 2,
        };
        leaf.slots()[at].set(cx, Some(new));
        Ok(())
    }

    /// Replaces the leaf at the end of the path with one or two that hold `items`. The path is left
    /// with the branches that stay.
    fn replace(
        &self,
        cx: &Mutator<'gc>,
        path: &mut Path<'gc, K, V>,
        mut items: Vec<Item<'gc, K, V>>,
        mut end: Option<Side>,
    ) -> Result<(), AllocError> {
        while items.len() > WIDTH {
            // Keys that arrive in order leave full leaves behind them.
            let (low, high) = items.split_at(match end {
                Some(Side::Low) => 1,
                Some(Side::High) => WIDTH,
                None => items.len() / 2,
            });
            let halves = [
                Node::build(cx, low, WIDTH, end)?.as_item(),
                Node::build(cx, high, WIDTH, end)?.as_item(),
            ];
            items = match path.pop() {
                Some((parent, at)) => parent.items_with(at..at + 1, &halves),
                None => halves.to_vec(),
            };
            end = None;
        }
        let width = match path.depth() {
            0 => root_width(items.len()),
            _ => WIDTH,
        };
        let node = Node::build(cx, &items, width, end)?;
        path.end(&self.root).set(cx, Some(node));
        Ok(())
    }

    /// Changes the entry at a place atomically, and returns its key and old value.
    #[inline(always)]
    pub fn change(
        &self,
        cx: &Mutator<'gc>,
        place: &mut Place<'gc, K, V>,
        change: impl FnMut(V) -> Step<V>,
    ) -> Option<(&'gc K, V)>
    where
        K: Ord,
    {
        let entry = place.entry()?;
        let (old, held) = entry.change(cx, change, || self.hold_at(cx, place, entry))?;
        if held.is_some() {
            self.unlink(cx, place);
        }
        Some((&Gc::as_ref(entry).key, old))
    }

    /// Takes the latch with `place` up to date, unless its entry has left the tree.
    fn hold_at(
        &self,
        cx: &Mutator<'gc>,
        place: &mut Place<'gc, K, V>,
        entry: EntryPtr<'gc, K, V>,
    ) -> Option<Hold<'_>>
    where
        K: Ord,
    {
        while place.entry().is_identical(&Some(entry)) {
            let held = self.hold(cx);
            if place.current_leaf(&self.root).is_some() {
                return Some(held);
            }
            drop(held);
            *place = self.seek(|key| key.cmp(&entry.key));
        }
        None
    }

    pub fn pop(&self, cx: &Mutator<'gc>, side: Side) -> Option<(&'gc K, V)> {
        let _held = self.hold(cx);
        let mut place = Place::outermost(&self.root, side);
        let entry = place.entry()?;
        let value = entry.take(cx)?;
        self.unlink(cx, &mut place);
        Some((&Gc::as_ref(entry).key, value))
    }

    /// The latch is held, and the place is up to date.
    fn unlink(&self, cx: &Mutator<'gc>, place: &mut Place<'gc, K, V>) {
        let found = place.leaf.zip(place.gap.below);
        let (leaf, (at, entry)) = found.expect("the place has an entry");
        leaf.slots()[at].set(cx, None);
        let mut node = leaf;
        for (parent, at) in place.path.upwards() {
            if !parent.holds((at, entry)) {
                break;
            }
            let least = node.outermost(Side::Low).map(|(_, least)| least);
            parent.slots()[at].set(cx, least);
            if least.is_none() {
                parent.link(at).set(cx, None);
            }
            node = parent;
        }
        if leaf.count() <= SPARSE {
            self.shrink(cx, &mut place.path);
        }
        for side in [Side::Low, Side::High] {
            if self.is_end(entry, side) {
                // The next end is most often in the same leaf.
                let next = leaf.past(at, side).map(|(_, next)| next);
                self.ends[side as usize].set(cx, next.or_else(|| self.cursor(side).next(side)));
            }
        }
        self.len.set(cx, self.len() - 1);
    }

    /// Merges sparse nodes from the end of the path upwards, and drops levels that lead to one child.
    fn shrink(&self, cx: &Mutator<'gc>, path: &mut Path<'gc, K, V>) {
        while let Some((mut parent, at)) = path.pop() {
            if let Some(smaller) = Self::merge(cx, parent, at) {
                path.end(&self.root).set(cx, Some(smaller));
                parent = smaller;
            }
            if parent.count() > SPARSE {
                return;
            }
        }
        while let Some(root) = self.root.get() {
            match root.outermost(Side::Low) {
                None => self.root.set(cx, None),
                Some((at, _)) if !root.is_leaf() && root.past(at, Side::Low).is_none() => {
                    self.root.set(cx, root.link(at).get());
                }
                Some(_) => break,
            }
        }
    }

    /// A copy of a branch in which a child has been merged with a sibling, if one fits. With no
    /// memory for that, sparse nodes will do.
    fn merge(cx: &Mutator<'gc>, parent: Node<'gc, K, V>, at: usize) -> Option<Node<'gc, K, V>> {
        let child = |at| parent.link(at).get();
        let count = child(at)?.count();
        let (other, _) = [Side::High, Side::Low]
            .into_iter()
            .filter_map(|side| parent.past(at, side))
            .find(|&(other, _)| child(other).is_some_and(|it| count + it.count() <= MERGED))?;
        let (low, high) = (at.min(other), at.max(other));
        let items = child(high)?.items_with(0..0, &child(low)?.items_with(0..0, &[]));
        let merged = Node::build(cx, &items, WIDTH, None).ok()?;
        let items = parent.items_with(low..high + 1, &[merged.as_item()]);
        Node::build(cx, &items, WIDTH, None).ok()
    }
}

/// The slots of a leaf that is the whole tree, so that a small map is small.
fn root_width(entries: usize) -> usize {
    (entries * 2 + 2).min(WIDTH)
}
