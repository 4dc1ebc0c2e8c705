//! `Trace` for `Box` and `Arc`, whose targets are part of the object that holds them.

use std::mem::needs_drop;
use std::sync::Arc;

use super::{Trace, Tracer, Walk, trace_by_walking};

// SAFETY: it reports its target.
unsafe impl<'gc, T: ?Sized + Trace<'gc>> Trace<'gc> for Box<T> {
    trace_by_walking!();

    #[inline]
    fn __walk<'a>(&'a self, tracer: &mut Tracer, walk: Walk<'a, 'gc>) {
        if T::__is_leaf(self) {
            return;
        }
        walk.descend(self, needs_drop::<T>(), tracer, |tracer, walk| {
            T::__walk(self, tracer, walk);
        });
    }
}

// SAFETY: it reports its target, unless a frame that is still open has taken that on. So no trace
// relies on another.
unsafe impl<'gc, T: ?Sized + Trace<'gc>> Trace<'gc> for Arc<T> {
    trace_by_walking!();

    #[inline]
    fn __walk<'a>(&'a self, tracer: &mut Tracer, walk: Walk<'a, 'gc>) {
        if T::__is_leaf(self) {
            return;
        }
        // A flat target is not worth a frame, but in one it may be met many times.
        let nests = needs_drop::<T>() || walk.has_frame();
        walk.descend(self, nests, tracer, |tracer, walk| {
            // The count can change meanwhile, but never omits an owner that this trace borrows.
            let is_shared = Arc::strong_count(self) > 1;
            if !is_shared || walk.is_first_at(super::Address::of(Arc::as_ptr(self)), tracer) {
                T::__walk(self, tracer, walk);
            }
        });
    }
}
