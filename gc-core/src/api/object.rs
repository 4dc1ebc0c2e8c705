//! A mutex or a `GcAny` as a `Gc`, so that it can go wherever one does.

use std::hash::Hash;
use std::marker::PhantomData;
use std::ptr;

use super::debug_as;
use crate::trace::forward;
use crate::{Rebrand, Rootable, Trace, Tracer};

/// The object behind a [`GcMutex`](crate::GcMutex) or a [`GcAny`](crate::GcAny), which is `P`. A
/// `Gc` to it suits weak pointers, weak containers, cleanups and roots, and turns back into the `P`
/// with no check. It is compared and hashed by address.
///
/// ```
/// # use gc_core::GcMutex;
/// # gc_core::Heap::new().enter(|cx| {
/// let table = GcMutex::new(cx, vec![1u32]);
/// let weak = cx.downgrade(table.object());
/// assert!(weak.upgrade(cx).map(GcMutex::from_object).unwrap().ptr_eq(table));
/// # });
/// ```
pub struct ObjectOf<P>(PhantomData<fn(P) -> P>);

// SAFETY: it is empty. The span knows how to trace the object that it stands for.
unsafe impl<'gc, P: Trace<'gc>> Trace<'gc> for ObjectOf<P> {
    fn trace(&self, _: &mut Tracer) {}
}

// SAFETY: only the brand changes.
unsafe impl<P: Rootable> Rebrand for ObjectOf<P> {
    type At<'a> = ObjectOf<P::Of<'a>>;
}

forward!([P] ObjectOf<P>, ptr::from_ref => PartialEq, Eq, Hash);
debug_as!([P] ObjectOf<P>, "ObjectOf({:p})", ptr::from_ref);
