//! The concurrent hash table under every map.
//!
//! Each entry is an object of its own, which the index only points to. So a value is changed in place
//! by one compare-and-swap, and a table that splits meanwhile cannot lose the write. An entry is
//! removed at the moment that its value becomes `None`, never comes back, and is unlinked afterwards.
//!
//! No `Hash`, `Eq` or closure of the user's runs under a latch, so each may panic or re-enter.

mod control;
mod directory;
mod index;
mod table;
mod trie;
mod walk;

pub(super) use walk::Walk;

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};

use super::CellValue;
use super::keyed::Step;
use crate::{AllocError, CellAlign, Gc, GcCell, Mutator, Trace};
use index::{Attempt, Index};
use table::Hashed;

#[derive(Trace)]
#[trace(no_root)]
pub(super) struct Entry<K, V: CellAlign + Copy> {
    hash: u64,
    pub key: K,
    value: GcCell<Option<V>>,
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> Hashed<'gc> for Entry<K, V> {
    #[inline(always)]
    fn hash(&self) -> u64 {
        self.hash
    }
}

/// An entry, and the value that it had.
pub(super) type Found<'gc, K, V> = (Gc<'gc, Entry<K, V>>, V);

/// Spreads a word over all 64 bits, one to one, since tables use both ends of a hash.
#[inline(always)]
pub(super) fn spread(word: u64) -> u64 {
    let product = (word ^ word >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}

#[inline(always)]
pub(super) fn hash_of<Q: Hash + ?Sized>(hasher: &impl BuildHasher, key: &Q) -> u64 {
    spread(hasher.hash_one(key))
}

#[derive(Trace)]
#[trace(no_root)]
pub(super) struct RawMap<'gc, K, V: CellAlign + Copy> {
    index: Index<'gc, Entry<K, V>>,
}

