//! The concurrent hash table under every map.
//!
//! Each entry is an object of its own, which tables only point to. So a value is changed in place by
//! one compare-and-swap, and a table that splits meanwhile cannot lose the write. An entry is removed
//! at the moment that its value becomes `None`, never comes back, and is unlinked afterwards.
//!
//! No `Hash`, `Eq` or closure of the user's runs under a latch, so each may panic or re-enter.

mod directory;
mod table;
mod walk;

pub(super) use walk::Walk;

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};

use super::CellValue;
use crate::{AllocError, CellAlign, Gc, GcCell, Mutator, Trace};
use directory::Directory;
use table::{Hashed, Table};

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

type Tables<'gc, K, V> = Gc<'gc, Directory<'gc, Entry<K, V>>>;

/// An entry, and the value that it had.
pub(super) type Found<'gc, K, V> = (Gc<'gc, Entry<K, V>>, V);

/// What to do about a key.
pub(super) enum Step<V> {
    Keep,
    Set(V),
    Remove,
}

impl<V> From<Option<V>> for Step<V> {
    #[inline(always)]
    fn from(value: Option<V>) -> Self {
        value.map_or(Self::Remove, Self::Set)
    }
}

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
    directory: GcCell<Option<Tables<'gc, K, V>>>,
}

impl<K, V: CellAlign + Copy> RawMap<'_, K, V> {
    pub fn new() -> Self {
        Self {
            directory: GcCell::new(None),
        }
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>> RawMap<'gc, K, V> {
    #[inline]
    pub fn len(&self) -> usize {
        self.directory.get().map_or(0, |directory| directory.len())
    }

    /// A write that is under way lands in the old directory, and so counts as having come first.
    pub fn clear(&self, cx: &Mutator<'gc>) {
        self.directory.set(cx, None);
    }

    #[inline(always)]
    pub fn find(
        &self,
        hash: u64,
        mut is_wanted: impl FnMut(&K, V) -> bool,
    ) -> Option<Found<'gc, K, V>> {
        self.directory.get()?.table(hash).find_map(hash, |entry| {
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
        if result.is_ok()
            && removed
            && let Some(directory) = self.directory.get()
        {
            directory.remove(cx, entry);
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
        let value = GcCell::new(Some(value));
        let new = cx.try_alloc(Entry { hash, key, value })?;
        while let Some(rival) = self.link(cx, new, &is_same)? {
            if let Some(old) = self.modify(cx, rival, |old| change(Some(old))) {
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
        // Entries with the same hash, whose keys were seen to differ while the latch was free.
        let mut compared: Vec<Found<'gc, K, V>> = Vec::new();
        loop {
            let directory = match self.directory.get() {
                Some(directory) => directory,
                None => self.first_directory(cx)?,
            };
            let latched = directory.latch(cx, new.hash);
            let mut expected = compared.iter();
            let stranger = latched.table.find_map(new.hash, |entry| {
                entry.value.get()?;
                (!expected.any(|known| Gc::ptr_eq(known.0, entry))).then_some(())
            });
            if stranger.is_some() {
                compared = Self::colliding(latched.table, new.hash);
                drop(latched);
                let mut rivals = compared.iter();
                if let Some(rival) = rivals.find(|rival| is_same(&new.key, &rival.0.key, rival.1)) {
                    return Ok(Some(rival.0));
                }
            } else if directory.insert(cx, latched, new)? {
                return Ok(None);
            }
        }
    }

    #[cold]
    fn colliding(table: Table<'gc, Entry<K, V>>, hash: u64) -> Vec<Found<'gc, K, V>> {
        let mut all = Vec::new();
        table.find_map(hash, |entry| {
            all.extend(entry.value.get().map(|value| (entry, value)));
            None::<()>
        });
        all
    }

    #[cold]
    fn first_directory(&self, cx: &Mutator<'gc>) -> Result<Tables<'gc, K, V>, AllocError> {
        let new = cx.try_alloc(Directory::new(cx)?)?;
        let raced = self.directory.compare_exchange(cx, None, Some(new));
        Ok(raced.err().flatten().unwrap_or(new))
    }
}
