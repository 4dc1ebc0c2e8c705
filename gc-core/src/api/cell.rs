//! The mutable field.

use std::fmt;

use super::{Gc, GcAny, GcMutex, GcSlice, GcStr, Identity, Mutator, Weak};
use crate::sync::AtomicValue;
use crate::trace::forward;
use crate::{CellAlign, Rootable, Trace, Tracer};

/// A field that any thread can read and replace, atomically. Stores release and loads acquire.
///
/// It takes no lock if the value is 1, 2, 4 or 8 bytes, or 16 on aarch64 and on x86-64 with AVX,
/// and the cell is aligned to that size. The cell sees to that for thin pointers, primitives,
/// derived types with no type parameters, and options of them that need no tag. Other values share
/// a table of locks.
#[repr(C)]
pub struct GcCell<T: CellAlign> {
    align: [T::Align; 0],
    value: AtomicValue<T>,
}

// SAFETY: the first field is empty, and values only move between threads.
unsafe impl<T: CellAlign + Send> Send for GcCell<T> {}
// SAFETY: as above.
unsafe impl<T: CellAlign + Send> Sync for GcCell<T> {}

impl<T: CellAlign + Copy> GcCell<T> {
    /// Whether every cell of this type is read and written with no lock, wherever it lies. For 16
    /// bytes on x86-64 it assumes AVX, which [`is_lock_free`](Self::is_lock_free) checks.
    ///
    /// ```
    /// # use gc_core::GcCell;
    /// const { assert!(GcCell::<Option<u32>>::IS_LOCK_FREE && !GcCell::<[u64; 3]>::IS_LOCK_FREE) };
    /// ```
    pub const IS_LOCK_FREE: bool = {
        // A size is a multiple of its alignment, which is a power of two.
        size_of::<T>() == align_of::<Self>() && size_of::<T>() <= crate::sync::WIDEST_CELL
    };

    /// A cell that holds `value`.
    #[inline(always)]
    pub fn new(value: T) -> Self {
        Self {
            align: [],
            value: AtomicValue::new(value),
        }
    }

    /// The value.
    #[inline(always)]
    pub fn get(&self) -> T {
        self.value.load()
    }

    /// Replaces the value, through the write barrier.
    #[inline(always)]
    pub fn set<'gc>(&self, cx: &Mutator<'gc>, value: T)
    where
        T: Trace<'gc>,
    {
        cx.barrier(self, value);
        self.value.store(value);
    }

    /// Replaces the value and returns the old one, in one atomic step.
    #[inline]
    pub fn swap<'gc>(&self, cx: &Mutator<'gc>, value: T) -> T
    where
        T: Trace<'gc>,
    {
        cx.barrier(self, value);
        self.value.swap(value)
    }

    /// Replaces the value with what `change` makes of it, atomically, and returns the old one.
    /// `change` runs again if another thread got there first.
    #[inline]
    pub fn update<'gc>(&self, cx: &Mutator<'gc>, mut change: impl FnMut(T) -> T) -> T
    where
        T: Trace<'gc>,
    {
        self.try_update(cx, |old| Some(change(old)))
            .unwrap_or_else(|old| old)
    }

    /// As [`update`](Self::update), but leaves the value if `change` gives `None`.
    ///
    /// # Errors
    ///
    /// The value that was left.
    #[inline]
    pub fn try_update<'gc>(
        &self,
        cx: &Mutator<'gc>,
        mut change: impl FnMut(T) -> Option<T>,
    ) -> Result<T, T>
    where
        T: Trace<'gc>,
    {
        self.value
            .try_update(|old| change(old).inspect(|&new| cx.barrier(self, new)))
    }

    /// Stores `new` if the cell holds `current`, and returns what it held.
    ///
    /// Pointers are compared by address. An address is not reused while a scope can hold it, so
    /// there is no ABA problem.
    ///
    /// # Errors
    ///
    /// What it holds, if that is not `current`.
    #[inline]
    pub fn compare_exchange<'gc>(&self, cx: &Mutator<'gc>, current: T, new: T) -> Result<T, T>
    where
        T: Trace<'gc> + Identical,
    {
        self.try_update(cx, |found| found.is_identical(&current).then_some(new))
    }

    /// Whether this cell is read and written with no lock.
    pub fn is_lock_free(&self) -> bool {
        self.value.is_lock_free()
    }
}

// SAFETY: it reports the value that it holds now, and any later one goes through the barrier.
#[diagnostic::do_not_recommend]
unsafe impl<'gc, T: Trace<'gc> + CellAlign + Copy> Trace<'gc> for GcCell<T> {
    #[inline(always)]
    fn has_pointers() -> bool {
        T::has_pointers()
    }

    #[inline(always)]
    fn trace(&self, tracer: &mut Tracer) {
        if T::has_pointers() {
            self.get().trace(tracer);
        }
    }
}

// SAFETY: only the brand changes.
unsafe impl<T: Rootable + CellAlign> Rootable for GcCell<T>
where
    for<'a> T::Of<'a>: CellAlign + Copy,
{
    type Of<'a> = GcCell<T::Of<'a>>;
}

impl<T: CellAlign + Copy + Default> Default for GcCell<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: CellAlign + Copy> From<T> for GcCell<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: CellAlign + Copy> Clone for GcCell<T> {
    fn clone(&self) -> Self {
        Self::new(self.get())
    }
}

forward!([T: CellAlign + Copy] GcCell<T> where [T], Self::get => PartialEq, Eq);

impl<T: CellAlign + Copy + fmt::Debug> fmt::Debug for GcCell<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("GcCell").field(&self.get()).finish()
    }
}

/// Sameness as [`GcCell::compare_exchange`] sees it: pointers by address, and numbers by their bits.
pub trait Identical {
    /// Whether the two are interchangeable.
    fn is_identical(&self, other: &Self) -> bool;
}

macro_rules! identical_by {
    ($([$($generics:tt)*] $type:ty => $key:expr;)*) => {$(
        impl<$($generics)*> Identical for $type {
            #[inline]
            fn is_identical(&self, other: &Self) -> bool {
                $key(*self) == $key(*other)
            }
        }
    )*};
}

identical_by! {
    [T: ?Sized] Gc<'_, T> => |gc| (Gc::addr(gc), size_of_val::<T>(&gc));
    [T: ?Sized] Identity<'_, T> => std::convert::identity;
    [T: ?Sized] Weak<'_, T> => Weak::addr;
    [T, H] GcSlice<'_, T, H> => GcSlice::addr;
    [T] GcMutex<'_, T> => GcMutex::addr;
    [] GcStr<'_> => GcStr::addr;
    [] GcAny<'_> => GcAny::addr;
    [] f32 => f32::to_bits;
    [] f64 => f64::to_bits;
}

macro_rules! identical_if_equal {
    ($($type:ty),*) => { identical_by! { $([] $type => std::convert::identity;)* } };
}
identical_if_equal!(
    bool, char, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize
);

impl<T: Identical> Identical for Option<T> {
    #[inline]
    fn is_identical(&self, other: &Self) -> bool {
        match (self, other) {
            (Some(this), Some(other)) => this.is_identical(other),
            (this, other) => this.is_none() && other.is_none(),
        }
    }
}

impl<A: Identical, B: Identical> Identical for (A, B) {
    #[inline]
    fn is_identical(&self, other: &Self) -> bool {
        self.0.is_identical(&other.0) && self.1.is_identical(&other.1)
    }
}
