//! A leaf or a branch: a row of slots that point to entries in ascending order, with holes.
//!
//! An entry never changes slots. So whatever a reader sees to the left of one that stays is less than
//! it, and a search finds it however the rest changes. A removal leaves a hole, and needs no memory.
//! An insertion fills a hole in a leaf if one is in the right place, and otherwise copies the node.
//!
//! A branch has a child for each slot, and the slot points to the least entry under that child, so
//! no removed key lingers. A branch's holes are never filled.

use std::cmp::Ordering;
use std::ops::Range;

use crate::collections::CellValue;
use crate::collections::ordered::entry::EntryPtr;
use crate::memory::prefetch;
use crate::sync::sized;
use crate::trace::Address;
use crate::{AllocError, CellAlign, Gc, GcCell, GcSlice, Identical, Mutator, Trace};

/// The most slots in a node. With its head that fills a size class.
pub(super) const WIDTH: usize = sized(30, 3);

pub(super) type Slot<'gc, K, V> = GcCell<Option<EntryPtr<'gc, K, V>>>;
/// Where a node hangs: in a branch, or at the root.
pub(super) type Link<'gc, K, V> = GcCell<Option<Node<'gc, K, V>>>;
/// A slot's index, and the entry that was seen in it.
pub(super) type Seen<'gc, K, V> = (usize, EntryPtr<'gc, K, V>);
/// What a slot holds, and in a branch its child.
pub(super) type Item<'gc, K, V> = (EntryPtr<'gc, K, V>, Option<Node<'gc, K, V>>);
type Children<'gc, K, V> = Option<GcSlice<'gc, Link<'gc, K, V>>>;

/// An end of a node, or of the tree.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Low,
    High,
}

/// The outcome of a search in one node.
pub(super) struct Gap<'gc, K, V: CellAlign + Copy> {
    /// The greatest entry that is not above the key.
    pub below: Option<Seen<'gc, K, V>>,
    /// Whether `below` has the key. If not, `above` is the entry after it.
    pub is_exact: bool,
    pub above: Option<Seen<'gc, K, V>>,
}

impl<K, V: CellAlign + Copy> Gap<'_, K, V> {
    pub const NOWHERE: Self = Self {
        below: None,
        is_exact: false,
        above: None,
    };

    /// The first slot past `below`.
    #[inline(always)]
    pub fn start(&self) -> usize {
        self.below.map_or(0, |(at, _)| at + 1)
    }

    /// The slot to go down through. A key that is less than all of them belongs under the first.
    #[inline(always)]
    pub fn child(&self) -> Option<usize> {
        self.below.or(self.above).map(|(at, _)| at)
    }
}

/// Only a holder of the tree's latch changes it. Once replaced it never changes again, so a reader
/// that is still in it sees a true past.
#[derive(Trace)]
#[trace(no_root)]
pub(super) struct Node<'gc, K, V: CellAlign + Copy>(
    GcSlice<'gc, Slot<'gc, K, V>, Children<'gc, K, V>>,
);

impl<K, V: CellAlign + Copy> Clone for Node<'_, K, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K, V: CellAlign + Copy> Copy for Node<'_, K, V> {}

