//! The hash map, and its operations on one key.

mod iter;

pub use iter::{MapCursor, MapIter};

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash, RandomState};

use super::hashed::{Found, RawMap, hash_of};
use super::keyed::{Step, keyed_methods};
use super::{CellValue, constructors};
use crate::api::allocating;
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
    keyed_methods!(Hash + Eq);

    /// The stored key and its value.
    #[inline]
    pub fn get_key_value<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<(&'gc K, V)>
    where
        K: Borrow<Q>,
    {
        self.find(key).map(key_and_value)
    }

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
