//! A value that threads take turns with.

use std::ops::{Deref, DerefMut};

use super::{HandedCell, RawLock};

/// A mutex that starves no one, and is never poisoned, even under loom.
#[derive(Default)]
pub(crate) struct Baton<T> {
    lock: RawLock,
    value: HandedCell<T>,
}

// SAFETY: the value is reached only under the lock.
unsafe impl<T: Send> Sync for Baton<T> {}

/// The pointer is raw, since a reference would outlast the unlocking.
pub(crate) struct Turn<'a, T>(&'a RawLock, *mut T);

impl<T> Baton<T> {
    pub fn new(value: T) -> Self {
        Self {
            lock: RawLock::default(),
            value: HandedCell::new(value),
        }
    }

    #[inline]
    pub fn is_taken(&self) -> bool {
        self.lock.is_locked()
    }

    pub fn take(&self) -> Turn<'_, T> {
        self.lock.lock();
        Turn(&self.lock, self.value.get())
    }

    pub fn try_take(&self) -> Option<Turn<'_, T>> {
        (self.lock.try_lock()).then(|| Turn(&self.lock, self.value.get()))
    }
}

impl<T> Deref for Turn<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: a turn holds the lock.
        unsafe { &*self.1 }
    }
}

impl<T> DerefMut for Turn<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: a turn holds the lock.
        unsafe { &mut *self.1 }
    }
}

impl<T> Drop for Turn<'_, T> {
    fn drop(&mut self) {
        // SAFETY: a turn holds the lock.
        unsafe { self.0.unlock() }
    }
}
