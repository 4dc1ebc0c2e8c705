//! The map in the order of insertion.

mod iter;
mod lookup;
mod store;
mod table;

pub use iter::IndexMapIter;

use std::borrow::Borrow;
use std::error::Error;
use std::fmt;
use std::hash::{BuildHasher, Hash, RandomState};

use super::entry::Entry;
use super::methods::map_methods;
use crate::api::allocating;
use crate::collections::keyed::Step;
use crate::collections::{CellValue, constructors};
use crate::{AllocError, CellAlign, Mutator, Trace};
use store::{Place, Store};
use table::{Table, mix};

/// A hash map in the order of insertion, that many threads can use at once. It is a field, as a
/// `HashMap` is, and an empty one allocates nothing; share it as a `Gc<GcIndexMap<K, V>>`.
///
/// Every operation on one key is atomic, and readers do not wait for writers. A `Hash`, an `Eq` or a
/// closure may panic or use the map: none runs while a lock is held. It grows by copying its table,
/// as a `HashMap` does, so a very large map that needs no order is better as a [`GcMap`](crate::GcMap).
///
/// A key whose value is replaced keeps its place.
///
/// The default hasher is std's, which resists chosen keys.
///
/// ```
/// use gc_core::{GcIndexMap, Heap};
///
/// Heap::new().enter(|cx| {
///     let table: GcIndexMap<&str, u32> = GcIndexMap::from_iter_in(cx, [("z", 1), ("y", 2)]);
///     table.insert(cx, "z", 3);
///     assert_eq!(table.first(), Some((&"z", 3)));
///     table.remove(cx, "z");
///     assert_eq!(table.next_after("z"), Ok(Some((&"y", 2))));
/// });
/// ```
#[derive(Trace)]
pub struct GcIndexMap<'gc, K, V: CellAlign + Copy, S = RandomState> {
    map: Store<'gc, K, V>,
    #[trace(skip)]
    hasher: S,
}

/// The error of [`GcIndexMap::next_after`], for a key that has no place in the map's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownKey;

impl fmt::Display for UnknownKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the key was never in the map, or another was added since it was removed")
    }
}

impl Error for UnknownKey {}

constructors!([K, V: CellAlign + Copy] GcIndexMap<K, V>, Store::new());

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>, S> GcIndexMap<'gc, K, V, S> {
    /// The map's hasher.
    pub fn hasher(&self) -> &S {
        &self.hasher
    }

    /// The number of entries. It may lag behind an insertion or a removal that is under way.
    #[inline]
    pub fn len(&self) -> usize {
        self.map.table().map_or(0, Table::len)
    }

    /// Whether there are no entries.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The oldest key and its value.
    #[inline]
    pub fn first(&self) -> Option<(&'gc K, V)> {
        self.map.next(|_| Ok(0)).ok().flatten()
    }

    /// The keys and their values, oldest first. The map may be changed meanwhile.
    #[inline]
    pub fn iter(&self) -> IndexMapIter<'gc, K, V> {
        IndexMapIter::new(self.map.table())
    }

    /// The keys, in order.
    pub fn keys(&self) -> impl Iterator<Item = &'gc K> {
        self.iter().map(|(key, _)| key)
    }

    /// The values, in order.
    pub fn values(&self) -> impl Iterator<Item = V> {
        self.iter().map(|(_, value)| value)
    }

    /// Removes entries as it yields them, oldest first. Those that it is not asked for stay.
    pub fn drain(&self, cx: &Mutator<'gc>) -> impl Iterator<Item = (&'gc K, V)> {
        let mut entries = self.iter();
        std::iter::from_fn(move || entries.next_place())
            .filter_map(move |(_, mut place)| self.map.change(cx, &mut place, |_| Step::Remove))
    }

    /// Removes every entry in one step, which takes no longer for more of them.
    pub fn clear(&self, cx: &Mutator<'gc>) {
        self.map.clear(cx);
    }
}

impl<'gc, K, V, S> GcIndexMap<'gc, K, V, S>
where
    K: Trace<'gc> + Hash + Eq + 'gc,
    V: CellValue<'gc>,
    S: BuildHasher,
{
    /// The stored key and its value.
    #[inline]
    pub fn get_key_value<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<(&'gc K, V)>
    where
        K: Borrow<Q>,
    {
        let table = self.map.table()?;
        if table.is_small() {
            return table.scan(|other| key == other.borrow());
        }
        table.find_map(self.hash(key), |_, entry| {
            Entry::read(entry?).filter(|&(other, _)| key == other.borrow())
        })
    }

    /// The entry after a key's, or `None` at the end. With [`first`](Self::first), it is Lua's `next`.
    ///
    /// Values may be changed and any keys removed between steps, this one included: a removed key
    /// keeps its place until a new one is added. In a map that was emptied, every key is at the end.
    ///
    /// # Errors
    ///
    /// If the key is not in the map, and has no place left there.
    #[inline]
    pub fn next_after<Q: Hash + Eq + ?Sized>(
        &self,
        key: &Q,
    ) -> Result<Option<(&'gc K, V)>, UnknownKey>
    where
        K: Borrow<Q>,
    {
        if self.map.is_new() {
            return Err(UnknownKey);
        }
        let hash = self.hash(key);
        self.map.next(|table| {
            let mut keyless = None;
            let slot = table.find_map(hash, |slot, entry| {
                keyless = keyless.or(entry.is_none().then_some(slot));
                (key == entry?.key.borrow()).then_some(slot)
            });
            Ok(slot.or(keyless).ok_or(UnknownKey)? + 1)
        })
    }

    map_methods!(Hash + Eq);

    #[inline(always)]
    fn hash<Q: Hash + ?Sized>(&self, key: &Q) -> u64 {
        mix(self.hasher.hash_one(key))
    }

    #[inline(always)]
    fn locate<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Place<'gc, K, V>
    where
        K: Borrow<Q>,
    {
        (self.map).locate(self.hash(key), |other| key == other.borrow())
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>, S> IntoIterator for &GcIndexMap<'gc, K, V, S> {
    type Item = (&'gc K, V);
    type IntoIter = IndexMapIter<'gc, K, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'gc, K, V, S> fmt::Debug for GcIndexMap<'gc, K, V, S>
where
    K: Trace<'gc> + fmt::Debug + 'gc,
    V: CellValue<'gc> + fmt::Debug,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().fmt(f)
    }
}

/// Maps with the same entries are equal, in whatever order.
impl<'gc, K, V, S: BuildHasher> PartialEq for GcIndexMap<'gc, K, V, S>
where
    K: Trace<'gc> + Hash + Eq + 'gc,
    V: CellValue<'gc> + PartialEq,
{
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && (self.iter()).all(|(key, value)| other.get(key) == Some(value))
    }
}

impl<'gc, K, V, S: BuildHasher> Eq for GcIndexMap<'gc, K, V, S>
where
    K: Trace<'gc> + Hash + Eq + 'gc,
    V: CellValue<'gc> + Eq,
{
}
