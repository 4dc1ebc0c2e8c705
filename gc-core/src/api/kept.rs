//! Values that live across safepoints.

use std::fmt;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, needs_drop};
use std::ptr::NonNull;

use super::{AllocError, Mutator, or_raise};
use crate::Rootable;
use crate::mutator::{Handles, Slot};
use crate::trace::{Scan, scan};

/// Holds any traced value across a [`Thread`](crate::Thread)'s safepoints. `S` is its type under the
/// brand `'static`.
///
/// It is an ordinary value, to return, drop in any order or put in a `Vec`. It stays on its thread,
/// and inside [`Heap::attach`](crate::Heap::attach). Making, reading, setting and dropping one take
/// a few plain instructions, and a value of over three words is boxed.
///
/// The value is traced whole, and again in each round of a cycle in which it was written, so millions
/// of pointers belong in a [`GcVec`](crate::GcVec). What it owns does not count toward the heap's size.
///
/// Every method panics if it is given a scope of another heap, or one that another thread shared.
///
/// ```
/// # use gc_core::{Gc, Heap};
/// Heap::new().attach(|thread| {
///     let mut queue = thread.safepoint().keep(Vec::<Gc<u64>>::new());
///     for number in 0..100_000u64 {
///         let cx = thread.safepoint();
///         queue.update(cx, |queue| queue.push(cx.alloc(number)));
///     }
///     let heap = thread.heap();
///     thread.blocking(|| heap.collect());
///     assert_eq!(*queue.borrow(thread.safepoint())[7], 7);
/// });
/// ```
pub struct Kept<S> {
    slot: NonNull<Slot>,
    /// Never used under this brand, but to be dropped.
    value: PhantomData<(S, *mut S)>,
}

impl<S> Kept<S> {
    #[inline(always)]
    fn slot(&self) -> &Slot {
        // SAFETY: a chunk is rooted while any slot is taken, and its heap outlasts every handle.
        unsafe { self.slot.as_ref() }
    }

    /// The value, as `T`, which is `S` under some brand.
    #[inline(always)]
    fn value<T>(&self) -> *mut T {
        if Slot::fits::<T>() {
            self.slot().value()
        } else {
            // SAFETY: a larger value is in a box, which is a pointer to it.
            unsafe { self.slot().value::<*mut T>().read() }
        }
    }

    /// # Safety
    ///
    /// `T` is `S` under some brand, and the handle is not used again.
    #[inline(always)]
    unsafe fn take<T>(&mut self) -> T {
        // SAFETY: the caller's promise. A marker may read the value until the slot is released, so
        // until then nothing is moved or freed.
        unsafe {
            let place = self.value::<T>();
            if Slot::fits::<T>() {
                let value = ManuallyDrop::new(place.read());
                self.slot().release();
                ManuallyDrop::into_inner(value)
            } else {
                self.slot().release();
                *Box::from_raw(place)
            }
        }
    }
}

impl<S: Rootable> Kept<S> {
    /// A copy of the value, in this scope.
    #[inline(always)]
    #[track_caller]
    pub fn get<'gc>(&self, cx: &Mutator<'gc>) -> S::Of<'gc>
    where
        S::Of<'gc>: Copy,
    {
        self.slot().check(&cx.local);
        // SAFETY: rule 15. Only the brand differs, and a `Copy` value has no cell to be emptied.
        unsafe { *self.value() }
    }

    /// The value, in this scope.
    #[inline(always)]
    #[track_caller]
    pub fn borrow<'a, 'gc>(&'a self, cx: &'a Mutator<'gc>) -> &'a S::Of<'gc> {
        self.slot().open(&cx.local);
        // SAFETY: rule 15. Only the brand differs, and any cell in the value has been traced.
        unsafe { &*self.value() }
    }

    /// Replaces the value.
    #[inline(always)]
    #[track_caller]
    pub fn set<'gc>(&mut self, cx: &Mutator<'gc>, value: S::Of<'gc>) {
        self.slot().open(&cx.local);
        // SAFETY: as in `borrow`, and the chunk is locked until the old value is dropped.
        drop(unsafe { self.value::<S::Of<'gc>>().replace(value) });
    }

    /// Lends the value to be changed, with no barrier.
    #[inline(always)]
    #[track_caller]
    pub fn update<'gc, R>(
        &mut self,
        cx: &Mutator<'gc>,
        change: impl FnOnce(&mut S::Of<'gc>) -> R,
    ) -> R {
        // SAFETY: as in `borrow`, and the chunk is locked meanwhile.
        (self.slot()).while_open(&cx.local, || change(unsafe { &mut *self.value() }))
    }

    /// Takes the value back, in this scope.
    #[inline(always)]
    #[track_caller]
    pub fn into_inner<'gc>(self, cx: &Mutator<'gc>) -> S::Of<'gc> {
        self.slot().open(&cx.local);
        // SAFETY: as in `borrow`.
        unsafe { ManuallyDrop::new(self).take() }
    }
}

impl<S> Drop for Kept<S> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: this is its last use. Dropping a traced value follows no pointer.
        unsafe {
            if needs_drop::<S>() || !Slot::fits::<S>() {
                drop(self.take::<S>());
            } else {
                self.slot().release();
            }
        }
    }
}

impl<S> fmt::Debug for Kept<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kept").finish_non_exhaustive()
    }
}

impl<'gc> Mutator<'gc> {
    /// Keeps a value, and all that it points to, across this thread's safepoints.
    ///
    /// # Panics
    ///
    /// Outside [`Heap::attach`](crate::Heap::attach), or as [`alloc`](Self::alloc) does.
    #[inline(always)]
    pub fn keep<T, S>(&self, value: T) -> Kept<S>
    where
        T: Rootable<Of<'static> = S>,
        S: Rootable<Of<'gc> = T>,
    {
        self.keep_as(value)
    }

    /// As [`keep`](Self::keep), for generic code that names the handle's type.
    #[inline(always)]
    pub fn keep_as<S: Rootable>(&self, value: S::Of<'gc>) -> Kept<S> {
        or_raise(self.try_keep_as(value))
    }

    /// As [`keep_as`](Self::keep_as), but returns an error.
    ///
    /// # Errors
    ///
    /// As [`try_alloc`](Self::try_alloc) does, since handles' slots are in the heap.
    #[inline(always)]
    pub fn try_keep_as<S: Rootable>(&self, value: S::Of<'gc>) -> Result<Kept<S>, AllocError> {
        let take = |scan: Scan| {
            let slot = self.local.handles.take(&self.local, scan);
            slot.map_err(|refusal| self.refused(size_of::<Handles>(), refusal))
        };
        // SAFETY: each slot was just taken for what is written there.
        let slot = unsafe {
            if Slot::fits::<S>() {
                take(scan::<S::Of<'gc>>).inspect(|slot| slot.cast().write(value))?
            } else {
                let boxed = Box::new(value);
                take(scan::<Box<S::Of<'gc>>>).inspect(|slot| slot.cast().write(boxed))?
            }
        };
        Ok(Kept {
            slot,
            value: PhantomData,
        })
    }
}
