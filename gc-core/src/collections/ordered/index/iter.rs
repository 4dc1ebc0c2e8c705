//! Iteration in the order of insertion.

use std::fmt;
use std::iter::FusedIterator;

use super::store::Place;
use super::table::{Live, Table};
use crate::collections::CellValue;
use crate::{CellAlign, Trace};

/// The entries of a [`GcIndexMap`](super::GcIndexMap), oldest first. One that stays in the map
/// throughout comes exactly once, with the value that it has then. One that is added or removed
/// meanwhile may come or not, and a key that is removed and added again may come twice.
pub struct IndexMapIter<'gc, K, V: CellAlign + Copy> {
    /// The table that the map had at the start, until the end is reached.
    table: Option<Table<'gc, K, V>>,
    slot: usize,
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> IndexMapIter<'gc, K, V> {
    #[inline]
    pub(super) fn new(table: Option<Table<'gc, K, V>>) -> Self {
        Self { table, slot: 0 }
    }

    #[inline(always)]
    fn next_live(&mut self) -> Option<Live<'gc, K, V>> {
        let next = self.table?.live_from(self.slot);
        match &next {
            Some(live) => self.slot = live.slot + 1,
            None => self.table = None,
        }
        next
    }

    /// The next key, and what `change` needs to find its entry.
    pub(super) fn next_place(&mut self) -> Option<(&'gc K, Place<'gc, K, V>)> {
        let Live { slot, entry, pair } = self.next_live()?;
        Some((pair.0, Place::of(self.table?.hash_at(slot), entry)))
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> Iterator for IndexMapIter<'gc, K, V> {
    type Item = (&'gc K, V);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.next_live().map(|live| live.pair)
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> FusedIterator for IndexMapIter<'gc, K, V> {}

impl<K, V: CellAlign + Copy> Clone for IndexMapIter<'_, K, V> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<'gc, K, V> fmt::Debug for IndexMapIter<'gc, K, V>
where
    K: Trace<'gc> + fmt::Debug + 'gc,
    V: CellValue<'gc> + fmt::Debug,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.clone()).finish()
    }
}