impl<K, V: CellAlign + Copy> RawMap<'_, K, V> {
    pub fn new() -> Self {
        Self {
            index: Index::new(),
        }
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> RawMap<'gc, K, V> {
    #[inline]
    pub fn len(&self) -> usize {
        self.index.len()
    }

    pub fn clear(&self, cx: &Mutator<'gc>) {
        self.index.clear(cx);
    }

    #[inline(always)]
    pub fn find(
        &self,
        hash: u64,
        mut is_wanted: impl FnMut(&K, V) -> bool,
    ) -> Option<Found<'gc, K, V>> {
        self.index.find_map(hash, |entry| {
            let value = entry.value.get()?;
            is_wanted(&entry.key, value).then_some((entry, value))
        })
    }

    #[inline(always)]
    pub fn find_key<Q: Hash + Eq + ?Sized>(
        &self,
        hasher: &impl BuildHasher,
        key: &Q,
    ) -> Option<Found<'gc, K, V>>
    where
        K: Borrow<Q>,
    {
        self.find(hash_of(hasher, key), |other, _| key == other.borrow())
    }

    /// Changes an entry atomically and returns its old value, unless it has been removed.
    #[inline(always)]
    pub fn modify(
        &self,
        cx: &Mutator<'gc>,
        entry: Gc<'gc, Entry<K, V>>,
        mut change: impl FnMut(V) -> Step<V>,
    ) -> Option<V> {
        let mut removed = false;
        let result = entry.value.try_update(cx, |old| {
            let new = match change(old?) {
                Step::Keep => return None,
                Step::Set(new) => Some(new),
                Step::Remove => None,
            };
            removed = new.is_none();
            Some(new)
        });
        if result.is_ok() && removed {
            self.index.remove(cx, entry);
        }
        result.unwrap_or_else(|kept| kept)
    }

    /// Removes an entry if `condition` accepts its value, and returns what it removed.
    #[inline]
    pub fn remove_if(
        &self,
        cx: &Mutator<'gc>,
        entry: Gc<'gc, Entry<K, V>>,
        mut condition: impl FnMut(V) -> bool,
    ) -> Option<V> {
        let mut accepted = false;
        let old = self.modify(cx, entry, |value| {
            accepted = condition(value);
            if accepted { Step::Remove } else { Step::Keep }
        });
        old.filter(|_| accepted)
    }

    /// Removes the entries of one table whose values are dead, and leaves the table its size. Unless
    /// a dead value `may_be_replaced`, no writer can race for its entry, which spares claiming it.
    pub fn remove_dead(
        &self,
        cx: &Mutator<'gc>,
        entries: Walk<'_, 'gc, K, V>,
        is_dead: impl Fn(V) -> bool,
        may_be_replaced: bool,
    ) {
        // Listed first, so that the cache misses of `is_dead` overlap.
        let mut found: Vec<_> = entries.collect();
        found.retain(|&(_, value)| is_dead(value));
        let mut dead: Vec<_> = found.into_iter().map(|(entry, _)| entry).collect();
        if may_be_replaced {
            let claim = |old: Option<V>| is_dead(old?).then_some(None);
            dead.retain(|entry| entry.value.try_update(cx, claim).is_ok());
        }
        if !dead.is_empty() {
            self.index.remove_all(cx, &dead);
        }
    }

    /// Gives back the room that the table of `hash` does not need.
    pub fn tidy(&self, cx: &Mutator<'gc>, hash: u64) {
        self.index.tidy(cx, hash);
    }

    /// Changes the entry for a key atomically, present or not, and returns its old value.
    /// `is_same` is given that key, then an entry's key and value.
    #[inline(always)]
    pub fn upsert(
        &self,
        cx: &Mutator<'gc>,
        hash: u64,
        key: K,
        is_same: impl Fn(&K, &K, V) -> bool,
        mut change: impl FnMut(Option<V>) -> Step<V>,
    ) -> Result<Option<V>, AllocError> {
        if let Some((entry, _)) = self.find(hash, |other, value| is_same(&key, other, value))
            && let Some(old) = self.modify(cx, entry, |old| change(Some(old)))
        {
            return Ok(Some(old));
        }
        let Step::Set(value) = change(None) else {
            return Ok(None);
        };
        self.add(cx, hash, key, value, is_same, |old| change(Some(old)))
    }

    /// Adds an entry for a key that was just seen to have none. If it has one after all, that gets
    /// the `change` instead, and its old value is returned.
    #[inline(always)]
    pub fn add(
        &self,
        cx: &Mutator<'gc>,
        hash: u64,
        key: K,
        value: V,
        is_same: impl Fn(&K, &K, V) -> bool,
        mut change: impl FnMut(V) -> Step<V>,
    ) -> Result<Option<V>, AllocError> {
        let value = GcCell::new(Some(value));
        let new = cx.try_alloc(Entry { hash, key, value })?;
        while let Some(rival) = self.link(cx, new, &is_same)? {
            if let Some(old) = self.modify(cx, rival, &mut change) {
                return Ok(Some(old));
            }
        }
        Ok(None)
    }

    /// Adds an entry, or else returns the one that has its key.
    #[inline]
    fn link(
        &self,
        cx: &Mutator<'gc>,
        new: Gc<'gc, Entry<K, V>>,
        is_same: &impl Fn(&K, &K, V) -> bool,
    ) -> Result<Option<Gc<'gc, Entry<K, V>>>, AllocError> {
        // Entries with the same hash, whose keys were seen to differ while no latch was held.
        let mut compared: Vec<Found<'gc, K, V>> = Vec::new();
        loop {
            let mut expected = compared.iter();
            let is_expected = |entry: Gc<'gc, Entry<K, V>>| {
                entry.value.get().is_none() || expected.any(|known| Gc::ptr_eq(known.0, entry))
            };
            match self.index.add(cx, new, is_expected)? {
                Attempt::Added => return Ok(None),
                Attempt::Again => continue,
                Attempt::Stranger => compared = self.colliding(new.hash),
            }
            let mut rivals = compared.iter();
            if let Some(rival) = rivals.find(|rival| is_same(&new.key, &rival.0.key, rival.1)) {
                return Ok(Some(rival.0));
            }
        }
    }

    #[cold]
    fn colliding(&self, hash: u64) -> Vec<Found<'gc, K, V>> {
        let mut all = Vec::new();
        self.index.find_map(hash, |entry| {
            all.extend(entry.value.get().map(|value| (entry, value)));
            None::<()>
        });
        all
    }
}
