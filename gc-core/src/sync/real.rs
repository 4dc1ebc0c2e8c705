//! The primitives of a real build.

use std::time::{Duration, Instant};

pub(crate) use crossbeam_queue::SegQueue as Queue;
use crossbeam_utils::Backoff;
use parking_lot::lock_api::RawMutex as _;
pub(crate) use parking_lot::{Mutex, Mutex as PlainMutex};
pub(crate) type HandedCell<T> = std::cell::UnsafeCell<T>;
pub(crate) use std::hint::spin_loop;
pub(crate) use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize, fence};
pub(crate) use std::thread_local;

/// Time since the heap was made.
pub(crate) struct Clock(Instant);

impl Clock {
    pub fn start() -> Self {
        Self(Instant::now())
    }

    #[inline]
    pub fn now(&self) -> Duration {
        self.0.elapsed()
    }

    /// Spins until `done`, for at most `limit`, and says whether it came true.
    pub fn spin_until(&self, limit: Duration, mut done: impl FnMut() -> bool) -> bool {
        let start = Instant::now();
        while !done() {
            if start.elapsed() >= limit {
                return false;
            }
            spin_loop();
        }
        true
    }
}

/// Wakes threads that wait for progress. Every wait is bounded, so a lost signal only costs time.
#[derive(Default)]
pub(crate) struct Signal {
    lock: Mutex<()>,
    changed: parking_lot::Condvar,
}

impl Signal {
    pub fn wait(&self, limit: Duration) {
        self.changed.wait_for(&mut self.lock.lock(), limit);
    }

    pub fn notify(&self) {
        self.changed.notify_all();
    }
}

/// Waits for another thread to finish a few instructions.
pub(crate) fn wait_briefly(mut done: impl FnMut() -> bool) {
    let backoff = Backoff::new();
    while !done() {
        backoff.snooze();
    }
}

/// A lock with no guard, since a scope must be able to release one whose guard was forgotten.
pub(crate) struct RawLock(parking_lot::RawMutex);

impl RawLock {
    pub fn new() -> Self {
        Self(parking_lot::RawMutex::INIT)
    }

    #[inline]
    pub fn lock(&self) {
        self.0.lock();
    }

    #[inline]
    pub fn try_lock(&self) -> bool {
        self.0.try_lock().is_some()
    }

    /// # Safety
    ///
    /// This thread holds the lock.
    #[inline]
    pub unsafe fn unlock(&self) {
        // SAFETY: the caller holds the lock.
        unsafe { self.0.unlock(Default::default()) }
    }
}
