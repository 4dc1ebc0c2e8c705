//! Roots by value.

use std::marker::PhantomData;
use std::mem::{MaybeUninit, transmute_copy};
use std::panic::{Location, RefUnwindSafe, UnwindSafe};

use super::root::Handle;
use super::{Mutator, debug_as};
use crate::roots::RawPointer;
use crate::trace::leaf;
use crate::{Rootable, Trace};

/// Keeps a `Copy` value between scopes, with no allocation in the heap. It roots whatever the value
/// points to, so it suits an interpreter's `Value`, and pointers such as [`GcMutex`](crate::GcMutex).
///
/// ```
/// let heap = gc_core::Heap::new();
/// let pair = heap.enter(|cx| cx.stash((1u8, cx.alloc_str("one"))));
/// heap.collect();
/// heap.enter(|cx| assert_eq!(&*pair.get(cx).1, "one"));
/// ```
pub struct Stash<S> {
    /// Never used under this brand.
    value: MaybeUninit<S>,
    first: Option<Handle>,
    rest: Option<std::sync::Arc<[Handle]>>,
    invariant: PhantomData<fn(S) -> S>,
}

// SAFETY: the value is `Trace` under another brand, and so both.
unsafe impl<S> Send for Stash<S> {}
// SAFETY: as above.
unsafe impl<S> Sync for Stash<S> {}
impl<S> UnwindSafe for Stash<S> {}
impl<S> RefUnwindSafe for Stash<S> {}

leaf!([S: 'static] Stash<S>, align = ());
debug_as!([S] Stash<S>, "Stash {{ .. }}");

impl<S: Rootable> Stash<S> {
    /// The value, in this scope.
    ///
    /// # Panics
    ///
    /// If it points into another heap.
    #[inline]
    #[track_caller]
    pub fn get<'gc>(&self, cx: &Mutator<'gc>) -> S::Of<'gc> {
        if let Some(handle) = &self.first {
            handle.check_heap(cx);
        }
        // SAFETY: only the brand differs, the value is `Copy`, and its pointers are rooted here.
        unsafe { transmute_copy(&self.value) }
    }
}

impl<S> Clone for Stash<S> {
    fn clone(&self) -> Self {
        // SAFETY: the value is `Copy`.
        let value = unsafe { std::ptr::read(&self.value) };
        Self {
            value,
            first: self.first.clone(),
            rest: self.rest.clone(),
            invariant: PhantomData,
        }
    }
}

impl<'gc> Mutator<'gc> {
    /// Keeps a value, and all that it points to, past the end of this scope.
    #[inline]
    #[track_caller]
    pub fn stash<T, S>(&self, value: T) -> Stash<S>
    where
        T: Copy + Rootable<Of<'static> = S>,
        S: Rootable<Of<'gc> = T>,
    {
        self.stash_as(value)
    }

    /// As [`stash`](Self::stash), for generic code that names the stash's type.
    #[inline]
    #[track_caller]
    pub fn stash_as<S: Rootable>(&self, value: S::Of<'gc>) -> Stash<S>
    where
        S::Of<'gc>: Copy,
    {
        // A `Copy` value holds no cell, so its pointers never change.
        let (first, rest) = self.local.with_scratch(|tracer| {
            value.trace(tracer);
            (tracer.edges.pop(), tracer.edges.to_vec())
        });
        let origin = Some(Location::caller());
        // SAFETY: the value's pointers have this brand.
        let root = |target| unsafe { Handle::new(self, target, RawPointer::UNSET, origin) };
        Stash {
            // SAFETY: only the brand differs.
            value: unsafe { transmute_copy(&value) },
            first: first.map(root),
            rest: (!rest.is_empty()).then(|| rest.into_iter().map(root).collect()),
            invariant: PhantomData,
        }
    }
}
