//! Keeping an object alive between scopes.

use std::ffi::c_void;
use std::hash::Hash;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::panic::{Location, RefUnwindSafe, UnwindSafe};
use std::ptr::NonNull;

use super::{Gc, Heap, Mutator, debug_as};
use crate::Rebrand;
use crate::roots::{Origin, RawPointer, RootSlot};
use crate::trace::{Address, forward, leaf};

/// One count of a root slot.
pub(super) struct Handle(NonNull<RootSlot>);

// SAFETY: a slot is shared through its atomics.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}
impl UnwindSafe for Handle {}
impl RefUnwindSafe for Handle {}

impl Handle {
    /// # Safety
    ///
    /// `target` is in an object that the scope may use.
    #[inline]
    pub unsafe fn new(
        cx: &Mutator<'_>,
        target: Address,
        pointer: RawPointer,
        origin: Origin,
    ) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { cx.local.root(target, pointer, origin) })
    }

    #[inline]
    fn slot(&self) -> &RootSlot {
        // SAFETY: our count keeps the slot, even after teardown.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    #[track_caller]
    pub fn check_heap(&self, cx: &Mutator<'_>) {
        assert!(
            self.slot().heap_id() == cx.local.heap_id(),
            "this root belongs to another heap"
        );
    }
}

impl Clone for Handle {
    #[inline]
    fn clone(&self) -> Self {
        self.slot().retain();
        Self(self.0)
    }
}

impl Drop for Handle {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: we own one count.
        unsafe { RootSlot::release(self.0) }
    }
}

/// Keeps an object alive between scopes, on any thread. `S` is its type under the brand `'static`.
///
/// A root does not keep its heap alive. One that is stored in an object is a root all the same, so a
/// cycle through it is never collected. Roots are compared and hashed by their objects' addresses.
#[repr(transparent)]
pub struct Root<S: ?Sized> {
    handle: Handle,
    of: PhantomData<fn(&S) -> &S>,
}

leaf!([S: ?Sized + 'static] Root<S>, align = ());

impl<S: ?Sized + Rebrand> Root<S> {
    /// The object, in this scope.
    ///
    /// # Panics
    ///
    /// If the scope is another heap's.
    #[inline]
    #[track_caller]
    pub fn get<'gc>(&self, cx: &Mutator<'gc>) -> Gc<'gc, S::At<'gc>> {
        self.handle.check_heap(cx);
        // SAFETY: it was rooted as this type under another brand of this heap, and kept alive since.
        unsafe { Gc::from_raw(self.handle.slot().pointer().as_ptr()) }
    }

    /// Enters the root's heap, and passes the object to `scope`.
    ///
    /// # Panics
    ///
    /// If the heap has been dropped.
    #[track_caller]
    pub fn with<R>(
        &self,
        scope: impl for<'gc> FnOnce(&Mutator<'gc>, Gc<'gc, S::At<'gc>>) -> R,
    ) -> R {
        self.try_with(scope).expect(
            "this root's heap has been dropped: use `try_with` in work that may outlive the heap",
        )
    }

    /// As [`with`](Self::with), but gives `None` if the heap has been dropped. Otherwise the heap
    /// lasts until `scope` returns, even if every other handle goes meanwhile.
    #[track_caller]
    pub fn try_with<R>(
        &self,
        scope: impl for<'gc> FnOnce(&Mutator<'gc>, Gc<'gc, S::At<'gc>>) -> R,
    ) -> Option<R> {
        Some(self.heap()?.enter(|cx| scope(cx, self.get(cx))))
    }
}

impl<S: ?Sized> Root<S> {
    /// The root's heap, unless that has been dropped. It then lasts for as long as the result does.
    pub fn heap(&self) -> Option<Heap> {
        Heap::behind(self.handle.slot().heap())
    }

    /// The object's address, which does not change.
    #[inline]
    pub fn addr(&self) -> usize {
        self.handle.slot().address().get()
    }

    /// Turns the root into an opaque handle, to pass through C. The object stays rooted.
    pub fn into_raw(self) -> *mut c_void {
        ManuallyDrop::new(self).handle.0.as_ptr().cast()
    }

    /// Takes back a handle.
    ///
    /// # Safety
    ///
    /// `raw` came from [`into_raw`](Self::into_raw) on a `Root<S>`, and is taken back only once.
    pub unsafe fn from_raw(raw: *mut c_void) -> Self {
        // SAFETY: the caller's promise.
        let handle = Handle(unsafe { NonNull::new_unchecked(raw.cast()) });
        Self {
            handle,
            of: PhantomData,
        }
    }
}

impl<S: ?Sized> Clone for Root<S> {
    #[inline]
    fn clone(&self) -> Self {
        Self {
            handle: self.handle.clone(),
            of: PhantomData,
        }
    }
}

impl<S: ?Sized> PartialEq for Root<S> {
    fn eq(&self, other: &Self) -> bool {
        self.addr() == other.addr() && self.handle.slot().heap_id() == other.handle.slot().heap_id()
    }
}

forward!([S: ?Sized] Root<S>, Self::addr => Eq, Hash);
debug_as!([S: ?Sized] Root<S>, "Root({:#x})", Self::addr);

impl<'gc> Mutator<'gc> {
    /// Roots an object, so that it outlives this scope.
    #[inline]
    #[track_caller]
    pub fn root<T, S>(&self, gc: Gc<'gc, T>) -> Root<S>
    where
        T: ?Sized + Rebrand<At<'static> = S>,
        S: ?Sized + Rebrand<At<'gc> = T>,
    {
        self.root_as(gc)
    }

    /// As [`root`](Self::root), for generic code that names the root's type.
    #[inline]
    #[track_caller]
    pub fn root_as<S: ?Sized + Rebrand>(&self, gc: Gc<'gc, S::At<'gc>>) -> Root<S> {
        let (pointer, origin) = (RawPointer::new(gc.pointer), Some(Location::caller()));
        // SAFETY: a `Gc` of this brand is live.
        let handle = unsafe { Handle::new(self, Gc::address(gc), pointer, origin) };
        Root {
            handle,
            of: PhantomData,
        }
    }
}
