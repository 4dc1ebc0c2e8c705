//! A map's tables, which grow and split as they fill, and shrink and merge as they empty.
//!
//! A replaced table is retired unchanged, so a reader that is still in it sees a true past. A thread
//! that holds a table's latch waits only for that of a table with higher hashes, or for the trie's.

use super::table::{FULL_SIZE, Hashed, Table, capacity};
use super::trie::Trie;
use crate::collections::latch::Hold;
use crate::sync::{AtomicUsize, Relaxed, sized};
use crate::{AllocError, Gc, Mutator, Trace};

/// A full table of this many entries splits rather than grows.
const SPLIT_AT: usize = capacity(FULL_SIZE);
/// Two halves with no more than this between them merge. So few tables in a row are ever empty.
const MERGE_AT: usize = sized(SPLIT_AT / 3, 1);
/// A table with no more room than this never shrinks.
const SMALL: usize = capacity(sized(7, 3));
/// The low half of a hash is the tables' own.
const DEEPEST: u32 = 32;

#[derive(Trace)]
#[trace(no_root)]
pub(super) struct Directory<'gc, E> {
    trie: Trie<'gc, E>,
    /// Relaxed: it orders nothing, and an entry is counted in and out under its table's latch.
    #[trace(skip)]
    len: AtomicUsize,
}

/// A table, and the right to change it.
pub(super) struct Latched<'gc, E> {
    pub table: Table<'gc, E>,
    held: Hold<'gc>,
}

impl<'gc, E: Hashed<'gc>> Directory<'gc, E> {
    pub fn new(cx: &Mutator<'gc>, entries: &[Gc<'gc, E>]) -> Result<Self, AllocError> {
        let entries = Vec::from_iter(entries.iter().map(|&entry| (entry.hash(), entry)));
        Ok(Self {
            trie: Trie::new(Table::build(cx, 0, &entries)?),
            len: AtomicUsize::new(entries.len()),
        })
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len.load(Relaxed)
    }

    #[inline(always)]
    pub fn table(&self, hash: u64) -> Table<'gc, E> {
        self.trie.table(hash)
    }

    #[inline(always)]
    pub fn latch(&self, cx: &Mutator<'gc>, hash: u64) -> Latched<'gc, E> {
        loop {
            let table = self.table(hash);
            if let Some(held) = table.latch().hold(cx) {
                return Latched { table, held };
            }
        }
    }

    /// Adds an entry, and says so. If the table is full it makes room instead.
    #[inline(always)]
    pub fn insert(
        &self,
        cx: &Mutator<'gc>,
        latched: Latched<'gc, E>,
        entry: Gc<'gc, E>,
    ) -> Result<bool, AllocError> {
        if latched.table.count() == latched.table.capacity() {
            return self.rebuild(cx, [latched], entry.hash()).map(|()| false);
        }
        latched.table.insert(cx, entry.hash(), entry);
        self.len.fetch_add(1, Relaxed);
        Ok(true)
    }

    #[inline]
    pub fn remove(&self, cx: &Mutator<'gc>, entry: Gc<'gc, E>) {
        let Latched { table, held } = self.latch(cx, entry.hash());
        if table.remove(cx, entry) {
            self.len.fetch_sub(1, Relaxed);
            // Only twice on the way down, since trying may come to nothing.
            if table.count() == sparse(table) || table.count() == 0 {
                drop(held);
                self.tidy(cx, entry.hash());
            }
        }
    }

    /// Removes entries that mostly share a table, and leaves that its size.
    pub fn remove_all(&self, cx: &Mutator<'gc>, mut entries: &[Gc<'gc, E>]) {
        while let Some(first) = entries.first() {
            let Latched { table, held: _held } = self.latch(cx, first.hash());
            let (count, own_bits) = (table.count(), u64::MAX >> table.depth());
            while let [entry, rest @ ..] = entries
                && entry.hash() ^ first.hash() <= own_bits
            {
                table.remove(cx, *entry);
                entries = rest;
            }
            self.len.fetch_sub(count - table.count(), Relaxed);
        }
    }

    /// If the table of `hash` is sparse, merges it as often as it can, or else shrinks it. With no
    /// memory for a new table, the old will do.
    #[cold]
    pub fn tidy(&self, cx: &Mutator<'gc>, hash: u64) {
        let is_sparse = |table: Table<'gc, E>| table.count() <= sparse(table);
        if is_sparse(self.table(hash)) {
            while self.merge(cx, hash) {}
            let latched = self.latch(cx, hash);
            if latched.table.capacity() > SMALL && is_sparse(latched.table) {
                let _ = self.rebuild(cx, [latched], hash);
            }
        }
    }

    /// Says whether the table of `hash` was merged with its other half.
    fn merge(&self, cx: &Mutator<'gc>, hash: u64) -> bool {
        let depth @ 1.. = self.table(hash).depth() else {
            return false;
        };
        let half = |hash| Some(self.latch(cx, hash)).filter(|half| half.table.depth() == depth);
        let side = 1 << (64 - depth);
        if let Some(low) = half(hash & !side)
            && let Some(high) = half(hash | side)
            && low.table.count() + high.table.count() <= MERGE_AT
        {
            return self.rebuild(cx, [low, high], hash).is_ok();
        }
        false
    }

    /// Replaces the table of `hash`, or it and its other half, with what suits their entries.
    #[cold]
    fn rebuild<const OLD: usize>(
        &self,
        cx: &Mutator<'gc>,
        old: [Latched<'gc, E>; OLD],
        hash: u64,
    ) -> Result<(), AllocError> {
        let (depth, mut entries) = (old[0].table.depth() - OLD.ilog2(), old[0].table.entries());
        entries.extend(old[1..].iter().flat_map(|other| other.table.entries()));
        let new: &[_] = match split(&mut entries, depth) {
            Some((low, high)) => &[
                Table::build(cx, depth + 1, low)?,
                Table::build(cx, depth + 1, high)?,
            ],
            None => &[Table::build(cx, depth, &entries)?],
        };
        // Otherwise a new table could change while some links still lead to an old one.
        let _held = [0, 1].map(|index| new.get(index)?.latch().hold(cx));
        self.trie.assign(cx, hash, depth, new)?;
        old.into_iter().for_each(|old| old.held.retire());
        Ok(())
    }
}

/// The count at which a table is mostly waste.
#[inline]
fn sparse<'gc, E: Hashed<'gc>>(table: Table<'gc, E>) -> usize {
    table.capacity() / 8
}

/// Divides a large table's entries by the next bit of their hashes. If a poor `Hash` puts nearly all
/// on one side it declines, and the table grows instead.
fn split<T>(entries: &mut [(u64, T)], depth: u32) -> Option<Halves<'_, T>> {
    if entries.len() < SPLIT_AT || depth == DEEPEST {
        return None;
    }
    let mut low = 0;
    for index in 0..entries.len() {
        // Swapping either way spares a branch that cannot be predicted.
        entries.swap(low, index);
        low += usize::from(entries[low].0 << depth >> 63 == 0);
    }
    (low.min(entries.len() - low) > entries.len() / 8).then(|| entries.split_at(low))
}

type Halves<'a, T> = (&'a [(u64, T)], &'a [(u64, T)]);
