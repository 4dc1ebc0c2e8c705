//! What the compiler must prove before it accepts the derive's `unsafe impl`s.
//!
//! Safe code can make any path in the derive's output name something else, `::gc_core` and `::core`
//! included. But an impl of the real trait has the real trait's argument types. So each check is an
//! inherent method of an argument, which nothing can shadow, and no path has to be trusted.

mod remedies;

use std::marker::PhantomData;

pub use remedies::{AnyOtherType, Lock, ThreadSafe};

use super::{Rebrand, Trace, Tracer, Walk};

/// The derive implements this too, which conflicts if the type implements `Drop`.
pub trait TypeThatCanHoldPointersMustNotImplementDrop {
    /// `()` from the derive. The impl below must not pass for that one.
    type Allowed;
}

/// Stands for a type that implements `Drop`.
pub enum ImplementsDrop {}

#[expect(drop_bounds, reason = "it is about the impl, and not the drop glue")]
impl<T: ?Sized + Drop> TypeThatCanHoldPointersMustNotImplementDrop for T {
    type Allowed = ImplementsDrop;
}

impl<'a, 'gc> Walk<'a, 'gc> {
    /// Compiles only if `T` does not implement `Drop`, which could follow a dead pointer.
    #[inline(always)]
    pub fn has_no_drop<T: ?Sized + TypeThatCanHoldPointersMustNotImplementDrop<Allowed = ()>>(
        self,
    ) {
    }

    /// Takes a field before its type is named. Given both at once, the reference would coerce, and
    /// a `Gc<T>` would pass for a `T`.
    #[inline(always)]
    pub fn field<T: ?Sized>(self, value: &'a T) -> Field<'a, 'gc, T> {
        Field { value, walk: self }
    }
}

/// A field, under the type that it really has. `D` is the type that the derive saw declared.
pub struct Field<'a, 'gc, T: ?Sized> {
    value: &'a T,
    walk: Walk<'a, 'gc>,
}

impl<'a, 'gc, T: ?Sized> Field<'a, 'gc, T> {
    /// Reports its pointers.
    #[inline(always)]
    pub fn traced<D: ?Sized + Trace<'gc> + 'a>(self, tracer: &mut Tracer)
    where
        T: Is<D>,
    {
        D::__walk(self.value.as_declared(), tracer, self.walk);
    }

    /// Compiles only for a type that can hold no pointer and no borrow.
    #[inline(always)]
    pub fn skipped<D: ?Sized + ThreadSafe + 'static>(self)
    where
        T: Is<D>,
    {
    }

    /// For a `D` that is written as a function pointer. It holds no data, and no impl can cover
    /// those that take references.
    #[inline(always)]
    pub fn function<D>(self)
    where
        T: Is<D>,
    {
    }
}

/// Holds only if both are one type. No other crate can name it, so none can add an impl.
#[diagnostic::on_unimplemented(
    message = "this field is a `{Self}`, but `derive(Trace)` saw a `{D}`",
    note = "if another macro changes the type, put its attribute above the derive"
)]
pub trait Is<D: ?Sized> {
    /// The same reference.
    fn as_declared(&self) -> &D;
}

impl<T: ?Sized> Is<T> for T {
    #[inline(always)]
    fn as_declared(&self) -> &T {
        self
    }
}

/// The argument through which a derived `Rootable` is checked, for the brand `'a`.
#[derive(Clone, Copy)]
pub struct Rebranding<'a>(PhantomData<fn(&'a ()) -> &'a ()>);

impl<'a> Rebranding<'a> {
    /// Compiles only if `To` is `From` under this brand.
    pub fn rebrands<From: ?Sized + Rebrand<At<'a> = To>, To: ?Sized>(self) {}
}
