//! An enum in one word.

use std::fmt::Debug;
use std::marker::PhantomData;
use std::num::NonZero;

use super::packing::{Variants, target_of};
use crate::trace::{Walk, forward, trace_by_walking};
use crate::{CellAlign, Identical, Rootable, Trace, Tracer};

/// An enum that fits in a [`Packed`]. Derive it.
pub trait Pack: Copy {
    /// The variants' payloads, as `Result<First, Result<Second, Infallible>>`. Only this is packed,
    /// so nothing is safe because of the two conversions.
    #[doc(hidden)]
    type Variants: Variants;

    #[doc(hidden)]
    fn __split(self) -> Self::Variants;

    #[doc(hidden)]
    fn __join(variants: Self::Variants) -> Self;
}

/// An enum of a float, small values and pointers, NaN-boxed in eight bytes. An `Option` of it is no
/// larger, and a cell of either takes no lock.
///
/// A variant holds nothing, or one of these:
///
/// | Payload | Variants |
/// |---|---|
/// | `f64`. A NaN stays a NaN, but may lose its sign | One |
/// | `bool`, `char`, `f32`, or an integer of up to 32 bits | Any number |
/// | `Gc` or `Identity` of a sized type, `GcStr`, `GcSlice`, `GcAny`, `GcMutex`, `Weak`, `Ephemeron` | 14 |
///
/// ```
/// use gc_core::{GcCell, GcStr, Heap, Pack, Packed, Trace};
///
/// #[derive(Clone, Copy, Trace, Pack)]
/// enum Value<'gc> { Nil, Int(i32), Float(f64), Text(GcStr<'gc>) }
///
/// Heap::new().enter(|cx| {
///     let cell = cx.alloc(GcCell::new(Packed::new(Value::Float(0.5))));
///     cell.set(cx, Value::Text(cx.alloc_thin_str("half")).into());
///     assert!(matches!(cell.get().get(), Value::Text(text) if text == "half"));
/// });
/// ```
///
/// Anything else does not compile, so no value is ever out of range.
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy, gc_core::Pack)]
/// enum Value { Int(i64) }
/// ```
///
/// ```compile_fail,E0080
/// #[derive(Clone, Copy, gc_core::Pack)]
/// enum Length { Feet(f64), Metres(f64) }
///
/// gc_core::Packed::new(Length::Feet(1.0));
/// ```
#[repr(transparent)]
pub struct Packed<E>(NonZero<u64>, PhantomData<fn(E) -> E>);

impl<E: Pack> Packed<E> {
    /// Packs a value.
    #[inline(always)]
    pub fn new(value: E) -> Self {
        Self(value.__split().pack(), PhantomData)
    }

    /// The value, to match on.
    #[inline(always)]
    pub fn get(self) -> E {
        // SAFETY: the word was packed as this type, under a brand of the same heap.
        E::__join(unsafe { E::Variants::unpack(self.0.get()) })
    }
}

// SAFETY: it reports the word's one pointer, whose brand is the payloads'.
unsafe impl<'gc, E: Trace<'gc> + Pack<Variants: Trace<'gc>>> Trace<'gc> for Packed<E> {
    #[inline(always)]
    fn has_pointers() -> bool {
        E::Variants::has_pointers()
    }

    trace_by_walking!();

    #[inline(always)]
    fn __walk<'a>(&'a self, tracer: &mut Tracer, walk: Walk<'a, 'gc>) {
        if let Some(target) = target_of(self.0) {
            walk.pointer(target, tracer);
        }
    }
}

// SAFETY: only the brand changes, and no impl of `Pack` can tell one brand from another.
unsafe impl<E: Rootable> Rootable for Packed<E>
where
    for<'a> E::Of<'a>: Pack<Variants: Trace<'a>>,
{
    type Of<'a> = Packed<E::Of<'a>>;
}

impl<E> CellAlign for Packed<E> {
    type Align = ();
}

impl<E> Identical for Packed<E> {
    #[inline]
    fn is_identical(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<E> Clone for Packed<E> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Packed<E> {}

impl<E: Pack> From<E> for Packed<E> {
    #[inline(always)]
    fn from(value: E) -> Self {
        Self::new(value)
    }
}

impl<E: Pack + Default> Default for Packed<E> {
    fn default() -> Self {
        Self::new(E::default())
    }
}

forward!([E: Pack] Packed<E> where [E], |packed: &Self| packed.get() => PartialEq, Debug);
