//! A map's current table, and the latch under which entries come and go.
//!
//! Only an insertion rebuilds the table, so removals alone never cost a traversal its place.

use super::UnknownKey;
use super::table::Table;
use crate::collections::CellValue;
use crate::collections::keyed::Step;
use crate::collections::latch::{Hold, Latch};
use crate::collections::ordered::entry::EntryPtr;
use crate::sync::Flag;
use crate::{AllocError, CellAlign, Gc, GcCell, Identical, Mutator, Trace};

/// What a search for a key found.
pub(super) struct Place<'gc, K, V: CellAlign + Copy> {
    hash: u64,
    entry: Option<EntryPtr<'gc, K, V>>,
    /// The last of the entries that have this hash and other keys. While it is still the last, no
    /// one has added the key.
    rival: Option<EntryPtr<'gc, K, V>>,
}

impl<'gc, K, V: CellAlign + Copy> Place<'gc, K, V> {
    #[inline]
    pub fn of(hash: u64, entry: EntryPtr<'gc, K, V>) -> Self {
        let (entry, rival) = (Some(entry), None);
        Self { hash, entry, rival }
    }
}

#[derive(Trace)]
#[trace(no_root)]
pub(super) struct Store<'gc, K, V: CellAlign + Copy> {
    /// An empty map has none.
    table: GcCell<Option<Table<'gc, K, V>>>,
    #[trace(skip)]
    latch: Latch,
    /// Whether it has given up a table, and with it the places of removed keys. Set before `table`
    /// is cleared, which publishes it.
    #[trace(skip)]
    was_emptied: Flag,
}

impl<'gc, K, V: CellAlign + Copy> Store<'gc, K, V> {
    pub fn new() -> Self {
        Self {
            table: GcCell::new(None),
            latch: Latch::new(),
            was_emptied: Flag::new(false),
        }
    }

    #[inline(always)]
    pub fn table(&self) -> Option<Table<'gc, K, V>> {
        self.table.get()
    }

    #[inline]
    fn hold(&self, cx: &Mutator<'_>) -> Hold<'_> {
        self.latch.hold(cx).expect("a map is never retired")
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> Store<'gc, K, V> {
    /// A write to an entry that is under way counts as having come first.
    pub fn clear(&self, cx: &Mutator<'gc>) {
        let _held = self.hold(cx);
        if self.table().is_some() {
            self.drop_table(cx);
        }
    }

    /// The caller holds the latch.
    fn drop_table(&self, cx: &Mutator<'gc>) {
        self.was_emptied.set(true);
        self.table.set(cx, None);
    }

    /// Whether it has never held an entry.
    #[inline]
    pub fn is_new(&self) -> bool {
        self.table().is_none() && !self.was_emptied.get()
    }

    /// The first entry from the slot that `start` gives on.
    #[inline(always)]
    pub fn next(
        &self,
        start: impl Fn(Table<'gc, K, V>) -> Result<usize, UnknownKey>,
    ) -> Result<Option<(&'gc K, V)>, UnknownKey> {
        while let Some(table) = self.table() {
            let used = table.used();
            if let Some(live) = table.live_from(start(table)?) {
                return Ok(Some(live.pair));
            }
            // Otherwise one entry may have come while another went, with the walk missing both.
            if table.used() == used && self.table().is_some_and(|now| now.is(table)) {
                break;
            }
        }
        Ok(None)
    }

    #[inline(always)]
    pub fn locate(&self, hash: u64, is_wanted: impl Fn(&K) -> bool) -> Place<'gc, K, V> {
        let mut last = None;
        let entry = self.table().and_then(|table| {
            table.find_map(hash, |at, entry| {
                let entry = entry.filter(|entry| entry.is_live())?;
                if last.is_none_or(|(last, _)| last < at) {
                    last = Some((at, entry));
                }
                is_wanted(&entry.key).then_some(entry)
            })
        });
        let rival = last.map(|(_, entry)| entry);
        Place { hash, entry, rival }
    }

    /// Adds an entry and says so, unless the place is taken or out of date.
    #[inline]
    pub fn link(
        &self,
        cx: &Mutator<'gc>,
        place: &mut Place<'gc, K, V>,
        new: EntryPtr<'gc, K, V>,
    ) -> Result<bool, AllocError> {
        let _held = self.hold(cx);
        let old = self.table();
        let last = old.and_then(|table| table.last_with(place.hash));
        if place.entry.is_some() || !last.is_identical(&place.rival) {
            return Ok(false);
        }
        match old {
            Some(table) if !table.is_full() && !table.is_sparse() => {
                table.push(cx, place.hash, new)
            }
            _ => self.grow(cx, place.hash, new)?,
        }
        Ok(true)
    }

    #[inline(never)]
    fn grow(
        &self,
        cx: &Mutator<'gc>,
        hash: u64,
        new: EntryPtr<'gc, K, V>,
    ) -> Result<(), AllocError> {
        let old = self.table();
        // With no memory for a smaller table, one that has room will do.
        let table = Table::rebuild(cx, old)
            .or_else(|error| old.filter(|old| !old.is_full()).ok_or(error))?;
        table.push(cx, hash, new);
        self.table.set(cx, Some(table));
        Ok(())
    }

    /// Changes the entry at a place atomically, and returns its key and old value.
    #[inline(always)]
    pub fn change(
        &self,
        cx: &Mutator<'gc>,
        place: &mut Place<'gc, K, V>,
        change: impl FnMut(V) -> Step<V>,
    ) -> Option<(&'gc K, V)> {
        let (hash, entry) = (place.hash, place.entry?);
        let mut found = None;
        let (old, held) = entry.change(cx, change, || {
            let (held, table) = (self.hold(cx), self.table()?);
            found = Some((table, table.slot_of(hash, entry)?));
            Some(held)
        })?;
        if let (Some(_), Some((table, slot))) = (&held, found) {
            table.unlink(cx, slot);
            if table.len() == 0 {
                self.drop_table(cx);
            }
        }
        Some((&Gc::as_ref(entry).key, old))
    }
}
