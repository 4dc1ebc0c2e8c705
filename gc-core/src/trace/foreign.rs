//! Ways into the heap for types that cannot derive `Trace`.

use std::borrow::Borrow;
use std::fmt::{Debug, Display};
use std::ops::{Deref, DerefMut};

use super::forward;

/// Lets a type from another crate live in the heap. Being `'static`, it holds no heap pointer.
///
/// Its `Drop` runs when its object is freed. In a type of your own, `#[trace(skip)]` does the same.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Untraced<T>(pub T);

impl<T> Untraced<T> {
    /// Unwraps the value.
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> From<T> for Untraced<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T> Deref for Untraced<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Untraced<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

forward!([T] Untraced<T>, Deref::deref => AsRef<T>, Borrow<T>);
forward!([T] Untraced<T> where [T], Deref::deref => Debug, Display);

/// Lets the objects of one of your traits be rooted, by implementing [`Rebrand`](crate::Rebrand).
///
/// Inside a scope the type is `dyn Trait + 'gc`, and in a root it is `dyn Trait + 'static`. Name
/// the brand first if the trait takes it.
///
/// ```
/// use gc_core::{Trace, rebrand_dyn};
///
/// trait Shape: Send + Sync {}
/// rebrand_dyn!(dyn Shape);
///
/// trait Callable<'gc>: Trace<'gc> {}
/// rebrand_dyn!(<'gc> dyn Callable<'gc>);
/// ```
#[macro_export]
macro_rules! rebrand_dyn {
    (dyn $bound:path) => {
        $crate::rebrand_dyn!(<'__gc> dyn $bound);
    };
    (<$brand:lifetime> dyn $bound:path) => {
        const _: () = {
            type __Object<$brand> = dyn $bound + $brand;

            // SAFETY: both sides are one alias, so they differ in the brand alone.
            unsafe impl<'__old> $crate::Rebrand for __Object<'__old> {
                type At<'__new> = __Object<'__new>;
            }
        };
    };
}
