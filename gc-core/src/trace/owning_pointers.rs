//! `Trace` for `Box` and `Arc`, whose targets are part of the object that holds them.

use std::iter::once;
use std::mem::needs_drop;
use std::sync::Arc;

use super::{Address, PIECE_BYTES, Rest, Trace, Tracer, Walk, trace_by_walking};

/// What following an owning pointer counts for in a piece, in bytes.
const LINK_BYTES: usize = PIECE_BYTES / 256 + 1;
/// An `Arc` with more owners is taken to be someone else's, since each would count it again.
const MOST_COUNTED_OWNERS: usize = 2;
/// A flat target of up to this many bytes is quicker to scan again than to look up.
const SMALL: usize = 256;

// SAFETY: it reports its target.
unsafe impl<'gc, T: ?Sized + Trace<'gc>> Trace<'gc> for Box<T> {
    trace_by_walking!();

    #[inline]
    fn __walk<'a>(&'a self, tracer: &mut Tracer, walk: Walk<'a, 'gc>) {
        if T::__is_leaf(self) && !walk.measures() {
            return;
        }
        walk.descend(self, needs_drop::<T>(), tracer, |tracer, walk| {
            walk.own(size_of_val::<T>(self), tracer);
            walk.each(once::<&T>(self), LINK_BYTES, tracer);
        });
    }
}

// SAFETY: it reports its target, unless a frame that is still open has taken that on, or a rest has
// in this cycle.
unsafe impl<'gc, T: ?Sized + Trace<'gc>> Trace<'gc> for Arc<T> {
    trace_by_walking!();

    #[inline]
    fn __walk<'a>(&'a self, tracer: &mut Tracer, walk: Walk<'a, 'gc>) {
        if T::__is_leaf(self) && !walk.measures() {
            return;
        }
        // The count can change meanwhile, but never omits an owner that this trace borrows.
        let (owners, target): (_, &T) = (Arc::strong_count(self), self);
        let (address, size) = (Address::of(target), size_of_val(target));
        if walk.measures() && owners > MOST_COUNTED_OWNERS {
            return;
        }
        if walk.is_in_pieces() && owners > 1 && (needs_drop::<T>() || size > SMALL) {
            if !tracer.recently_shared.contains(&address.get()) {
                tracer.recently_shared.rotate_right(1);
                tracer.recently_shared[0] = address.get();
                // SAFETY: the promise made to `Walk::piece`.
                unsafe { Rest::leave(once(target), LINK_BYTES, Some(address), tracer) };
            }
            return;
        }
        // A flat target is not worth a frame, but in one it may be met many times.
        let nests = needs_drop::<T>() || walk.has_frame();
        walk.descend(self, nests, tracer, |tracer, walk| {
            if owners == 1 || walk.is_first_at(address, tracer) {
                walk.own(size + 2 * size_of::<usize>(), tracer);
                walk.each(once(target), LINK_BYTES, tracer);
            }
        });
    }
}
