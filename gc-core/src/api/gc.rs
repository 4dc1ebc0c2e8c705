//! The pointer.

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

use super::{Brand, Mutator};
use crate::memory::{Span, assert_live};
use crate::protocol::{Phase, State};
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

    /// The inverse of [`as_ptr`](Self::as_ptr), in this scope or a later one.
    ///
    /// ```
    /// # use gc_core::{Gc, Heap};
    /// let heap = Heap::new();
    /// let root = heap.enter(|cx| cx.root(cx.alloc(7u32)));
    /// let pointer = root.with(|_, number| Gc::as_ptr(number));
    /// // SAFETY: the root has kept it alive.
    /// heap.enter(|cx| assert_eq!(*unsafe { Gc::from_ptr(cx, pointer) }, 7));
    /// ```
    ///
    /// # Safety
    ///
    /// - `pointer` came from `as_ptr` on a `Gc` of `cx`'s heap, whose type was `T` but for its brand.
    /// - Either that was under this brand, or the object has been reachable from a root or a handle
    ///   ever since that scope ended or rooted it, and is until this call returns. A weak pointer
    ///   does not count.
    #[inline]
    pub unsafe fn from_ptr(cx: &Mutator<'gc>, pointer: *const T) -> Self {
        let (view, target) = (cx.local.view(), Address::of(pointer));
        assert_live::<T>(target);
        // Rule 5. What keeps it alive may be a mutex that is yet to be traced, so it may be white.
        // SAFETY: the caller's promise.
        if view.phase() == Phase::Close && !unsafe { Span::is_marked_at(target, view.epoch()) } {
            // First, or whoever traces that mutex would find it marked, and call the round clean.
            let _ = cx.local.heap().rounds.flag_if_running(State::SPOILED);
            // SAFETY: as above. Once marked, it spoils no more rounds.
            unsafe { cx.local.publish(target) };
        }
        // SAFETY: the caller's promise, and the cycle cannot now end with the object white.
        unsafe { Self::from_raw(pointer) }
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
