//! Atomic access to any `Copy` value. Loads acquire and stores release, as rule 1 requires.
//!
//! A value may have padding, which must not be read as an integer, so words stay `MaybeUninit`.
//! A cell cannot move while it is shared, so all its users choose the same method from its address.

use std::cell::UnsafeCell;
use std::mem::{MaybeUninit, transmute_copy};
use std::slice::from_raw_parts;

use atomic_maybe_uninit::AtomicMaybeUninit;
use crossbeam_utils::CachePadded;

use super::{AcqRel, Acquire, Mutex, Release, tsan};

/// A unit that the processor reads and writes whole.
///
/// Each method's pointer is valid, aligned to the unit's size, and only ever accessed this way.
pub(super) trait Unit {
    type Bits: Copy;
    unsafe fn load(place: *mut Self::Bits) -> Self::Bits;
    unsafe fn store(place: *mut Self::Bits, bits: Self::Bits);
    unsafe fn swap_if(
        place: *mut Self::Bits,
        old: Self::Bits,
        new: Self::Bits,
    ) -> Result<(), Self::Bits>;

    /// As `load`, in sight of ThreadSanitizer.
    #[inline(always)]
    unsafe fn observe(place: *mut Self::Bits) -> Self::Bits {
        // SAFETY: the trait's contract.
        unsafe {
            let bits = Self::load(place);
            tsan::acquired(place);
            bits
        }
    }
}

macro_rules! units {
    ($($int:ty),*) => {$(
        impl Unit for $int {
            type Bits = MaybeUninit<$int>;

            #[inline(always)]
            unsafe fn load(place: *mut Self::Bits) -> Self::Bits {
                // SAFETY: the trait's contract.
                unsafe { AtomicMaybeUninit::from_ptr(place) }.load(Acquire)
            }

            #[inline(always)]
            unsafe fn store(place: *mut Self::Bits, bits: Self::Bits) {
                // SAFETY: the trait's contract.
                unsafe { AtomicMaybeUninit::from_ptr(place) }.store(bits, Release);
            }

            #[inline(always)]
            unsafe fn swap_if(place: *mut Self::Bits, old: Self::Bits, new: Self::Bits) -> Result<(), Self::Bits> {
                // SAFETY: the trait's contract.
                unsafe { AtomicMaybeUninit::from_ptr(place) }.compare_exchange(old, new, AcqRel, Acquire).map(drop)
            }
        }
    )*};
}
units!(u8, u16, u32, u64);
#[cfg(target_arch = "aarch64")]
units!(u128);

/// Evaluates `$atomic` with `$unit` naming the unit that fits the cell, or `$locked` if none does.
macro_rules! by_unit {
    ($cell:ident, $unit:ident => $atomic:expr, $locked:expr) => {
        match size_of::<T>() {
            1 => {
                type $unit = u8;
                $atomic
            }
            2 if $cell.is_aligned() => {
                type $unit = u16;
                $atomic
            }
            4 if $cell.is_aligned() => {
                type $unit = u32;
                $atomic
            }
            8 if $cell.is_aligned() => {
                type $unit = u64;
                $atomic
            }
            #[cfg(target_arch = "x86_64")]
            16 if $cell.is_aligned() && super::wide::is_supported() => {
                type $unit = super::wide::Wide;
                $atomic
            }
            #[cfg(target_arch = "aarch64")]
            16 if $cell.is_aligned() => {
                type $unit = u128;
                $atomic
            }
            _ => $locked,
        }
    };
}

/// Passes sixteen bytes to and from the lock in registers. Passed by address, the value would be
/// kept in memory on the lock-free path too, where reading a tag back as a word stalls.
#[derive(Clone, Copy)]
#[repr(C)]
struct Halves(MaybeUninit<u64>, MaybeUninit<u64>);

static STRIPES: [CachePadded<Mutex<()>>; 67] = [const { CachePadded::new(Mutex::new(())) }; 67];

/// Frees the stripes that threads held as the process forked.
///
/// # Safety
///
/// No thread that holds one is still running.
pub(crate) unsafe fn unlock_cells() {
    for stripe in STRIPES.iter().filter(|stripe| stripe.is_locked()) {
        // SAFETY: the caller's promise.
        unsafe { stripe.force_unlock(Default::default()) };
    }
}

#[repr(transparent)]
pub(crate) struct AtomicValue<T>(UnsafeCell<MaybeUninit<T>>);

// SAFETY: every access is atomic or under the cell's stripe, and values only move between threads.
unsafe impl<T: Send> Sync for AtomicValue<T> {}

impl<T: Copy> AtomicValue<T> {
    #[inline]
    pub fn new(value: T) -> Self {
        Self(UnsafeCell::new(MaybeUninit::new(value)))
    }

