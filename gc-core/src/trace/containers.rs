//! Std's types that own other values.
//!
//! None of them changes its contents through a shared reference, and dropping one only drops its
//! contents: it calls no `Hash` or `Ord` that could follow a pointer.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::marker::PhantomData;
use std::mem::needs_drop;
use std::ops::{Bound, ControlFlow, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
use std::pin::Pin;
use std::sync::Arc;

use super::align::Alignment;
use super::{CellAlign, Rebrand, Rootable, Trace, Tracer, Walk, trace_by_walking};

/// Implements `Trace` and `Rootable` for a type that holds its parameters and nothing else.
///
/// A parameter after `;` is a hasher. It is not traced, so it must be `'static`. One in brackets is
/// a length.
macro_rules! container {
    ($name:ident<$($param:ident),* $(; $hasher:ident)?> $([$len:ident])?, |$this:ident, $tracer:ident, $walk:ident| $visit:expr) => {
        // SAFETY: `$visit` reports every element; see also the head of this file.
        unsafe impl<'gc, $($param: Trace<'gc>),* $(, $hasher: Send + Sync + 'static)? $(, const $len: usize)?> Trace<'gc>
            for $name<$($param),* $(, $hasher)? $(, $len)?>
        {
            #[inline]
            fn has_pointers() -> bool {
                $($param::has_pointers())||*
            }

            trace_by_walking!();

            #[inline]
            fn __walk<'a>(&'a self, $tracer: &mut Tracer, $walk: Walk<'a, 'gc>) {
                if $walk.enters::<Self>() {
                    let $this = self;
                    $visit;
                }
            }

            #[inline]
            fn __is_leaf(&self) -> bool {
                !Self::has_pointers()
            }
        }

        // SAFETY: only the elements have a brand.
        unsafe impl<$($param: Rootable),* $(, $hasher: Send + Sync + 'static)? $(, const $len: usize)?> Rootable
            for $name<$($param),* $(, $hasher)? $(, $len)?>
        {
            type Of<'a> = $name<$($param::Of<'a>),* $(, $hasher)? $(, $len)?>;
        }
    };
}

/// As `container!`, for a type that keeps its elements elsewhere, and so can contain itself.
/// `$buffer` gives the bytes that it has allocated, from those of one element.
macro_rules! collection {
    ($name:ident<$($param:ident),* $(; $hasher:ident)?> $([$len:ident])?, |$all:ident, $size:ident| $buffer:expr) => {
        container!($name<$($param),* $(; $hasher)?> $([$len])?, |$all, tracer, walk| {
            let $size = size_of::<($($param,)*)>();
            let nests = $(needs_drop::<$param>() && walk.enters::<$param>())||*;
            walk.descend($all, nests, tracer, |tracer, walk| {
                walk.own($buffer, tracer);
                if $(walk.enters::<$param>())||* {
                    walk.each($all.iter(), $size, tracer);
                }
            })
        });
    };
}

// It comes after the macros, which it uses.
mod crates;

#[inline]
fn elements<'a, 'gc, T: Trace<'gc> + 'a>(
    all: impl IntoIterator<Item = &'a T>,
    tracer: &mut Tracer,
    walk: Walk<'a, 'gc>,
) {
    for element in all {
        element.__walk(tracer, walk);
    }
}

/// A hash table has a control byte for each bucket, and keeps an eighth of them empty.
#[inline]
fn table_bytes(capacity: usize, size: usize) -> usize {
    (capacity + capacity / 7) * (size + 1)
}

/// A B-tree does not tell its size. Its nodes hold eleven elements, and are about two thirds full.
#[inline]
fn tree_bytes(len: usize, size: usize) -> usize {
    len.div_ceil(7) * (11 * size + 24)
}

collection!(Vec<T>, |all, size| all.capacity() * size);
collection!(VecDeque<T>, |all, size| all.capacity() * size);
collection!(BinaryHeap<T>, |all, size| all.capacity() * size);
collection!(LinkedList<T>, |all, size| all.len() * (size + 16));
collection!(BTreeSet<T>, |all, size| tree_bytes(all.len(), size));
collection!(BTreeMap<K, V>, |all, size| tree_bytes(all.len(), size));
collection!(HashSet<T; S>, |all, size| table_bytes(all.capacity(), size));
collection!(HashMap<K, V; S>, |all, size| table_bytes(all.capacity(), size));

