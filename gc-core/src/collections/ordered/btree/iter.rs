//! Iteration over a range of keys, from either end.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::iter::FusedIterator;
use std::ops::Bound;

use super::node::Side;
use super::place::{Cursor, Place};
use super::tree::Tree;
use crate::collections::CellValue;
use crate::collections::ordered::entry::{Entry, EntryPtr};
use crate::{CellAlign, Trace};

/// The entries of a [`GcBTreeMap`](super::GcBTreeMap), in the order of their keys, from either end.
///
/// One that stays in the map throughout comes exactly once, with the value that it has then. One
/// that is added or removed meanwhile may come or not, but no key comes twice or out of order.
pub struct BTreeMapIter<'a, 'gc, K, V: CellAlign + Copy> {
    tree: &'a Tree<'gc, K, V>,
    /// By `Side`.
    ends: [End<'gc, K, V>; 2],
    is_over: bool,
}

struct End<'gc, K, V: CellAlign + Copy> {
    /// An end with no bound gets one when it is first asked for an entry.
    cursor: Option<Cursor<'gc, K, V>>,
    /// The furthest entry that this end has reached, which is as far as the other may go.
    mark: Option<EntryPtr<'gc, K, V>>,
    /// Whether the mark was found for a bound, and has yet to be yielded.
    is_pending: bool,
}

/// An entry, with the key and the value that it had.
type Found<'gc, K, V> = (EntryPtr<'gc, K, V>, (&'gc K, V));

/// How two keys compare, for one who comes from `side`.
#[inline(always)]
fn compare<Q: Ord + ?Sized>(side: Side, key: &Q, other: &Q) -> Ordering {
    match side {
        Side::Low => key.cmp(other),
        Side::High => other.cmp(key),
    }
}

impl<'a, 'gc, K: Trace<'gc> + Ord + 'gc, V: CellValue<'gc>> BTreeMapIter<'a, 'gc, K, V> {
    #[inline]
    pub(super) fn new(tree: &'a Tree<'gc, K, V>) -> Self {
        let end = || End {
            cursor: None,
            mark: None,
            is_pending: false,
        };
        Self {
            tree,
            ends: [end(), end()],
            is_over: false,
        }
    }

    /// Moves an end to the first entry within a bound, which then stands in for the bound.
    #[inline(always)]
    pub(super) fn limit<Q: Ord + ?Sized>(&mut self, side: Side, bound: Bound<&Q>)
    where
        K: Borrow<Q>,
    {
        let (bound, least) = match bound {
            Bound::Included(bound) => (bound, Ordering::Equal),
            Bound::Excluded(bound) => (bound, Ordering::Greater),
            Bound::Unbounded => return,
        };
        let is_within = |key: &K| compare(side, key.borrow(), bound) >= least;
        let place = (self.tree).seek(|key| match is_within(key) == (side == Side::Low) {
            true => Ordering::Greater,
            false => Ordering::Less,
        });
        let end = &mut self.ends[side as usize];
        let cursor = end.cursor.insert(Cursor::at_gap(place, side));
        // Keys outside the bound may have been added since the search passed.
        end.mark = std::iter::from_fn(|| cursor.next(side)).find(|entry| is_within(&entry.key));
        end.is_pending = true;
        self.is_over |= end.mark.is_none();
    }

    #[inline(always)]
    fn next_from(&mut self, side: Side) -> Option<Found<'gc, K, V>> {
        if self.is_over {
            return None;
        }
        let [end, other] = match (&mut self.ends, side) {
            ([low, high], Side::Low) => [low, high],
            ([low, high], Side::High) => [high, low],
        };
        let next = end.advance(self.tree, side).filter(|(entry, _)| {
            (other.mark).is_none_or(|mark| match compare(side, &entry.key, &mark.key) {
                Ordering::Equal => other.is_pending,
                order => order.is_lt(),
            })
        });
        if next.is_none() {
            self.is_over = true;
        }
        next
    }

    /// The next key, and what `change` needs to find its entry.
    pub(super) fn next_place(&mut self) -> Option<(&'gc K, Place<'gc, K, V>)> {
        let (entry, (key, _)) = self.next_from(Side::Low)?;
        Some((key, Place::unsought(entry)))
    }
}

impl<'gc, K: Trace<'gc> + Ord + 'gc, V: CellValue<'gc>> End<'gc, K, V> {
    #[cold]
    #[inline(never)]
    fn start<'c>(
        cursor: &'c mut Option<Cursor<'gc, K, V>>,
        tree: &Tree<'gc, K, V>,
        side: Side,
    ) -> &'c mut Cursor<'gc, K, V> {
        cursor.insert(tree.cursor(side))
    }

    #[inline(always)]
    fn advance(&mut self, tree: &Tree<'gc, K, V>, side: Side) -> Option<Found<'gc, K, V>> {
        if self.is_pending {
            self.is_pending = false;
            if let Some(found) = self.mark.and_then(|mark| Some((mark, Entry::read(mark)?))) {
                return Some(found);
            }
        }
        let cursor = match &mut self.cursor {
            Some(cursor) => cursor,
            unstarted => Self::start(unstarted, tree, side),
        };
        loop {
            let entry = cursor.next(side)?;
            // Once the mark has been removed, keys from before it can fill the holes after it.
            let is_further = |mark: EntryPtr<'gc, K, V>| {
                mark.is_live() || compare(side, &entry.key, &mark.key).is_gt()
            };
            if let Some(found) = Entry::read(entry)
                && self.mark.is_none_or(is_further)
            {
                self.mark = Some(entry);
                return Some((entry, found));
            }
        }
    }
}

impl<'gc, K: Trace<'gc> + Ord + 'gc, V: CellValue<'gc>> Iterator for BTreeMapIter<'_, 'gc, K, V> {
    type Item = (&'gc K, V);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.next_from(Side::Low).map(|(_, found)| found)
    }

    fn last(mut self) -> Option<Self::Item> {
        self.next_back()
    }
}

impl<'gc, K: Trace<'gc> + Ord + 'gc, V: CellValue<'gc>> DoubleEndedIterator
    for BTreeMapIter<'_, 'gc, K, V>
{
    #[inline(always)]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.next_from(Side::High).map(|(_, found)| found)
    }
}

impl<'gc, K: Trace<'gc> + Ord + 'gc, V: CellValue<'gc>> FusedIterator
    for BTreeMapIter<'_, 'gc, K, V>
{
}

impl<K, V: CellAlign + Copy> Clone for BTreeMapIter<'_, '_, K, V> {
    fn clone(&self) -> Self {
        let ends = self.ends.each_ref().map(|end| End {
            cursor: end.cursor.clone(),
            ..*end
        });
        Self { ends, ..*self }
    }
}

impl<'gc, K, V> fmt::Debug for BTreeMapIter<'_, 'gc, K, V>
where
    K: Trace<'gc> + Ord + fmt::Debug + 'gc,
    V: CellValue<'gc> + fmt::Debug,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.clone()).finish()
    }
}
