//! The pointer.

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

use super::Brand;
use crate::memory::assert_live;
use crate::trace::{Address, Walk, trace_by_walking};
use crate::{CellAlign, Rebrand, Rootable, Trace, Tracer};

/// A pointer to a value in the heap, good until its scope ends. Objects never move.
///
/// [`project!`](crate::project) points it at a field or an element, which keeps the whole object alive.
/// Its functions are associated, as `Rc`'s are, so that they do not hide the value's methods.
#[repr(transparent)]
pub struct Gc<'gc, T: ?Sized> {
    pub(super) pointer: NonNull<T>,
    brand: Brand<'gc>,
}

// SAFETY: it gives only shared access, and every way of making one requires `T: Sync`.
unsafe impl<T: ?Sized> Send for Gc<'_, T> {}
// SAFETY: as above.
unsafe impl<T: ?Sized> Sync for Gc<'_, T> {}

impl<'gc, T: ?Sized> Gc<'gc, T> {
    /// # Safety
    ///
    /// `pointer` is to a `Sync` value within an object of this brand's heap that the scope may use.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(pointer: *const T) -> Self {
        // SAFETY: objects are not at address zero.
        let pointer = unsafe { NonNull::new_unchecked(pointer.cast_mut()) };
        Self {
            pointer,
            brand: PhantomData,
        }
    }

    /// The value, for as long as the scope lasts.
    #[inline(always)]
    #[allow(
        clippy::should_implement_trait,
        reason = "`AsRef` cannot give this lifetime"
    )]
    pub fn as_ref(this: Self) -> &'gc T {
        assert_live::<T>(Self::address(this));
        // SAFETY: whatever a scope can reach is not swept until it ends, and `'gc` cannot outlast it.
        unsafe { this.pointer.as_ref() }
    }

    /// A raw pointer, which stays good for as long as the object is reachable.
    #[inline]
    pub fn as_ptr(this: Self) -> *const T {
        assert_live::<T>(Self::address(this));
        this.pointer.as_ptr()
    }

    /// The value's address.
    #[inline(always)]
    pub fn addr(this: Self) -> usize {
        this.pointer.addr().get()
    }

    #[inline(always)]
    pub(super) fn address(this: Self) -> Address {
        Address::of(this.pointer.as_ptr())
    }

    /// Whether both point to the same address.
    #[inline]
    pub fn ptr_eq<U: ?Sized>(this: Self, other: Gc<'gc, U>) -> bool {
        Self::addr(this) == Gc::addr(other)
    }
}

impl<T: ?Sized> Clone for Gc<'_, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Gc<'_, T> {}

impl<T: ?Sized> Deref for Gc<'_, T> {
    type Target = T;

    #[inline(always)]
    #[cfg_attr(feature = "verify", track_caller)]
    fn deref(&self) -> &T {
        assert_live::<T>(Self::address(*self));
        // SAFETY: as in `as_ref`.
        unsafe { self.pointer.as_ref() }
    }
}

// SAFETY: the span knows how to trace the whole object, whatever part `T` is.
unsafe impl<'gc, T: ?Sized> Trace<'gc> for Gc<'gc, T> {
    trace_by_walking!();

    #[inline(always)]
    fn __walk<'a>(&'a self, tracer: &mut Tracer, walk: Walk<'a, 'gc>) {
        assert_live::<T>(Self::address(*self));
        walk.pointer(Self::address(*self), tracer);
    }
}

// SAFETY: only the brand changes.
unsafe impl<T: ?Sized + Rebrand> Rootable for Gc<'_, T> {
    type Of<'a> = Gc<'a, T::At<'a>>;
}

impl<T: ?Sized> CellAlign for Gc<'_, T> {
    type Align = ();
}