container!(Option<T>, |all, tracer, walk| elements(all, tracer, walk));
container!(Pin<P>, |pin, tracer, walk| {
    // SAFETY: `Pin` is transparent, and a shared borrow of its pointer moves nothing.
    unsafe { &*std::ptr::from_ref(pin).cast::<P>() }.__walk(tracer, walk)
});
container!(Reverse<T>, |this, tracer, walk| this.0.__walk(tracer, walk));
container!(RangeFrom<T>, |range, tracer, walk| {
    range.start.__walk(tracer, walk)
});
container!(RangeTo<T>, |range, tracer, walk| {
    range.end.__walk(tracer, walk)
});
container!(RangeToInclusive<T>, |range, tracer, walk| {
    range.end.__walk(tracer, walk)
});
container!(Range<T>, |range, tracer, walk| {
    elements([&range.start, &range.end], tracer, walk)
});
container!(RangeInclusive<T>, |range, tracer, walk| {
    elements([range.start(), range.end()], tracer, walk)
});
container!(Bound<T>, |bound, tracer, walk| match bound {
    Bound::Included(value) | Bound::Excluded(value) => value.__walk(tracer, walk),
    Bound::Unbounded => {}
});
container!(Result<T, E>, |result, tracer, walk| match result {
    Ok(value) => value.__walk(tracer, walk),
    Err(error) => error.__walk(tracer, walk),
});
container!(ControlFlow<B, C>, |flow, tracer, walk| match flow {
    ControlFlow::Break(value) => value.__walk(tracer, walk),
    ControlFlow::Continue(value) => value.__walk(tracer, walk),
});

impl<T: CellAlign> CellAlign for Option<T> {
    type Align = <T::Align as Alignment>::OfOption;
}

impl<T: CellAlign> CellAlign for Reverse<T> {
    type Align = T::Align;
}

/// The other containers that can be `Copy`, as a cell's value must be.
macro_rules! own_alignment {
    ($([$($params:tt)*] $ty:ty),*) => {
        $(impl<$($params)*> CellAlign for $ty {
            type Align = ();
        })*
    };
}

own_alignment!(
    [T, E] Result<T, E>,
    [B, C] ControlFlow<B, C>,
    [T] Bound<T>,
    [T] RangeTo<T>,
    [T] RangeToInclusive<T>,
    [T, const N: usize] [T; N],
    [T: ?Sized] PhantomData<T>
);

// SAFETY: it reports every element.
unsafe impl<'gc, T: Trace<'gc>> Trace<'gc> for [T] {
    trace_by_walking!();

    #[inline]
    fn __walk<'a>(&'a self, tracer: &mut Tracer, walk: Walk<'a, 'gc>) {
        if !walk.enters::<T>() {
            return;
        }
        if needs_drop::<T>() && !walk.has_frame() {
            // One frame for all the elements, so that an `Arc` that they share is traced once.
            walk.outermost(self, tracer);
        } else {
            walk.each(self.iter(), size_of::<T>(), tracer);
        }
    }

    #[inline]
    fn __is_leaf(&self) -> bool {
        !T::has_pointers()
    }
}

// SAFETY: only the elements have a brand.
unsafe impl<T: Rootable> Rebrand for [T] {
    type At<'a> = [T::Of<'a>];
}

// SAFETY: it reports every element.
unsafe impl<'gc, T: Trace<'gc>, const N: usize> Trace<'gc> for [T; N] {
    #[inline]
    fn has_pointers() -> bool {
        N > 0 && T::has_pointers()
    }

    trace_by_walking!();

    #[inline]
    fn __walk<'a>(&'a self, tracer: &mut Tracer, walk: Walk<'a, 'gc>) {
        self.as_slice().__walk(tracer, walk);
    }

    #[inline]
    fn __is_leaf(&self) -> bool {
        !Self::has_pointers()
    }
}

// SAFETY: only the elements have a brand.
unsafe impl<T: Rootable, const N: usize> Rootable for [T; N] {
    type Of<'a> = [T::Of<'a>; N];
}

// SAFETY: it holds nothing. The bound keeps another heap's brand out of the type.
unsafe impl<'gc, T: ?Sized + Trace<'gc>> Trace<'gc> for PhantomData<T> {
    #[inline]
    fn has_pointers() -> bool {
        false
    }

    #[inline]
    fn trace(&self, _: &mut Tracer) {}
}

macro_rules! rootable_around_unsized {
    ($($name:ident),*) => {$(
        // SAFETY: only the parameter has a brand.
        unsafe impl<T: ?Sized + Rebrand> Rootable for $name<T>
        where
            for<'a> T::At<'a>: Trace<'a>,
        {
            type Of<'a> = $name<T::At<'a>>;
        }
    )*};
}

rootable_around_unsized!(Box, Arc, PhantomData);
