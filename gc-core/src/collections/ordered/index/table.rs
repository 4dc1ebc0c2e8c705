//! Entries in the order of their insertion. Slots are filled from the front, and each only once.
//!
//! A removed entry's slot lets go of it and keeps its hash, by which the key still finds its place.
//! If another removed key's slot has that hash, this one keeps its entry to tell the two apart. An
//! insertion *forgets* the removed keys that have its hash, and a rebuild forgets them all.

use super::lookup::{LONGEST, Lookup};
use crate::collections::CellValue;
use crate::collections::ordered::entry::{Entry, EntryPtr};
use crate::memory::Refusal;
use crate::sync::sized;
use crate::{AllocError, CellAlign, Gc, GcCell, GcSlice, Mutator, Trace};

const SHORTEST: usize = sized(4, 2);
/// A table of up to this many slots is scanned, and has no `Lookup`.
const SCANNED: usize = sized(8, 2);
/// No key has this hash.
const FORGOTTEN: u64 = 0;

/// A hash as tables use it, with every bit of the hasher's bearing on the leading ones.
#[inline(always)]
pub(super) fn mix(hash: u64) -> u64 {
    ((hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)).max(FORGOTTEN + 1)
}

#[derive(Trace)]
#[trace(no_root)]
struct Slot<'gc, K, V: CellAlign + Copy> {
    hash: GcCell<u64>,
    entry: GcCell<Option<EntryPtr<'gc, K, V>>>,
}

#[derive(Trace)]
#[trace(no_root)]
struct Header<'gc> {
    /// How many slots have been filled. An entry is in the map from the moment that this counts it.
    used: GcCell<u32>,
    len: GcCell<u32>,
    lookup: Option<Lookup<'gc>>,
}

/// Only a holder of the map's latch changes its slots. Once it is replaced they never change again,
/// so a reader that is still in it sees a true past.
#[derive(Trace)]
#[trace(no_root)]
pub(super) struct Table<'gc, K, V: CellAlign + Copy>(GcSlice<'gc, Slot<'gc, K, V>, Header<'gc>>);

impl<K, V: CellAlign + Copy> Clone for Table<'_, K, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K, V: CellAlign + Copy> Copy for Table<'_, K, V> {}

