//! The hash map, and its operations on one key.

mod iter;

pub use iter::{MapCursor, MapIter};

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash, RandomState};

use super::hashed::{Found, RawMap, Step, hash_of};
use super::{CellValue, constructors};
use crate::api::{allocating, or_raise};
use crate::{AllocError, CellAlign, Gc, Mutator, Trace};

/// A hash map that many threads can use at once. It is a field, as a `HashMap` is, and an empty one
/// allocates nothing; share it as a `Gc<GcMap<K, V>>`.
///
/// Every operation on one key is atomic, and readers do not wait for writers. It grows by splitting
/// one small table at a time, so no insertion and no step of marking takes longer as it grows. A
/// `Hash`, an `Eq` or a closure may panic or use the map: none runs while a lock is held.
///
/// The default hasher is std's, which resists chosen keys.
///
/// ```
/// use gc_core::{GcMap, Heap};
///
/// Heap::new().enter(|cx| {
///     let counts = cx.alloc(GcMap::new());
///     for word in ["to", "be", "or", "not", "to", "be"] {
///         counts.update(cx, cx.alloc_thin_str(word), |count| Some(count.unwrap_or(0) + 1));
///     }
///     assert_eq!((counts.get("be"), counts.len()), (Some(2), 4));
/// });
/// ```
#[derive(Trace)]
pub struct GcMap<'gc, K, V: CellAlign + Copy, S = RandomState> {
    map: RawMap<'gc, K, V>,
    #[trace(skip)]
    hasher: S,
}

constructors!([K, V: CellAlign + Copy] GcMap<K, V>, RawMap::new());

impl<K, V: CellAlign + Copy, S> GcMap<'_, K, V, S> {
    /// The map's hasher.
    pub fn hasher(&self) -> &S {
        &self.hasher
    }
}

impl<'gc, K: Trace<'gc> + 'gc, V: CellValue<'gc>, S> GcMap<'gc, K, V, S> {
    /// The number of entries. It may lag behind insertions and removals that are under way.
    #[inline]
    pub fn len(&self) -> usize {
        self.map.len()
    }

    /// Whether there are no entries.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Removes every entry in one step, which takes no longer for more of them.
    pub fn clear(&self, cx: &Mutator<'gc>) {
        self.map.clear(cx);
    }
}

impl<'gc, K: Trace<'gc> + Hash + Eq + 'gc, V: CellValue<'gc>, S: BuildHasher> GcMap<'gc, K, V, S> {
    /// The value for a key.
    #[inline]
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.find(key).map(|(_, value)| value)
    }

    /// The stored key and its value.
    #[inline]
    pub fn get_key_value<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<(&'gc K, V)>
    where
        K: Borrow<Q>,
    {
        self.find(key).map(key_and_value)
    }

    /// Whether there is an entry for a key.
    #[inline]
    pub fn contains_key<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.find(key).is_some()
    }

    allocating!(
        /// Sets a key's value, and returns the old one. A key that is present is kept.
        #[panicking(insert)]
        #[inline]
        pub fn try_insert(
            &self,
            cx: &Mutator<'gc>,
            key: K,
            value: V,
        ) -> Result<Option<V>, AllocError> {
            self.upsert(cx, key, |_| Step::Set(value))
        }
    );

    allocating!(
        /// The key's value, which is `value` if it had none.
        #[panicking(get_or_insert)]
        #[inline]
        pub fn try_get_or_insert(
            &self,
            cx: &Mutator<'gc>,
            key: K,
            value: V,
        ) -> Result<V, AllocError> {
            self.try_get_or_insert_with(cx, key, || Ok(value))
        }
    );

    /// The key's value, made by `make` if it had none. Racing threads may each run `make`, but all
    /// get the same value.
    #[inline]
    pub fn get_or_insert_with(&self, cx: &Mutator<'gc>, key: K, make: impl FnOnce() -> V) -> V {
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
        key: K,
        make: impl FnOnce() -> Result<V, AllocError>,
    ) -> Result<V, AllocError> {
        let (mut make, mut made) = (Some(make), None);
        let found = self.upsert(cx, key, |old| match old {
            Some(_) => Step::Keep,
            None => {
                made = make.take().map(|make| make());
                made.and_then(Result::ok).into()
            }
        })?;
        let value = found.map(Ok).or(made);
        value.expect("a value was found or made")
    }

    allocating!(
        /// Replaces a key's value with what `change` makes of it, atomically, and returns the old one.
        /// `None` stands for no entry, going in or coming out. `change` runs again if the value was
        /// changed meanwhile, so it must not change that value itself.
        #[panicking(update)]
        #[inline]
        pub fn try_update(
            &self,
            cx: &Mutator<'gc>,
            key: K,
            change: impl FnMut(Option<V>) -> Option<V>,
        ) -> Result<Option<V>, AllocError> {
            let mut change = change;
            self.upsert(cx, key, |old| change(old).into())
        }
    );

    /// As [`update`](Self::update), but by a borrowed key, and only if it is present.
    #[inline]
    pub fn modify<Q: Hash + Eq + ?Sized>(
        &self,
        cx: &Mutator<'gc>,
        key: &Q,
        mut change: impl FnMut(V) -> V,
    ) -> Option<V>
    where
        K: Borrow<Q>,
    {
        let (entry, _) = self.find(key)?;
        self.map.modify(cx, entry, |old| Step::Set(change(old)))
    }

    /// Removes a key, and returns its value.
    #[inline]
    pub fn remove<Q: Hash + Eq + ?Sized>(&self, cx: &Mutator<'gc>, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.remove_entry(cx, key).map(|(_, value)| value)
    }

    /// Removes a key, and returns the stored key and its value.
    #[inline]
    pub fn remove_entry<Q: Hash + Eq + ?Sized>(
        &self,
        cx: &Mutator<'gc>,
        key: &Q,
    ) -> Option<(&'gc K, V)>
    where
        K: Borrow<Q>,
    {
        let (entry, _) = self.find(key)?;
        let value = self.map.modify(cx, entry, |_| Step::Remove)?;
        Some(key_and_value((entry, value)))
    }

    /// Removes a key if `condition` accepts its value, atomically, and returns what it removed.
    pub fn remove_if<Q: Hash + Eq + ?Sized>(
        &self,
        cx: &Mutator<'gc>,
        key: &Q,
        condition: impl FnMut(V) -> bool,
    ) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.map.remove_if(cx, self.find(key)?.0, condition)
    }

    #[inline(always)]
    fn find<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<Found<'gc, K, V>>
    where
        K: Borrow<Q>,
    {
        self.map.find_key(&self.hasher, key)
    }

    #[inline(always)]
    fn upsert(
        &self,
        cx: &Mutator<'gc>,
        key: K,
        change: impl FnMut(Option<V>) -> Step<V>,
    ) -> Result<Option<V>, AllocError> {
        let hash = hash_of(&self.hasher, &key);
        (self.map).upsert(cx, hash, key, |key, other, _| key == other, change)
    }
}

#[inline(always)]
fn key_and_value<'gc, K: 'gc, V: CellValue<'gc>>((entry, value): Found<'gc, K, V>) -> (&'gc K, V) {
    (&Gc::as_ref(entry).key, value)
}
