//! The map in the order of its keys: a B+ tree of pointers to entries.

mod iter;
mod node;
mod path;
mod place;
mod tree;

pub use iter::BTreeMapIter;

use std::borrow::Borrow;
use std::fmt;
use std::ops::RangeBounds;

use super::entry::Entry;
use super::methods::map_methods;
use crate::api::allocating;
use crate::collections::CellValue;
use crate::collections::keyed::Step;
use crate::{AllocError, CellAlign, Mutator, Trace};
use node::Side;
use place::Place;
use tree::Tree;

/// A map in the order of its keys, that many threads can use at once. It is a field, as a `BTreeMap`
/// is, and an empty one allocates nothing; share it as a `Gc<GcBTreeMap<K, V>>`.
///
/// Every operation on one key is atomic, and readers do not wait for writers. It is made of small
/// nodes, so no step of marking takes longer as it grows, and it shrinks as it empties.
///
/// An `Ord` or a closure may panic or use the map: none runs while a lock is held. A search runs again
/// if the entries beside its key were changed meanwhile. An inconsistent `Ord` can hide a key or let
/// it in twice, but `len`, `iter` and `pop_first` still reach every entry.
///
/// ```
/// use gc_core::{GcBTreeMap, Heap};
///
/// Heap::new().enter(|cx| {
///     let squares = cx.alloc(GcBTreeMap::from_iter_in(cx, (0..100u32).map(|n| (n * n, n))));
///     assert!(squares.range(10..50).map(|(_, root)| root).eq(4..=7));
///     assert_eq!(squares.range(..=80).next_back(), Some((&64, 8)));
///     assert_eq!(squares.pop_last(cx), Some((&9801, 99)));
/// });
/// ```
#[derive(Trace)]
pub struct GcBTreeMap<'gc, K, V: CellAlign + Copy> {
    map: Tree<'gc, K, V>,
}

impl<K, V: CellAlign + Copy> GcBTreeMap<'_, K, V> {
    /// An empty map.
    pub fn new() -> Self {
        Self { map: Tree::new() }
    }

    /// The number of entries. It may lag behind an insertion or a removal that is under way.
    #[inline]
    pub fn len(&self) -> usize {
        self.map.len()
    }

    /// Whether there are no entries.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<'gc, K: Trace<'gc> + Ord + 'gc, V: CellValue<'gc>> GcBTreeMap<'gc, K, V> {
    /// The stored key and its value.
    #[inline]
    pub fn get_key_value<Q: Ord + ?Sized>(&self, key: &Q) -> Option<(&'gc K, V)>
    where
        K: Borrow<Q>,
    {
        Entry::read(self.map.find(|other| other.borrow().cmp(key))?)
    }

    /// The least key and its value. It may lag as [`len`](Self::len) does.
    #[inline]
    pub fn first(&self) -> Option<(&'gc K, V)> {
        self.map.end(Side::Low)
    }

    /// The greatest key and its value. It may lag as [`len`](Self::len) does.
    #[inline]
    pub fn last(&self) -> Option<(&'gc K, V)> {
        self.map.end(Side::High)
    }

    /// Removes the least key, atomically.
    pub fn pop_first(&self, cx: &Mutator<'gc>) -> Option<(&'gc K, V)> {
        self.map.pop(cx, Side::Low)
    }

    /// Removes the greatest key, atomically.
    pub fn pop_last(&self, cx: &Mutator<'gc>) -> Option<(&'gc K, V)> {
        self.map.pop(cx, Side::High)
    }

    /// The keys and their values, in order. The map may be changed meanwhile.
    #[inline]
    pub fn iter(&self) -> BTreeMapIter<'_, 'gc, K, V> {
        BTreeMapIter::new(&self.map)
    }

    /// The keys, in order.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &'gc K> {
        self.iter().map(|(key, _)| key)
    }

    /// The values, in order.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = V> {
        self.iter().map(|(_, value)| value)
    }

    /// As [`iter`](Self::iter), for the keys in a range. One that starts after its end is empty.
    ///
    /// A loop over a large map can leave its scope, and go on with the range after its last key.
    #[inline]
    pub fn range<Q: Ord + ?Sized>(&self, range: impl RangeBounds<Q>) -> BTreeMapIter<'_, 'gc, K, V>
    where
        K: Borrow<Q>,
    {
        let mut entries = self.iter();
        entries.limit(Side::Low, range.start_bound());
        entries.limit(Side::High, range.end_bound());
        entries
    }

    map_methods!(Ord);

    /// Removes the least entry each time that it is asked for one. The rest stay.
    pub fn drain(&self, cx: &Mutator<'gc>) -> impl Iterator<Item = (&'gc K, V)> {
        std::iter::from_fn(move || self.pop_first(cx))
    }

    /// Removes every entry in one step, which takes no longer for more of them.
    pub fn clear(&self, cx: &Mutator<'gc>) {
        self.map.clear(cx);
    }

    #[inline(always)]
    fn locate<Q: Ord + ?Sized>(&self, key: &Q) -> Place<'gc, K, V>
    where
        K: Borrow<Q>,
    {
        self.map.seek(|other| other.borrow().cmp(key))
    }
}

impl<K, V: CellAlign + Copy> Default for GcBTreeMap<'_, K, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a, 'gc, K: Trace<'gc> + Ord + 'gc, V: CellValue<'gc>> IntoIterator
    for &'a GcBTreeMap<'gc, K, V>
{
    type Item = (&'gc K, V);
    type IntoIter = BTreeMapIter<'a, 'gc, K, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'gc, K, V> fmt::Debug for GcBTreeMap<'gc, K, V>
where
    K: Trace<'gc> + Ord + fmt::Debug + 'gc,
    V: CellValue<'gc> + fmt::Debug,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().fmt(f)
    }
}

impl<'gc, K: Trace<'gc> + Ord + 'gc, V: CellValue<'gc> + PartialEq> PartialEq
    for GcBTreeMap<'gc, K, V>
{
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().eq(other)
    }
}

impl<'gc, K: Trace<'gc> + Ord + 'gc, V: CellValue<'gc> + Eq> Eq for GcBTreeMap<'gc, K, V> {}