    #[inline(always)]
    fn is_aligned(&self) -> bool {
        align_of::<T>() >= size_of::<T>() || self.0.get().addr().is_multiple_of(size_of::<T>())
    }

    #[inline]
    pub fn is_lock_free(&self) -> bool {
        by_unit!(self, U => size_of::<<U as Unit>::Bits>() == size_of::<T>(), false)
    }

    #[inline(always)]
    pub fn load(&self) -> T {
        // SAFETY: the unit has the size of `T`, and the cell always holds a whole `T`.
        by_unit!(self, U => unsafe { transmute_copy(&U::observe(self.0.get().cast())) }, self.load_locked())
    }

    #[inline(always)]
    pub fn store(&self, new: T) {
        // SAFETY: the unit has the size of `T`, and admits padding.
        by_unit!(self, U => unsafe { tsan::releasing(self.0.get()); U::store(self.0.get().cast(), transmute_copy(&new)) }, self.store_locked(new))
    }

    #[inline(always)]
    fn load_locked(&self) -> T {
        if size_of::<T>() != size_of::<Halves>() {
            return self.locked(|value| *value);
        }
        // SAFETY: the sizes agree, and the halves admit padding.
        unsafe { transmute_copy(&self.locked(|value| transmute_copy::<T, Halves>(value))) }
    }

    #[inline(always)]
    fn store_locked(&self, new: T) {
        if size_of::<T>() != size_of::<Halves>() {
            return self.locked(|value| *value = new);
        }
        // SAFETY: as in `load_locked`.
        unsafe {
            let halves = transmute_copy::<T, Halves>(&new);
            self.locked(move |value| *value = transmute_copy(&halves));
        }
    }

    #[inline]
    pub fn swap(&self, new: T) -> T {
        if self.is_lock_free() {
            self.try_update(|_| Some(new)).unwrap_or_else(|old| old)
        } else {
            self.locked(|value| std::mem::replace(value, new))
        }
    }

    /// Replaces the value with what `change` makes of it, unless that is `None`. Returns the old one.
    #[inline]
    pub fn try_update(&self, change: impl FnMut(T) -> Option<T>) -> Result<T, T> {
        // SAFETY: the unit fits the cell.
        by_unit!(self, U => unsafe { self.update_unit::<U>(change) }, self.update_locked(change))
    }

    /// # Safety
    ///
    /// `U` is the unit that `by_unit` chose.
    #[inline]
    unsafe fn update_unit<U: Unit>(&self, mut change: impl FnMut(T) -> Option<T>) -> Result<T, T> {
        let place = self.0.get().cast();
        // SAFETY: as in `load` and `store`. A failure returns the bits in memory, padding included.
        unsafe {
            let mut bits = U::observe(place);
            loop {
                let old = transmute_copy(&bits);
                let new = transmute_copy(&change(old).ok_or(old)?);
                tsan::releasing(place);
                let swapped = U::swap_if(place, bits, new);
                tsan::acquired(place);
                match swapped {
                    Ok(()) => return Ok(old),
                    Err(found) => bits = found,
                }
            }
        }
    }

    /// `change` may use other cells on the same stripe, so it runs with the lock released.
    fn update_locked(&self, mut change: impl FnMut(T) -> Option<T>) -> Result<T, T> {
        loop {
            let mut copy = MaybeUninit::<T>::uninit();
            let old = self.locked(|value| {
                let bytes = frozen(value);
                // SAFETY: the copy is a local of the same size.
                unsafe { (copy.as_mut_ptr().cast::<u8>()).copy_from(bytes.as_ptr(), bytes.len()) };
                *value
            });
            // SAFETY: every byte was just written.
            let before = unsafe { from_raw_parts(copy.as_ptr().cast::<u8>(), size_of::<T>()) };
            let new = change(old).ok_or(old)?;
            let stored = self.locked(|value| (frozen(value) == before).then(|| *value = new));
            if stored.is_some() {
                return Ok(old);
            }
        }
    }

    #[inline(never)]
    fn locked<R>(&self, access: impl FnOnce(&mut T) -> R) -> R {
        let _stripe = STRIPES[self.0.get().addr() % STRIPES.len()].lock();
        // SAFETY: every access to this cell holds the same stripe.
        access(unsafe { (*self.0.get()).assume_init_mut() })
    }
}

/// The bytes that memory holds for a value, with whatever lies in its padding.
#[inline]
fn frozen<T>(value: &mut T) -> &[u8] {
    let start = std::ptr::from_mut(value).cast::<u8>();
    // SAFETY: the empty assembly stands for code that gives each uninitialised byte some value.
    unsafe {
        std::arch::asm!("/* {0} */", in(reg) start, options(nostack, preserves_flags));
        from_raw_parts(start, size_of::<T>())
    }
}
