//! Searches of the whole tree, which take no lock.

use std::cmp::Ordering;

use super::node::{Gap, Link, Node, Side, Slot};
use super::path::{Path, warm};
use crate::collections::CellValue;
use crate::collections::ordered::entry::EntryPtr;
use crate::{CellAlign, Gc, Trace};

/// The entry that `order` finds equal. It may have been removed since the search began.
#[inline(always)]
pub(super) fn find<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>>(
    root: &Link<'gc, K, V>,
    order: impl Fn(&K) -> Ordering,
) -> Option<EntryPtr<'gc, K, V>> {
    let (mut node, mut depth) = (root.get()?, 0);
    loop {
        warm(node, depth);
        let gap = node.search(|entry| order(&entry.key));
        if gap.is_exact {
            return gap.below.map(|(_, entry)| entry);
        } else if node.is_leaf() {
            return None;
        }
        (node, depth) = (node.link(gap.child()?).get()?, depth + 1);
    }
}

/// Where a key was, or belonged, when a search passed.
pub(super) struct Place<'gc, K, V: CellAlign + Copy> {
    pub path: Path<'gc, K, V>,
    /// There is none if the tree was empty, or a writer had just emptied this part of it.
    pub leaf: Option<Node<'gc, K, V>>,
    pub gap: Gap<'gc, K, V>,
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> Place<'gc, K, V> {
    #[inline(always)]
    fn nowhere() -> Self {
        Self {
            path: Path::new(),
            leaf: None,
            gap: Gap::NOWHERE,
        }
    }

    /// `order` says how a stored key compares with the one that is sought.
    #[inline(always)]
    pub fn seek(root: &Link<'gc, K, V>, order: impl Fn(&K) -> Ordering) -> Self {
        let (mut place, mut next) = (Self::nowhere(), root.get());
        // The entry that chose a child is also that child's least. Asking about it twice would let an
        // inconsistent order lead to a place that never passes the writer's check.
        let (mut chooser, mut answer) = (0, Ordering::Less);
        while let Some(node) = next {
            warm(node, place.path.depth());
            let gap = node.search(|entry| match Gc::addr(entry) == chooser {
                true => answer,
                false => order(&entry.key),
            });
            if node.is_leaf() {
                (place.leaf, place.gap) = (Some(node), gap);
                break;
            }
            chooser = gap.below.map_or(0, |(_, entry)| Gc::addr(entry));
            answer = match gap.is_exact {
                true => Ordering::Equal,
                false => Ordering::Less,
            };
            next = gap.child().and_then(|at| place.path.push(node, at));
        }
        place
    }

    /// The place of the least or the greatest entry.
    #[inline]
    pub fn outermost(root: &Link<'gc, K, V>, side: Side) -> Self {
        let mut place = Self::nowhere();
        place.leaf = root.get().and_then(|root| place.path.descend(root, side));
        place.gap.below = place.leaf.and_then(|leaf| leaf.outermost(side));
        place.gap.is_exact = true;
        place
    }

    /// Stands for an entry whose place has yet to be sought.
    pub fn unsought(entry: EntryPtr<'gc, K, V>) -> Self {
        let mut place = Self::nowhere();
        (place.gap.below, place.gap.is_exact) = (Some((0, entry)), true);
        place
    }

    /// The entry that had the key.
    #[inline(always)]
    pub fn entry(&self) -> Option<EntryPtr<'gc, K, V>> {
        let (_, entry) = self.gap.below?;
        self.gap.is_exact.then_some(entry)
    }

    /// The leaf, if it is still in the tree and still has the entry below the gap.
    #[inline]
    pub fn current_leaf(&self, root: &Link<'gc, K, V>) -> Option<Node<'gc, K, V>> {
        self.leaf.filter(|&leaf| {
            self.path.leads_to(root, leaf) && self.gap.below.is_none_or(|below| leaf.holds(below))
        })
    }
}

/// Passes through the slots of leaves, away from one side of the tree. It meets each entry that
/// stays in the tree once, whether its nodes are replaced meanwhile or not.
pub(super) struct Cursor<'gc, K, V: CellAlign + Copy> {
    path: Path<'gc, K, V>,
    /// What is left of the current leaf.
    slots: &'gc [Slot<'gc, K, V>],
}

impl<K, V: CellAlign + Copy> Clone for Cursor<'_, K, V> {
    fn clone(&self) -> Self {
        let (path, slots) = (self.path.clone(), self.slots);
        Self { path, slots }
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> Cursor<'gc, K, V> {
    #[inline]
    pub fn at_side(root: &Link<'gc, K, V>, side: Side) -> Self {
        let mut path = Path::new();
        let leaf = root.get().and_then(|root| path.descend(root, side));
        let slots = leaf.map_or(&[][..], Node::slots);
        Self { path, slots }
    }

    /// Leaves out all that lies on `side` of the gap.
    #[inline]
    pub fn at_gap(place: Place<'gc, K, V>, side: Side) -> Self {
        let slots = place.leaf.map_or(&[][..], Node::slots);
        let slots = match side {
            Side::Low => &slots[place.gap.start()..],
            Side::High => &slots[..place.gap.start()],
        };
        let path = place.path;
        Self { path, slots }
    }

    /// The next entry, which may have been removed.
    #[inline(always)]
    pub fn next(&mut self, side: Side) -> Option<EntryPtr<'gc, K, V>> {
        loop {
            let slot = match side {
                Side::Low => self.slots.split_off_first(),
                Side::High => self.slots.split_off_last(),
            };
            match slot.map(Slot::get) {
                Some(Some(entry)) => return Some(entry),
                Some(None) => {}
                None => self.slots = self.path.next_leaf(side)?.slots(),
            }
        }
    }
}
