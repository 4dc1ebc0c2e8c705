//! The traits that `#[derive(Trace)]` implements.

use super::align::Alignment;
use super::checks::Rebranding;
use super::{Tracer, Walk};

/// A value that can live in the heap whose scopes are branded `'gc`. Derive it.
///
/// # Safety
///
/// - `trace` reports every pointer that the value owns, by calling `trace` on each field.
/// - Those pointers change only through this crate's cells and mutexes. A cell that lies in the
///   value itself is not moved or overwritten while the value is shared.
/// - The value borrows nothing that is not `'static`, and its only brand is `'gc`.
/// - Dropping it follows no heap pointer, since the target may be gone.
/// - `trace` does not use a heap or wait for another thread.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored in the heap, since it is not `Trace`",
    note = "derive `Trace` for your own types; a foreign one can go in `Untraced` or a `#[trace(skip)]` field",
    note = "to mutate a value in the heap, use `GcMutex` in place of `RefCell`, or `GcCell` if it is `Copy`",
    note = "to share a value, use `Gc` in place of `Rc`; to keep one that holds no `Gc` on its thread, use `ThreadBound`",
    note = "for a function pointer, write `fn(..)` and not an alias as a field's type; a struct of that one field can stand for the alias"
)]
pub unsafe trait Trace<'gc>: Send + Sync {
    /// Whether a value of this type can hold a pointer. If not, it is marked and never scanned.
    fn has_pointers() -> bool
    where
        Self: Sized,
    {
        true
    }

    /// Reports the value's pointers.
    fn trace(&self, tracer: &mut Tracer);

    /// As `trace`, but may leave parts of the value for later, or measure what it owns instead.
    #[doc(hidden)]
    #[inline(always)]
    fn __walk<'a>(&'a self, tracer: &mut Tracer, walk: Walk<'a, 'gc>) {
        walk.opaque(self, tracer);
    }

    /// True only if there is nothing to report. Unlike `has_pointers`, an unsized type can say so.
    #[doc(hidden)]
    #[inline(always)]
    fn __is_leaf(&self) -> bool {
        false
    }

    /// Whether it is a mutex's object, in which a cell can be replaced by something else.
    #[doc(hidden)]
    fn __is_mutex() -> bool
    where
        Self: Sized,
    {
        false
    }
}

/// A sized type that can be named under any brand, so that a root can carry it between scopes.
///
/// # Safety
///
/// `Of<'a>` is `Self` with its brand, and nothing else, replaced by `'a`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be named outside its scope",
    note = "derive `Trace`, without `#[trace(no_root)]`"
)]
pub unsafe trait Rootable: Sized {
    /// This type under the brand `'a`.
    type Of<'a>: Trace<'a> + 'a;

    /// Never called. The derive puts checks in its body.
    #[doc(hidden)]
    fn __check(_: Rebranding<'_>) {}
}

/// [`Rootable`] for types that may be unsized: slices, `str` and trait objects.
///
/// # Safety
///
/// `At<'a>` is `Self` with its brand, and nothing else, replaced by `'a`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be named outside its scope",
    note = "derive `Trace`, or use `rebrand_dyn!` for a trait object"
)]
pub unsafe trait Rebrand {
    /// This type under the brand `'a`.
    type At<'a>: ?Sized + 'a;
}

// SAFETY: `Rootable` makes the same promise.
unsafe impl<T: Rootable> Rebrand for T {
    type At<'a> = T::Of<'a>;
}

/// A type with no brand, which is therefore the same in every scope. A bound for generic code.
pub trait Plain: 'static + for<'a> Trace<'a> + for<'a> Rootable<Of<'a> = Self> {}

impl<T: 'static + for<'a> Trace<'a> + for<'a> Rootable<Of<'a> = T>> Plain for T {}

/// The alignment that a cell gives this type, so that one instruction can read or write it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot go in a `GcCell` or a `GcVec`, or be a `GcMap`'s value",
    label = "these hold only values that are `Copy` and `Trace`",
    note = "use `GcMutex` for any other value, `GcVec` for a list that grows, or put the value behind a `Gc`"
)]
pub trait CellAlign {
    /// A type with that alignment, or `()` for the value's own.
    type Align: Alignment;
}
