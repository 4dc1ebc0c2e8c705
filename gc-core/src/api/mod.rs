//! The types that users hold.

mod allocating;
mod any;
mod bound;
mod builder;
mod cell;
mod charge;
mod error;
mod finalizers;
mod gc;
mod gc_traits;
mod heap;
mod kept;
mod mutator;
mod mutex;
mod object;
mod once;
mod packed;
mod packing;
mod project;
mod root;
#[cfg(feature = "profile")]
mod sampling;
mod share;
mod slice;
mod stash;
#[cfg(all(test, not(loom)))]
mod tests;
mod thin;
mod thin_object;
mod thread;
mod weak;

pub(crate) use allocating::allocating;
pub use any::GcAny;
pub use bound::ThreadBound;
pub use builder::HeapBuilder;
pub use cell::{GcCell, Identical};
pub use charge::Charge;
pub use error::AllocError;
pub(crate) use error::or_raise;
pub use finalizers::Finalizers;
pub use gc::Gc;
pub use gc_traits::Identity;
pub use heap::{Heap, WeakHeap};
pub use kept::Kept;
pub use mutator::Mutator;
pub use mutex::{GcMutex, GcMutexGuard, GcMutexReadGuard};
pub use object::ObjectOf;
pub use once::{GcOnce, Late};
pub use packed::{Pack, Packed};
pub use root::Root;
pub use share::SharedScope;
pub use stash::Stash;
pub use thin::{GcSlice, GcStr};
pub use thin_object::{SliceObject, StrObject};
pub use thread::Thread;
pub use weak::{Ephemeron, Weak, WeakRoot};

/// What `project!` expands to. It is not part of the API.
#[doc(hidden)]
pub mod __project {
    pub use super::project::{coerce, field, index, variant};
    pub use std::option::Option::{None, Some};
}

/// Invariant in `'gc`, so that no two scopes' brands can be made to agree.
type Brand<'gc> = std::marker::PhantomData<fn(&'gc ()) -> &'gc ()>;

/// Implements `Copy` and the derived traits for a wrapper whose field `.0` is a pointer.
macro_rules! pointer_wrapper {
    ($name:ident $(<$($param:ident),*>)?) => {
        pointer_wrapper!([$($($param),*)?] $name<'gc, $($($param),*)?>);

        // SAFETY: only the brand changes.
        unsafe impl<$($($param: $crate::Rootable),*)?> $crate::Rootable for $name<'_, $($($param),*)?> {
            type Of<'a> = $name<'a, $($($param::Of<'a>),*)?>;
        }
    };
    ($name:ident<$($param:ident: ?Sized),*>) => {
        pointer_wrapper!([$($param: ?Sized),*] $name<'gc, $($param),*>);

        // SAFETY: only the brand changes.
        unsafe impl<$($param: ?Sized + $crate::Rebrand),*> $crate::Rootable for $name<'_, $($param),*> {
            type Of<'a> = $name<'a, $($param::At<'a>),*>;
        }
    };
    ([$($generics:tt)*] $type:ty) => {
        impl<'gc, $($generics)*> Clone for $type {
            #[inline]
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<'gc, $($generics)*> Copy for $type {}

        // SAFETY: the wrapped pointer is the only one, and it has this brand.
        unsafe impl<'gc, $($generics)*> $crate::Trace<'gc> for $type {
            $crate::trace::trace_by_walking!();

            #[inline(always)]
            fn __walk<'a>(&'a self, tracer: &mut $crate::Tracer, walk: $crate::trace::Walk<'a, 'gc>) {
                $crate::Trace::__walk(&self.0, tracer, walk);
            }
        }

        impl<'gc, $($generics)*> $crate::CellAlign for $type {
            type Align = ();
        }
    };
}
use pointer_wrapper;

/// Implements `Debug` as a format string, each of whose arguments is a function of the value.
macro_rules! debug_as {
    ([$($generics:tt)*] $type:ty, $format:literal $(, $argument:expr)*) => {
        impl<$($generics)*> std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, $format $(, $argument(self))*)
            }
        }
    };
}
use debug_as;
