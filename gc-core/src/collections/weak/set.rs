//! The table of weak values that are their own keys.

use std::borrow::Borrow;
use std::fmt;
use std::hash::{BuildHasher, Hash, RandomState};

use super::{Purged, upkeep};
use crate::api::{allocating, or_raise};
use crate::collections::constructors;
use crate::collections::hashed::{Found, hash_of};
use crate::collections::keyed::Step;
use crate::{AllocError, Gc, GcStr, Mutator, StrObject, Trace, Weak};

/// A concurrent set of objects, compared by value, that does not keep them alive. It interns: while
/// an object lives, everyone who asks for an equal one gets it.
///
/// ```
/// use gc_core::{Heap, StrObject, WeakSet};
///
/// Heap::new().enter(|cx| {
///     let strings = WeakSet::<StrObject>::new();
///     assert!(strings.intern(cx, "init").ptr_eq(strings.intern(cx, "init")));
/// });
/// ```
#[derive(Trace)]
pub struct WeakSet<'gc, T: ?Sized, S = RandomState> {
    map: Purged<'gc, (), Weak<'gc, T>>,
    #[trace(skip)]
    hasher: S,
}

constructors!([T: ?Sized] WeakSet<T>, Purged::new());

impl<'gc, T: ?Sized + 'gc, S> WeakSet<'gc, T, S> {
    upkeep!();

    /// The live members, as [`GcMap::iter`](crate::GcMap::iter) gives them.
    pub fn iter(&self, cx: &Mutator<'gc>) -> impl Iterator<Item = Gc<'gc, T>> {
        self.map.raw.walk().filter_map(|(_, weak)| weak.upgrade(cx))
    }
}

impl<'gc, T: Hash + Eq + ?Sized + 'gc, S: BuildHasher> WeakSet<'gc, T, S> {
    /// The live member that equals `value`.
    #[inline]
    pub fn get<Q: Hash + Eq + ?Sized>(&self, cx: &Mutator<'gc>, value: &Q) -> Option<Gc<'gc, T>>
    where
        T: Borrow<Q>,
    {
        self.member(cx, hash_of(&self.hasher, value), value)
    }

    allocating!(
        /// The live member that equals `value`, which is `value` itself if there was none.
        #[panicking(get_or_insert)]
        pub fn try_get_or_insert(
            &self,
            cx: &Mutator<'gc>,
            value: Gc<'gc, T>,
        ) -> Result<Gc<'gc, T>, AllocError> {
            let hash = hash_of(&self.hasher, &*value);
            (self.member::<T>(cx, hash, &value)).map_or_else(|| self.add(cx, hash, value), Ok)
        }
    );

    /// The live member that equals `value`, made by `make` if there was none. Racing threads may
    /// each run `make`, but all get the same object.
    ///
    /// # Panics
    ///
    /// If what `make` gives does not equal `value`.
    #[inline]
    #[track_caller]
    pub fn get_or_insert_with<Q: Hash + Eq + ?Sized>(
        &self,
        cx: &Mutator<'gc>,
        value: &Q,
        make: impl FnOnce() -> Gc<'gc, T>,
    ) -> Gc<'gc, T>
    where
        T: Borrow<Q>,
    {
        or_raise(self.try_get_or_insert_with(cx, value, || Ok(make())))
    }

    /// As [`get_or_insert_with`](Self::get_or_insert_with), but does not panic when memory runs out.
    ///
    /// # Errors
    ///
    /// Any from `make`, or as for [`Mutator::try_alloc`].
    #[inline]
    #[track_caller]
    pub fn try_get_or_insert_with<Q: Hash + Eq + ?Sized>(
        &self,
        cx: &Mutator<'gc>,
        value: &Q,
        make: impl FnOnce() -> Result<Gc<'gc, T>, AllocError>,
    ) -> Result<Gc<'gc, T>, AllocError>
    where
        T: Borrow<Q>,
    {
        let hash = hash_of(&self.hasher, value);
        if let Some(member) = self.member(cx, hash, value) {
            return Ok(member);
        }
        let made = make()?;
        assert!(
            T::borrow(&made) == value,
            "`WeakSet::get_or_insert_with` made an object that differs from the one asked for"
        );
        self.add(cx, hash, made)
    }

    /// Removes the live member that equals `value`, and returns it.
    pub fn remove<Q: Hash + Eq + ?Sized>(&self, cx: &Mutator<'gc>, value: &Q) -> Option<Gc<'gc, T>>
    where
        T: Borrow<Q>,
    {
        let (entry, _) = self.find(cx, hash_of(&self.hasher, value), value)?;
        self.map.raw.remove_if(cx, entry, |_| true)?.upgrade(cx)
    }

    #[inline(always)]
    fn find<Q: Eq + ?Sized>(
        &self,
        cx: &Mutator<'gc>,
        hash: u64,
        value: &Q,
    ) -> Option<Found<'gc, (), Weak<'gc, T>>>
    where
        T: Borrow<Q>,
    {
        self.map.raw.find(hash, |(), weak| equals(cx, weak, value))
    }

    #[inline(always)]
    fn member<Q: Eq + ?Sized>(&self, cx: &Mutator<'gc>, hash: u64, value: &Q) -> Option<Gc<'gc, T>>
    where
        T: Borrow<Q>,
    {
        self.find(cx, hash, value)?.1.upgrade(cx)
    }

    /// Adds what was just seen to be missing, and returns it, or the equal member that came first.
    fn add(
        &self,
        cx: &Mutator<'gc>,
        hash: u64,
        value: Gc<'gc, T>,
    ) -> Result<Gc<'gc, T>, AllocError> {
        let is_same = |_: &(), _: &(), weak| equals::<T, T>(cx, weak, &value);
        let weak = cx.try_downgrade(value)?;
        let rival = (self.map.raw).add(cx, hash, (), weak, is_same, |_| Step::Keep)?;
        self.map.note_addition(cx);
        Ok(rival.and_then(|weak| weak.upgrade(cx)).unwrap_or(value))
    }
}

impl<'gc, S: BuildHasher> WeakSet<'gc, StrObject, S> {
    allocating!(
        /// The live string with this text, which is a new copy if there was none.
        #[panicking(intern)]
        #[inline]
        pub fn try_intern(&self, cx: &Mutator<'gc>, text: &str) -> Result<GcStr<'gc>, AllocError> {
            let hash = hash_of(&self.hasher, text);
            let member = match self.member(cx, hash, text) {
                Some(member) => member,
                None => self.add(cx, hash, cx.try_alloc_thin_str(text)?.object())?,
            };
            Ok(GcStr::from_object(member))
        }
    );
}

/// Only a member with the same hash gets here, so a search revives no other.
#[inline(always)]
fn equals<'gc, T: Borrow<Q> + ?Sized, Q: Eq + ?Sized>(
    cx: &Mutator<'gc>,
    member: Weak<'gc, T>,
    value: &Q,
) -> bool {
    (member.upgrade(cx)).is_some_and(|member| T::borrow(&member) == value)
}

/// It shows addresses, since reading a member takes a `Mutator`.
impl<'gc, T: ?Sized + 'gc, S> fmt::Debug for WeakSet<'gc, T, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let members = self.map.raw.walk().map(|(_, weak)| weak);
        let live = members.filter(|weak| !weak.is_dead());
        f.debug_set().entries(live).finish()
    }
}