impl<K, V: CellAlign + Copy> Identical for Node<'_, K, V> {
    #[inline]
    fn is_identical(&self, other: &Self) -> bool {
        self.0.ptr_eq(other.0)
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> Node<'gc, K, V> {
    /// A node of these items, of which there is at least one. A leaf gets `width` slots, with its
    /// holes all at one side or else spread evenly.
    pub fn build(
        cx: &Mutator<'gc>,
        items: &[Item<'gc, K, V>],
        width: usize,
        holes: Option<Side>,
    ) -> Result<Self, AllocError> {
        if items[0].1.is_some() {
            let children = items.iter().map(|&(_, child)| GcCell::new(child));
            let children = Some(cx.try_alloc_with_header((), children)?);
            let slots = items.iter().map(|&(least, _)| GcCell::new(Some(least)));
            return cx.try_alloc_with_header(children, slots).map(Self);
        }
        // In 256ths of a slot.
        let (start, stride) = match (holes, (width << 8) / items.len()) {
            (Some(Side::Low), _) => ((width - items.len()) << 8, 1 << 8),
            (Some(Side::High), _) => (0, 1 << 8),
            (None, stride) => (stride / 2, stride),
        };
        let mut slots = [None; WIDTH];
        for (index, &(entry, _)) in items.iter().enumerate() {
            slots[(start + index * stride) >> 8] = Some(entry);
        }
        let slots = slots[..width].iter().copied().map(GcCell::new);
        cx.try_alloc_with_header(None, slots).map(Self)
    }

    #[inline(always)]
    pub fn slots(self) -> &'gc [Slot<'gc, K, V>] {
        self.0.as_slice()
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.0.header().is_none()
    }

    /// A branch's link to a child.
    #[inline(always)]
    pub fn link(self, at: usize) -> &'gc Link<'gc, K, V> {
        &self.0.header().map_or(&[][..], GcSlice::as_slice)[at]
    }

    #[inline]
    pub fn count(self) -> usize {
        let taken = self.slots().iter().map(|slot| slot.get().is_some());
        taken.map(usize::from).sum()
    }

    /// Whether a slot still holds what was seen in it.
    #[inline]
    pub fn holds(self, (at, entry): Seen<'gc, K, V>) -> bool {
        self.slots()[at].get().is_identical(&Some(entry))
    }

    /// Of the entries in these slots, the one nearest to `side`.
    #[inline(always)]
    pub fn outermost_in(self, mut range: Range<usize>, side: Side) -> Option<Seen<'gc, K, V>> {
        let seen = |at: usize| Some((at, self.slots()[at].get()?));
        match side {
            Side::Low => range.find_map(seen),
            Side::High => range.rev().find_map(seen),
        }
    }

    #[inline(always)]
    pub fn outermost(self, side: Side) -> Option<Seen<'gc, K, V>> {
        self.outermost_in(0..self.slots().len(), side)
    }

    /// The entry next to a slot, for one who comes from `side`.
    #[inline(always)]
    pub fn past(self, at: usize, side: Side) -> Option<Seen<'gc, K, V>> {
        match side {
            Side::Low => self.outermost_in(at + 1..self.slots().len(), side),
            Side::High => self.outermost_in(0..at, side),
        }
    }

    /// A binary search. `order` says how an entry compares with the key.
    #[inline(always)]
    pub fn search(self, mut order: impl FnMut(EntryPtr<'gc, K, V>) -> Ordering) -> Gap<'gc, K, V> {
        let (mut gap, mut start, mut end) = (Gap::NOWHERE, 0, self.slots().len());
        while start < end {
            let middle = (start + end) / 2;
            let Some(seen) = self.outermost_in(middle..end, Side::Low) else {
                end = middle;
                continue;
            };
            match order(seen.1) {
                Ordering::Less => (gap.below, start) = (Some(seen), seen.0 + 1),
                Ordering::Greater => (gap.above, end) = (Some(seen), middle),
                Ordering::Equal => {
                    (gap.below, gap.is_exact) = (Some(seen), true);
                    break;
                }
            }
        }
        gap
    }

    /// Starts loading every entry, so that their cache misses overlap.
    #[inline]
    pub fn prefetch_entries(self) {
        for slot in self.slots() {
            // A hole names this node, which spares a branch.
            prefetch(Address::new(slot.get().map_or(self.0.addr(), Gc::addr)));
        }
    }

    /// This node as its parent holds it. It is not empty.
    pub fn as_item(self) -> Item<'gc, K, V> {
        let (_, least) = (self.outermost(Side::Low)).expect("an empty node is unlinked");
        (least, Some(self))
    }

    /// Its items, with `new` in place of those in the slots `replaced`.
    pub fn items_with(
        self,
        replaced: Range<usize>,
        new: &[Item<'gc, K, V>],
    ) -> Vec<Item<'gc, K, V>> {
        let mut items = Vec::with_capacity(WIDTH + 1);
        self.list(0..replaced.start, &mut items);
        items.extend_from_slice(new);
        self.list(replaced.end..self.slots().len(), &mut items);
        items
    }

    fn list(self, range: Range<usize>, items: &mut Vec<Item<'gc, K, V>>) {
        let children = *self.0.header();
        for at in range {
            if let Some(entry) = self.slots()[at].get() {
                items.push((entry, children.and_then(|children| children[at].get())));
            }
        }
    }
}
