//! The map that holds its values weakly.

use std::borrow::Borrow;
use std::fmt;
use std::hash::{BuildHasher, Hash, RandomState};

use super::{Purged, TryStep, upkeep};
use crate::api::{allocating, or_raise};
use crate::collections::constructors;
use crate::collections::hashed::hash_of;
use crate::collections::keyed::Step;
use crate::{AllocError, Gc, Mutator, Trace, Weak};

/// A concurrent map whose entries last only while something else keeps their values alive.
///
/// Keys are held strongly, so a key must not lead to its value. Where the value is its own key, as
/// an interned string is, use a [`WeakSet`](crate::WeakSet).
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
    map: Purged<'gc, K, Weak<'gc, V>, true>,
    #[trace(skip)]
    hasher: S,
}

constructors!([K, V: ?Sized] WeakValueMap<K, V>, Purged::new());

impl<'gc, K: Trace<'gc> + 'gc, V: ?Sized + 'gc, S> WeakValueMap<'gc, K, V, S> {
    upkeep!();

    /// The live entries, as [`GcMap::iter`](crate::GcMap::iter) gives them.
    pub fn iter(&self, cx: &Mutator<'gc>) -> impl Iterator<Item = (&'gc K, Gc<'gc, V>)> {
        let entries = self.map.raw.walk();
        entries.filter_map(|(entry, weak)| Some((&Gc::as_ref(entry).key, weak.upgrade(cx)?)))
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
        self.map.raw.find_key(&self.hasher, key)?.1.upgrade(cx)
    }

    allocating!(
        /// Sets a key's value, and returns the old one if it lives.
        #[panicking(insert)]
        pub fn try_insert(
            &self,
            cx: &Mutator<'gc>,
            key: K,
            value: Gc<'gc, V>,
        ) -> Result<Option<Gc<'gc, V>>, AllocError> {
            let weak = cx.downgrade_beside(value, cx.weigh(&key))?;
            self.upsert(cx, key, |_| Ok(Step::Set(weak)))
        }
    );

    allocating!(
        /// The key's live value, which is `value` if it had none.
        #[panicking(get_or_insert)]
        pub fn try_get_or_insert(
            &self,
            cx: &Mutator<'gc>,
            key: K,
            value: Gc<'gc, V>,
        ) -> Result<Gc<'gc, V>, AllocError> {
            let key_bytes = cx.weigh(&key);
            let found = self.upsert(cx, key, |old| match old.and_then(|old| old.upgrade(cx)) {
                Some(_) => Ok(Step::Keep),
                None => cx.downgrade_beside(value, key_bytes).map(Step::Set),
            })?;
            Ok(found.unwrap_or(value))
        }
    );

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
        or_raise(self.try_get_or_insert_with(cx, key, || Ok(make())))
    }

    /// As [`get_or_insert_with`](Self::get_or_insert_with), but does not panic when memory runs out.
    ///
    /// # Errors
    ///
    /// Any from `make`, or as for [`Mutator::try_alloc`].
    #[inline]
    pub fn try_get_or_insert_with<Q: Hash + Eq + ToOwned<Owned = K> + ?Sized>(
        &self,
        cx: &Mutator<'gc>,
        key: &Q,
        make: impl FnOnce() -> Result<Gc<'gc, V>, AllocError>,
    ) -> Result<Gc<'gc, V>, AllocError>
    where
        K: Borrow<Q>,
    {
        match self.get(cx, key) {
            Some(value) => Ok(value),
            None => self.try_get_or_insert(cx, key.to_owned(), make()?),
        }
    }

    /// Removes a key, and returns its value if it lives.
    pub fn remove<Q: Hash + Eq + ?Sized>(&self, cx: &Mutator<'gc>, key: &Q) -> Option<Gc<'gc, V>>
    where
        K: Borrow<Q>,
    {
        let (entry, _) = self.map.raw.find_key(&self.hasher, key)?;
        self.map.raw.remove_if(cx, entry, |_| true)?.upgrade(cx)
    }

    /// Returns the old value if it lives.
    fn upsert(
        &self,
        cx: &Mutator<'gc>,
        key: K,
        change: impl FnMut(Option<Weak<'gc, V>>) -> TryStep<Weak<'gc, V>>,
    ) -> Result<Option<Gc<'gc, V>>, AllocError> {
        let hash = hash_of(&self.hasher, &key);
        let old = (self.map).upsert(cx, hash, key, |key, other, _| key == other, change)?;
        Ok(old.and_then(|old| old.upgrade(cx)))
    }
}

/// It shows addresses, since reading a value takes a `Mutator`.
impl<'gc, K, V, S> fmt::Debug for WeakValueMap<'gc, K, V, S>
where
    K: Trace<'gc> + fmt::Debug + 'gc,
    V: ?Sized + 'gc,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let live = self.map.raw.walk().filter(|(_, weak)| !weak.is_dead());
        let entries = live.map(|(entry, weak)| (&Gc::as_ref(entry).key, weak));
        f.debug_map().entries(entries).finish()
    }
}
