//! The primitives of a real build.

use std::sync::atomic::{AtomicU16, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub(crate) use crossbeam_queue::SegQueue as Queue;
use crossbeam_utils::Backoff;
use parking_lot::lock_api::{RawMutex as _, RawMutexFair as _, RawMutexTimed as _};
pub(crate) use parking_lot::{Mutex, Mutex as PlainMutex};
pub(crate) type HandedCell<T> = std::cell::UnsafeCell<T>;
pub(crate) use std::hint::spin_loop;
pub(crate) use std::sync::atomic::{
    AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize, fence,
};
pub(crate) use std::thread_local;

#[cfg(test)]
type Skew = fn(Duration) -> Duration;

#[cfg(test)]
thread_local! {
    /// Lets a test make this thread's clocks misbehave.
    pub(crate) static SKEW: std::cell::Cell<Option<Skew>> = const { std::cell::Cell::new(None) };
}

/// Time since the heap was made.
pub(crate) struct Clock(Instant);

impl Clock {
    pub fn start() -> Self {
        Self(Instant::now())
    }

    #[inline]
    pub fn now(&self) -> Duration {
        #[cfg(test)]
        if let Some(skew) = SKEW.get() {
            return skew(self.0.elapsed());
        }
        self.0.elapsed()
    }

    /// The time since an earlier reading, which is none if the clock has stepped back.
    #[inline]
    pub fn since(&self, start: Duration) -> Duration {
        self.now().saturating_sub(start)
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

/// A waiter that has been overtaken for this long is served in its turn.
const OVERTAKEN: Duration = Duration::from_micros(250);

/// A lock with no guard, since a scope must be able to release one whose guard was forgotten.
///
/// A running thread may overtake sleeping ones, which is fast. While one has waited too long, the
/// lock is handed on in the order of arrival instead.
pub(crate) struct RawLock {
    lock: parking_lot::RawMutex,
    /// How many have waited too long. Relaxed: it only chooses who is next.
    starving: AtomicU16,
}

impl RawLock {
    pub fn new() -> Self {
        Self {
            lock: parking_lot::RawMutex::INIT,
            starving: AtomicU16::new(0),
        }
    }

    /// Waits for the lock, once `try_lock` has failed.
    pub fn lock(&self) {
        if self.lock.try_lock_for(OVERTAKEN).is_none() {
            self.starving.fetch_add(1, Relaxed);
            self.lock.lock();
            self.starving.fetch_sub(1, Relaxed);
        }
    }

    #[inline]
    pub fn try_lock(&self) -> bool {
        self.lock.try_lock().is_some()
    }

    /// # Safety
    ///
    /// This thread holds the lock.
    #[inline]
    pub unsafe fn unlock(&self) {
        // SAFETY: the caller holds the lock.
        unsafe {
            if self.starving.load(Relaxed) == 0 {
                self.lock.unlock(Default::default());
            } else {
                std::hint::cold_path();
                self.lock.unlock_fair(Default::default());
            }
        }
    }
}

/// Threads that take turns at something, none of which is overtaken for long.
pub(crate) struct Line(RawLock);

impl Line {
    pub fn new() -> Self {
        Self(RawLock::new())
    }

    /// Whether anyone is at its head.
    #[inline]
    pub fn exists(&self) -> bool {
        self.0.lock.is_locked()
    }

    /// Runs `turn` at the head of the line. If that panics, the line never moves again.
    pub fn pass(&self, turn: impl FnOnce()) {
        self.0.lock();
        turn();
        // SAFETY: we hold the lock.
        unsafe { self.0.unlock() };
    }
}
