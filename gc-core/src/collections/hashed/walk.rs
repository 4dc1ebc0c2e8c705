//! Visits a map's entries a table at a time, in the order of the tables' hashes.
//!
//! Tables split but never merge, so the hash at which one ends always starts another. That is why an
//! entry which stays in the map is visited exactly once, however the map grows meanwhile.

use super::table::{Table, TableIter};
use super::{Entry, Found, RawMap};
use crate::collections::CellValue;
use crate::{CellAlign, Trace};

pub(in crate::collections) struct Walk<'a, 'gc, K, V: CellAlign + Copy> {
    map: &'a RawMap<'gc, K, V>,
    entries: TableIter<'gc, Entry<K, V>>,
    /// The hash at which the next table starts, if there is one to visit.
    next: Option<u64>,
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
            entries: TableIter::EMPTY,
            next: Some(0),
        }
    }

    /// The entries of the table that `start` falls in, and where the next table starts.
    pub fn walk_table(&self, start: u64) -> (Walk<'_, 'gc, K, V>, Option<u64>) {
        let table = self.directory.get().map(|directory| directory.table(start));
        let next = table.and_then(|table| (start | u64::MAX >> table.depth()).checked_add(1));
        let walk = Walk {
            map: self,
            entries: table.map_or(TableIter::EMPTY, Table::iter),
            next: None,
        };
        (walk, next)
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> Iterator for Walk<'_, 'gc, K, V> {
    type Item = Found<'gc, K, V>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.entries.next() {
                Some(entry) => {
                    if let Some(value) = entry.value.get() {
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
