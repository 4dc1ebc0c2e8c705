//! Stands in for `value.rs` with no assembly, which Miri cannot run and WebAssembly lacks.
//!
//! One lock guards every cell. Padding cannot be compared here, so an update is told of each store.

use std::cell::UnsafeCell;
use std::sync::{Mutex, PoisonError};

const IS_ALONE: bool = cfg!(all(target_family = "wasm", not(target_feature = "atomics")));

/// For each update under way whose cell has not been written since, the addresses of the cell and
/// of a local of the update's.
type Updates = Vec<(usize, usize)>;

#[inline(always)]
fn locked<R>(access: impl FnOnce(&mut Updates) -> R) -> R {
    static UPDATES: Mutex<Updates> = Mutex::new(Vec::new());
    access(&mut UPDATES.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Nothing here can fork.
pub(crate) unsafe fn unlock_cells() {}

#[repr(transparent)]
pub(crate) struct AtomicValue<T>(UnsafeCell<T>);

// SAFETY: every access that could race is under the lock, and values only move between threads.
unsafe impl<T: Send> Sync for AtomicValue<T> {}

impl<T: Copy> AtomicValue<T> {
    #[inline]
    pub fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// With one thread the lock is never waited for.
    #[inline]
    pub fn is_lock_free(&self) -> bool {
        IS_ALONE && size_of::<T>().is_power_of_two() && size_of::<T>() <= super::WIDEST_CELL
    }

    #[inline(always)]
    pub fn load(&self) -> T {
        // SAFETY: there is one thread, or we hold the lock.
        let read = || unsafe { self.0.get().read() };
        if IS_ALONE { read() } else { locked(|_| read()) }
    }

    #[inline(always)]
    pub fn store(&self, new: T) {
        self.swap(new);
    }

    #[inline(always)]
    pub fn swap(&self, new: T) -> T {
        locked(|updates| self.replace(new, updates))
    }

    #[inline(always)]
    fn replace(&self, new: T, updates: &mut Updates) -> T {
        if !updates.is_empty() {
            spoil(updates, self.0.get().addr());
        }
        // SAFETY: the list is lent only under the lock.
        unsafe { self.0.get().replace(new) }
    }

    /// Replaces the value with what `change` makes of it, unless that is `None`. Returns the old one.
    pub fn try_update(&self, mut change: impl FnMut(T) -> Option<T>) -> Result<T, T> {
        let update = Update(self.0.get().addr());
        loop {
            locked(|updates| updates.push(update.entry()));
            let old = self.load();
            let new = change(old).ok_or(old)?;
            let is_unchanged = |updates: &Updates| updates.contains(&update.entry());
            if locked(|updates| is_unchanged(updates).then(|| self.replace(new, updates))).is_some()
            {
                return Ok(old);
            }
        }
    }
}

#[cold]
fn spoil(updates: &mut Updates, cell: usize) {
    updates.retain(|update| update.0 != cell);
}

/// Leaves the list however its update ends.
struct Update(usize);

impl Update {
    fn entry(&self) -> (usize, usize) {
        (self.0, std::ptr::from_ref(self).addr())
    }
}

impl Drop for Update {
    fn drop(&mut self) {
        locked(|updates| updates.retain(|&update| update != self.entry()));
    }
}
