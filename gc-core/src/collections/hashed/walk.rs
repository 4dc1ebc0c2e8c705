//! Visits a map's entries a table at a time, in the order of the tables' hashes.
//!
//! Each table serves the hashes from where the last one ended to its own end. That is why an entry
//! which stays in the map is visited exactly once, however tables split and merge meanwhile.

use super::control::Control;
use super::table::TableIter;
use super::{Entry, Found, RawMap};
use crate::collections::CellValue;
use crate::{CellAlign, Trace};

pub(in crate::collections) struct Walk<'a, 'gc, K, V: CellAlign + Copy> {
    map: &'a RawMap<'gc, K, V>,
    entries: TableIter<'gc, Entry<K, V>>,
    /// Lower hashes have been visited, though a merge may have put them in this table.
    start: u64,
    /// The hash at which the next table starts, if there is one to visit.
    next: Option<u64>,
}

impl<K, V: CellAlign + Copy> Walk<'_, '_, K, V> {
    /// Starts at a place in its table that `dice` chooses.
    pub fn skipping_some(mut self, dice: u64) -> Self {
        self.entries.skip_some(dice);
        self
    }
}

impl<K, V: CellAlign + Copy> Clone for Walk<'_, '_, K, V> {
    fn clone(&self) -> Self {
        Self {
            entries: self.entries.clone(),
            ..*self
        }
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> RawMap<'gc, K, V> {
    pub fn walk(&self) -> Walk<'_, 'gc, K, V> {
        Walk {
            map: self,
            entries: TableIter::of_group(Control::default(), &[]),
            start: 0,
            next: Some(0),
        }
    }

    /// The entries from the hash `start` to the end of its table, and where the next table starts.
    pub fn walk_table(&self, start: u64) -> (Walk<'_, 'gc, K, V>, Option<u64>) {
        let (entries, depth) = self.index.table(start);
        let walk = Walk {
            map: self,
            entries,
            start,
            next: None,
        };
        (walk, (start | u64::MAX >> depth).checked_add(1))
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> Iterator for Walk<'_, 'gc, K, V> {
    type Item = Found<'gc, K, V>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.entries.next() {
                Some(entry) => {
                    if entry.hash >= self.start
                        && let Some(value) = entry.value.get()
                    {
                        return Some((entry, value));
                    }
                }
                None => {
                    let (walk, next) = self.map.walk_table(self.next?);
                    *self = Self { next, ..walk };
                }
            }
        }
    }
}
