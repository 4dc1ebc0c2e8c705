//! The map that holds its keys weakly, and its values only through them.

use std::fmt;

use super::{Purged, TryStep, upkeep};
use crate::api::{allocating, or_raise};
use crate::collections::hashed::{Found, spread};
use crate::collections::keyed::Step;
use crate::{AllocError, Ephemeron, Gc, Mutator, Trace};

/// A concurrent map from objects, compared by address, to values that it keeps only while their
/// keys live for other reasons. A value may point to its own key, or to another's.
///
/// ```
/// use gc_core::{Gc, Heap, WeakKeyMap};
///
/// let heap = Heap::new();
/// let notes = heap.enter(|cx| {
///     let (notes, key) = (WeakKeyMap::<u32, Gc<u32>>::new(), cx.alloc(7));
///     notes.insert(cx, key, cx.alloc(key));
///     assert!(notes.contains_key(key));
///     cx.root(cx.alloc(notes))
/// });
/// heap.collect();
/// heap.enter(|cx| assert_eq!(notes.get(cx).iter(cx).count(), 0));
/// ```
#[derive(Trace)]
pub struct WeakKeyMap<'gc, K: ?Sized, V: ?Sized> {
    map: Purged<'gc, (), Ephemeron<'gc, K, V>>,
}

impl<K: ?Sized, V: ?Sized> WeakKeyMap<'_, K, V> {
    /// An empty map.
    pub fn new() -> Self {
        Self { map: Purged::new() }
    }
}

impl<K: ?Sized, V: ?Sized> Default for WeakKeyMap<'_, K, V> {
    fn default() -> Self {
        Self::new()
    }
}

/// Addresses are the allocator's choice, so they need no keyed hash.
#[inline(always)]
fn hash<K: ?Sized>(key: Gc<'_, K>) -> u64 {
    spread(spread(Gc::addr(key) as u64))
}

#[inline(always)]
fn value_of<'gc, K: ?Sized, V: ?Sized>(
    cx: &Mutator<'gc>,
    pair: Option<Ephemeron<'gc, K, V>>,
) -> Option<Gc<'gc, V>> {
    pair?.upgrade(cx).map(|(_, value)| value)
}

impl<'gc, K: ?Sized + 'gc, V: ?Sized + 'gc> WeakKeyMap<'gc, K, V> {
    upkeep!();

    /// The value for a key.
    #[inline]
    pub fn get(&self, cx: &Mutator<'gc>, key: Gc<'gc, K>) -> Option<Gc<'gc, V>> {
        value_of(cx, self.find(key).map(|(_, pair)| pair))
    }

    /// Whether there is an entry for a key.
    #[inline]
    pub fn contains_key(&self, key: Gc<'gc, K>) -> bool {
        self.find(key).is_some()
    }

    allocating!(
        /// Sets a key's value, and returns the old one.
        #[panicking(insert)]
        pub fn try_insert(
            &self,
            cx: &Mutator<'gc>,
            key: Gc<'gc, K>,
            value: Gc<'gc, V>,
        ) -> Result<Option<Gc<'gc, V>>, AllocError> {
            let pair = Ephemeron::try_new(cx, key, value)?;
            self.upsert(cx, key, |_| Ok(Step::Set(pair)))
        }
    );

    /// The key's value, made by `make` if it had none. Racing threads may each run `make`, but all
    /// get the same value.
    #[inline]
    pub fn get_or_insert_with(
        &self,
        cx: &Mutator<'gc>,
        key: Gc<'gc, K>,
        make: impl FnOnce() -> Gc<'gc, V>,
    ) -> Gc<'gc, V> {
        or_raise(self.try_get_or_insert_with(cx, key, || Ok(make())))
    }

    /// As [`get_or_insert_with`](Self::get_or_insert_with), but does not panic when memory runs out.
    ///
    /// # Errors
    ///
    /// Any from `make`, or as for [`Mutator::try_alloc`].
    #[inline]
    pub fn try_get_or_insert_with(
        &self,
        cx: &Mutator<'gc>,
        key: Gc<'gc, K>,
        make: impl FnOnce() -> Result<Gc<'gc, V>, AllocError>,
    ) -> Result<Gc<'gc, V>, AllocError> {
        if let Some(value) = self.get(cx, key) {
            return Ok(value);
        }
        let value = make()?;
        let found = self.upsert(cx, key, |old| match old {
            Some(_) => Ok(Step::Keep),
            None => Ephemeron::try_new(cx, key, value).map(Step::Set),
        })?;
        Ok(found.unwrap_or(value))
    }

    /// Removes a key, and returns its value.
    pub fn remove(&self, cx: &Mutator<'gc>, key: Gc<'gc, K>) -> Option<Gc<'gc, V>> {
        let (entry, _) = self.find(key)?;
        value_of(cx, self.map.raw.remove_if(cx, entry, |_| true))
    }

    /// The live entries, as [`GcMap::iter`](crate::GcMap::iter) gives them.
    pub fn iter(&self, cx: &Mutator<'gc>) -> impl Iterator<Item = (Gc<'gc, K>, Gc<'gc, V>)> {
        self.map.raw.walk().filter_map(|(_, pair)| pair.upgrade(cx))
    }

    #[inline(always)]
    fn find(&self, key: Gc<'gc, K>) -> Option<Found<'gc, (), Ephemeron<'gc, K, V>>> {
        self.map.raw.find(hash(key), |(), pair| pair.key().is(key))
    }

    fn upsert(
        &self,
        cx: &Mutator<'gc>,
        key: Gc<'gc, K>,
        change: impl FnMut(Option<Ephemeron<'gc, K, V>>) -> TryStep<Ephemeron<'gc, K, V>>,
    ) -> Result<Option<Gc<'gc, V>>, AllocError> {
        let is_same = |_: &(), _: &(), pair: Ephemeron<'gc, K, V>| pair.key().is(key);
        let old = self.map.upsert(cx, hash(key), (), is_same, change)?;
        Ok(value_of(cx, old))
    }
}

/// It shows the keys' addresses, since reading an entry takes a `Mutator`.
impl<'gc, K: ?Sized + 'gc, V: ?Sized + 'gc> fmt::Debug for WeakKeyMap<'gc, K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys = self.map.raw.walk().map(|(_, pair)| pair.key());
        let live = keys.filter(|key| !key.is_dead());
        f.debug_set().entries(live).finish()
    }
}
