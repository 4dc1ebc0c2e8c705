//! The map that holds its values weakly.

use std::borrow::Borrow;
use std::fmt;
use std::hash::{BuildHasher, Hash, RandomState};

use super::{Purged, upkeep};
use crate::collections::hashed::{Found, Step, hash_of};
use crate::{Ephemeron, Gc, Mutator, Trace};

/// A concurrent map whose entries last only while something else keeps their values alive.
///
/// A key is held only while its value lives, so it may lead to that value. Where the value is its own
/// key, as an interned string is, a [`WeakSet`](crate::WeakSet) is smaller.
///
/// ```
/// use gc_core::{Gc, Heap, WeakValueMap};
///
/// let heap = Heap::new();
/// let modules = heap.enter(|cx| cx.root(cx.alloc(WeakValueMap::<String, u32>::new())));
/// heap.enter(|cx| {
///     let first = modules.get(cx).get_or_insert_with(cx, "math", || cx.alloc(1));
///     let again = modules.get(cx).get_or_insert_with(cx, "math", || cx.alloc(2));
///     assert!(Gc::ptr_eq(first, again));
/// });
/// heap.collect();
/// heap.enter(|cx| assert!(modules.get(cx).get(cx, "math").is_none()));
/// ```
#[derive(Trace)]
pub struct WeakValueMap<'gc, K, V: ?Sized, S = RandomState> {
    /// Each value anchors its key. Held strongly, dead entries' keys would count as live, and raise
    /// the heap goal cycle after cycle.
    map: Purged<'gc, (), Ephemeron<'gc, V, K>>,
    #[trace(skip)]
    hasher: S,
}

impl<K, V: ?Sized> WeakValueMap<'_, K, V> {
    /// An empty map.
    pub fn new() -> Self {
        Self::default()
    }
}

impl<K, V: ?Sized, S: Default> Default for WeakValueMap<'_, K, V, S> {
    fn default() -> Self {
        Self::with_hasher(S::default())
    }
}

impl<K, V: ?Sized, S> WeakValueMap<'_, K, V, S> {
    /// An empty map that hashes with `hasher`.
    pub fn with_hasher(hasher: S) -> Self {
        Self {
            map: Purged::new(),
            hasher,
        }
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: ?Sized + 'gc, S> WeakValueMap<'gc, K, V, S> {
    upkeep!();

    /// The live entries, as [`GcMap::iter`](crate::GcMap::iter) gives them.
    pub fn iter(&self, cx: &Mutator<'gc>) -> impl Iterator<Item = (&'gc K, Gc<'gc, V>)> {
        let live = self.map.raw.walk().filter_map(|(_, pair)| pair.upgrade(cx));
        live.map(|(value, key)| (Gc::as_ref(key), value))
    }
}

impl<'gc, K, V, S> WeakValueMap<'gc, K, V, S>
where
    K: Trace<'gc> + Hash + Eq + 'gc,
    V: ?Sized + 'gc,
    S: BuildHasher,
{
    /// The value for a key, unless it has died.
    #[inline]
    pub fn get<Q: Hash + Eq + ?Sized>(&self, cx: &Mutator<'gc>, key: &Q) -> Option<Gc<'gc, V>>
    where
        K: Borrow<Q>,
    {
        self.find(cx, key)?.1.key().upgrade(cx)
    }

    /// Sets a key's value, and returns the old one if it lives.
    pub fn insert(&self, cx: &Mutator<'gc>, key: K, value: Gc<'gc, V>) -> Option<Gc<'gc, V>> {
        let key = cx.alloc(key);
        let pair = Ephemeron::new(cx, value, key);
        self.upsert(cx, &key, |_| Step::Set(pair))
    }

    /// The key's live value, which is `value` if it had none.
    pub fn get_or_insert(&self, cx: &Mutator<'gc>, key: K, value: Gc<'gc, V>) -> Gc<'gc, V> {
        let key = cx.alloc(key);
        let found = self.upsert(cx, &key, |old| match old.and_then(|old| old.upgrade(cx)) {
            Some(_) => Step::Keep,
            None => Step::Set(Ephemeron::new(cx, value, key)),
        });
        found.unwrap_or(value)
    }

    /// The key's live value, made by `make` if it had none. Only then is the key copied. Racing
    /// threads may each run `make`, but all get the same value.
    #[inline]
    pub fn get_or_insert_with<Q: Hash + Eq + ToOwned<Owned = K> + ?Sized>(
        &self,
        cx: &Mutator<'gc>,
        key: &Q,
        make: impl FnOnce() -> Gc<'gc, V>,
    ) -> Gc<'gc, V>
    where
        K: Borrow<Q>,
    {
        self.get(cx, key)
            .unwrap_or_else(|| self.get_or_insert(cx, key.to_owned(), make()))
    }

    /// Removes a key, and returns its value if it lives.
    pub fn remove<Q: Hash + Eq + ?Sized>(&self, cx: &Mutator<'gc>, key: &Q) -> Option<Gc<'gc, V>>
    where
        K: Borrow<Q>,
    {
        let (entry, _) = self.find(cx, key)?;
        self.map
            .raw
            .remove_if(cx, entry, |_| true)?
            .key()
            .upgrade(cx)
    }

    #[inline(always)]
    fn find<Q: Hash + Eq + ?Sized>(
        &self,
        cx: &Mutator<'gc>,
        key: &Q,
    ) -> Option<Found<'gc, (), Ephemeron<'gc, V, K>>>
    where
        K: Borrow<Q>,
    {
        let hash = hash_of(&self.hasher, key);
        self.map.raw.find(hash, |(), pair| has_key(cx, pair, key))
    }

    /// Returns the old value if it lives.
    fn upsert(
        &self,
        cx: &Mutator<'gc>,
        key: &K,
        change: impl FnMut(Option<Ephemeron<'gc, V, K>>) -> Step<Ephemeron<'gc, V, K>>,
    ) -> Option<Gc<'gc, V>> {
        let hash = hash_of(&self.hasher, key);
        let is_same = |_: &(), _: &(), pair| has_key::<K, V, K>(cx, pair, key);
        self.map
            .upsert(cx, hash, (), is_same, change)?
            .key()
            .upgrade(cx)
    }
}

/// Only an entry with the same hash gets here, so a search revives no other.
#[inline(always)]
fn has_key<'gc, K: Borrow<Q>, V: ?Sized, Q: Eq + ?Sized>(
    cx: &Mutator<'gc>,
    pair: Ephemeron<'gc, V, K>,
    key: &Q,
) -> bool {
    (pair.upgrade(cx)).is_some_and(|(_, found)| K::borrow(&found) == key)
}

/// It shows the values' addresses, since reading an entry takes a `Mutator`.
impl<'gc, K: 'gc, V: ?Sized + 'gc, S> fmt::Debug for WeakValueMap<'gc, K, V, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values = self.map.raw.walk().map(|(_, pair)| pair.key());
        f.debug_set()
            .entries(values.filter(|value| !value.is_dead()))
            .finish()
    }
}