/// An entry that had not been removed.
pub(super) struct Live<'gc, K, V: CellAlign + Copy> {
    pub slot: usize,
    pub entry: EntryPtr<'gc, K, V>,
    pub pair: (&'gc K, V),
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> Table<'gc, K, V> {
    /// A table of the old one's entries, with room for more than half as many again.
    pub fn rebuild(cx: &Mutator<'gc>, old: Option<Self>) -> Result<Self, AllocError> {
        let len = old.map_or(0, Self::len);
        let size = (len + len / 2 + 1).next_power_of_two().max(SHORTEST);
        if size > LONGEST {
            return Err(cx.refused(size * size_of::<Slot<'gc, K, V>>(), Refusal::System));
        }
        let lookup = (size > SCANNED)
            .then(|| Lookup::new(cx, size))
            .transpose()?;
        let header = Header {
            used: GcCell::new(len as u32),
            len: GcCell::new(len as u32),
            lookup,
        };
        let filled = old.map_or(&[][..], Self::filled);
        // With no removals, the entries themselves need no look.
        let mut kept = filled
            .iter()
            .filter(|slot| filled.len() == len || slot.is_live());
        let slots = (0..size).map(|_| {
            let old = kept.next();
            Slot {
                hash: GcCell::new(old.map_or(FORGOTTEN, |old| old.hash.get())),
                entry: GcCell::new(old.and_then(|old| old.entry.get())),
            }
        });
        let table = Self(cx.try_alloc_with_header(header, slots)?);
        if let Some(lookup) = lookup {
            for (at, slot) in table.filled().iter().enumerate() {
                lookup.insert(slot.hash.get(), at, |_| false);
            }
        }
        Ok(table)
    }

    #[inline]
    pub fn len(self) -> usize {
        self.0.header().len.get() as usize
    }

    #[inline]
    pub fn is(self, other: Self) -> bool {
        self.0.ptr_eq(other.0)
    }

    #[inline(always)]
    pub fn used(self) -> usize {
        self.0.header().used.get() as usize
    }

    #[inline(always)]
    fn filled(self) -> &'gc [Slot<'gc, K, V>] {
        &self.0.as_slice()[..self.used()]
    }

    #[inline]
    pub fn is_full(self) -> bool {
        self.used() == self.0.len()
    }

    /// Whether it is large, and mostly of removed entries.
    #[inline]
    pub fn is_sparse(self) -> bool {
        !self.is_small() && self.len() < self.used() / 4
    }

    #[inline(always)]
    pub fn is_small(self) -> bool {
        self.0.header().lookup.is_none()
    }

    #[inline]
    pub fn hash_at(self, slot: usize) -> u64 {
        self.0[slot].hash.get()
    }

    /// Offers `pick` each slot with this hash and what it holds, until it gives something. Slots
    /// that are filled meanwhile are left out.
    #[inline(always)]
    pub fn find_map<R>(
        self,
        hash: u64,
        mut pick: impl FnMut(usize, Option<EntryPtr<'gc, K, V>>) -> Option<R>,
    ) -> Option<R> {
        let filled = self.filled();
        let offer = |at: usize| {
            let slot = filled.get(at).filter(|slot| slot.hash.get() == hash)?;
            pick(at, slot.entry.get())
        };
        match self.0.header().lookup {
            Some(lookup) => lookup.find_map(hash, offer),
            None => (0..filled.len()).find_map(offer),
        }
    }

    /// Searches by key alone, which in a small table takes less time than hashing does.
    #[inline(always)]
    pub fn scan(self, is_wanted: impl Fn(&K) -> bool) -> Option<(&'gc K, V)> {
        let entries = self.filled().iter().filter_map(|slot| slot.entry.get());
        (entries.filter(|entry| is_wanted(&entry.key))).find_map(Entry::read)
    }

    /// The first entry in this slot or a later one.
    #[inline(always)]
    pub fn live_from(self, slot: usize) -> Option<Live<'gc, K, V>> {
        (self.filled().get(slot)?.read(slot)).or_else(|| self.live_after_removed(slot))
    }

    fn live_after_removed(self, start: usize) -> Option<Live<'gc, K, V>> {
        let (filled, lookup) = (self.filled(), self.0.header().lookup);
        let (mut at, mut found) = (start, None);
        while found.is_none() && at < filled.len() {
            at = lookup.map_or(at + 1, |lookup| lookup.skip(at));
            found = filled.get(at).and_then(|slot| slot.read(at));
        }
        if let Some(lookup) = lookup {
            lookup.shorten(start, at);
        }
        found
    }

    /// The last entry that has this hash.
    #[inline]
    pub fn last_with(self, hash: u64) -> Option<EntryPtr<'gc, K, V>> {
        let mut last = None;
        self.find_map(hash, |at, _| {
            last = last.max(self.0[at].is_live().then_some(at));
            None::<()>
        });
        self.0[last?].entry.get()
    }

    #[inline]
    pub fn slot_of(self, hash: u64, entry: EntryPtr<'gc, K, V>) -> Option<usize> {
        self.find_map(hash, |at, other| Gc::ptr_eq(other?, entry).then_some(at))
    }

    /// The table is not full.
    #[inline]
    pub fn push(self, cx: &Mutator<'gc>, hash: u64, entry: EntryPtr<'gc, K, V>) {
        let (header, at) = (self.0.header(), self.used());
        if self.len() < at {
            self.forget(cx, hash);
        }
        self.0[at].hash.set(cx, hash);
        self.0[at].entry.set(cx, Some(entry));
        if let Some(lookup) = header.lookup {
            lookup.insert(hash, at, |old| self.hash_at(old) == FORGOTTEN);
        }
        header.used.set(cx, at as u32 + 1);
        header.len.set(cx, header.len.get() + 1);
    }

    fn forget(self, cx: &Mutator<'gc>, hash: u64) {
        self.find_map(hash, |at, _| {
            if !self.0[at].is_live() {
                self.0[at].hash.set(cx, FORGOTTEN);
                self.0[at].entry.set(cx, None);
            }
            None::<()>
        });
    }

    /// Takes out an entry that has just been removed.
    #[inline]
    pub fn unlink(self, cx: &Mutator<'gc>, slot: usize) {
        let keyless = |_, entry: Option<_>| entry.is_none().then_some(());
        if self.find_map(self.hash_at(slot), keyless).is_none() {
            self.0[slot].entry.set(cx, None);
        }
        self.0.header().len.set(cx, self.len() as u32 - 1);
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> Slot<'gc, K, V> {
    #[inline]
    fn is_live(&self) -> bool {
        self.entry.get().is_some_and(|entry| entry.is_live())
    }

    #[inline(always)]
    fn read(&self, slot: usize) -> Option<Live<'gc, K, V>> {
        let entry = self.entry.get()?;
        let pair = Entry::read(entry)?;
        Some(Live { slot, entry, pair })
    }
}
