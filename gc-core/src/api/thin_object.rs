//! What one-word slices and strings point to, so that they can go wherever a `Gc` does.

use std::borrow::Borrow;
use std::fmt::Debug;
use std::hash::Hash;
use std::ops::Deref;
use std::ptr;

use super::thin::Utf8;
use super::{Gc, GcSlice, GcStr, debug_as};
use crate::trace::{SliceHead, forward};
use crate::{Rebrand, Rootable, Trace, Tracer};

/// The object behind a [`GcSlice`]. A `Gc` to it suits weak pointers, weak maps and roots, and turns
/// back into the slice with no check.
///
/// ```
/// # use gc_core::GcSlice;
/// # gc_core::Heap::new().enter(|cx| {
/// let row = cx.alloc_with_header(cx.alloc_str("primes"), [2, 3, 5]);
/// let weak = cx.downgrade(row.object());
/// assert!(weak.upgrade(cx).map(GcSlice::from_object).unwrap().ptr_eq(row));
/// # });
/// ```
#[repr(transparent)]
pub struct SliceObject<T, H = ()>(SliceHead<H, T>);

// SAFETY: only the brand changes.
unsafe impl<T: Rootable, H: Rootable> Rebrand for SliceObject<T, H> {
    type At<'a> = SliceObject<T::Of<'a>, H::Of<'a>>;
}

// SAFETY: it reports the header and every item.
unsafe impl<'gc, T: Trace<'gc>, H: Trace<'gc>> Trace<'gc> for SliceObject<T, H> {
    fn trace(&self, tracer: &mut Tracer) {
        // SAFETY: it is the head of a slice, which lives for as long as it is borrowed.
        let whole = GcSlice::from_object(unsafe { Gc::from_raw(self) });
        whole.header().trace(tracer);
        whole.as_slice().trace(tracer);
    }
}

debug_as!([T, H] SliceObject<T, H>, "SliceObject({:p})", ptr::from_ref);

/// The object behind a [`GcStr`], as [`SliceObject`] is for a slice. It dereferences to the text,
/// and is compared and hashed as that is. A [`WeakSet`](crate::WeakSet) of them interns strings.
#[repr(transparent)]
pub struct StrObject(SliceHead<Utf8, u8>);

// SAFETY: it holds no pointer.
unsafe impl Trace<'_> for StrObject {
    fn trace(&self, _: &mut Tracer) {}
}

// SAFETY: it has no brand.
unsafe impl Rebrand for StrObject {
    type At<'a> = Self;
}

/// A reference to a head does not reach the items after it, but the heap's exposed provenance does.
///
/// # Safety
///
/// A `U` that is `Sync` is at the same address.
#[inline(always)]
pub(super) unsafe fn recast<'gc, T, U>(gc: Gc<'gc, T>) -> Gc<'gc, U> {
    // SAFETY: the caller's promise.
    unsafe { Gc::from_raw(ptr::with_exposed_provenance(Gc::addr(gc))) }
}

impl<'gc, T, H> GcSlice<'gc, T, H> {
    /// A one-word `Gc` to the whole object.
    #[inline]
    pub fn object(self) -> Gc<'gc, SliceObject<T, H>> {
        // SAFETY: the object is its head under another name.
        unsafe { recast(self.0) }
    }

    /// The inverse of [`object`](Self::object).
    #[inline]
    pub fn from_object(object: Gc<'gc, SliceObject<T, H>>) -> Self {
        // SAFETY: a `SliceObject` cannot be built or moved, so this one came from `object`.
        Self(unsafe { recast(object) })
    }
}

impl<'gc> GcStr<'gc> {
    /// A one-word `Gc` to the whole object.
    #[inline]
    pub fn object(self) -> Gc<'gc, StrObject> {
        // SAFETY: the object is its head under another name.
        unsafe { recast(self.0.0) }
    }

    /// The inverse of [`object`](Self::object).
    #[inline]
    pub fn from_object(object: Gc<'gc, StrObject>) -> Self {
        // SAFETY: a `StrObject` cannot be built or moved, so this one came from `object`.
        Self(GcSlice(unsafe { recast(object) }))
    }
}

impl Deref for StrObject {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        // SAFETY: it is the head of a string, which lives for as long as it is borrowed.
        GcStr::from_object(unsafe { Gc::from_raw(self) }).as_str()
    }
}

forward!([] StrObject, Deref::deref => PartialEq, Eq, Hash, Debug, Borrow<str>);
