//! Std's types that own other values.
//!
//! None of them changes its contents through a shared reference, and dropping one only drops its
//! contents: it calls no `Hash` or `Ord` that could follow a pointer.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::marker::PhantomData;
use std::ops::{Bound, ControlFlow, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
use std::sync::Arc;

use super::align::Alignment;
use super::{CellAlign, Rebrand, Rootable, Trace, Tracer};

/// Implements `Trace` and `Rootable` for a type that holds its parameters and nothing else.
///
/// A parameter after `;` is a hasher. It is not traced, so it must be `'static`.
macro_rules! container {
    ($name:ident<$($param:ident),* $(; $hasher:ident)?>, |$this:ident, $tracer:ident| $visit:expr) => {
        // SAFETY: `$visit` reports every element; see also the head of this file.
        unsafe impl<'gc, $($param: Trace<'gc>),* $(, $hasher: Send + Sync + 'static)?> Trace<'gc>
            for $name<$($param),* $(, $hasher)?>
        {
            #[inline]
            fn has_pointers() -> bool {
                $($param::has_pointers())||*
            }

            #[inline]
            fn trace(&self, $tracer: &mut Tracer) {
                if Self::has_pointers() {
                    let $this = self;
                    $visit;
                }
            }
        }

        // SAFETY: only the elements have a brand.
        unsafe impl<$($param: Rootable),* $(, $hasher: Send + Sync + 'static)?> Rootable
            for $name<$($param),* $(, $hasher)?>
        {
            type Of<'a> = $name<$($param::Of<'a>),* $(, $hasher)?>;
        }
    };
}

#[inline]
fn elements<'a, 'gc, T: Trace<'gc> + 'a>(
    all: impl IntoIterator<Item = &'a T>,
    tracer: &mut Tracer,
) {
    for element in all {
        element.trace(tracer);
    }
}

#[inline]
fn entries<'a, 'gc, K: Trace<'gc> + 'a, V: Trace<'gc> + 'a>(
    all: impl IntoIterator<Item = (&'a K, &'a V)>,
    tracer: &mut Tracer,
) {
    for (key, value) in all {
        key.trace(tracer);
        value.trace(tracer);
    }
}

container!(Option<T>, |all, tracer| elements(all, tracer));
container!(Vec<T>, |all, tracer| elements(all, tracer));
container!(VecDeque<T>, |all, tracer| elements(all, tracer));
container!(LinkedList<T>, |all, tracer| elements(all, tracer));
container!(BinaryHeap<T>, |all, tracer| elements(all, tracer));
container!(BTreeSet<T>, |all, tracer| elements(all, tracer));
container!(HashSet<T; S>, |all, tracer| elements(all, tracer));
container!(BTreeMap<K, V>, |all, tracer| entries(all, tracer));
container!(HashMap<K, V; S>, |all, tracer| entries(all, tracer));
container!(Reverse<T>, |this, tracer| this.0.trace(tracer));
container!(RangeFrom<T>, |range, tracer| range.start.trace(tracer));
container!(RangeTo<T>, |range, tracer| range.end.trace(tracer));
container!(RangeToInclusive<T>, |range, tracer| range.end.trace(tracer));
container!(Range<T>, |range, tracer| {
    elements([&range.start, &range.end], tracer)
});
container!(RangeInclusive<T>, |range, tracer| {
    elements([range.start(), range.end()], tracer)
});
container!(Bound<T>, |bound, tracer| match bound {
    Bound::Included(value) | Bound::Excluded(value) => value.trace(tracer),
    Bound::Unbounded => {}
});
container!(Result<T, E>, |result, tracer| match result {
    Ok(value) => value.trace(tracer),
    Err(error) => error.trace(tracer),
});
container!(ControlFlow<B, C>, |flow, tracer| match flow {
    ControlFlow::Break(value) => value.trace(tracer),
    ControlFlow::Continue(value) => value.trace(tracer),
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
    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        if T::has_pointers() {
            elements(self, tracer);
        }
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

    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        self.as_slice().trace(tracer);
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

macro_rules! owning_pointers {
    ($($name:ident),*) => {$(
        // SAFETY: it reports its target, once for each owner, so no owner relies on another.
        unsafe impl<'gc, T: ?Sized + Trace<'gc>> Trace<'gc> for $name<T> {
            #[inline]
            fn trace(&self, tracer: &mut Tracer) {
                T::trace(self, tracer);
            }
        }
    )*};
}

owning_pointers!(Box, Arc);
rootable_around_unsized!(Box, Arc, PhantomData);
