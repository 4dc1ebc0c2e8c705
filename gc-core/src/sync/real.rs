//! The primitives of a real build.

use std::time::Duration;

pub(crate) use crossbeam_queue::SegQueue as Queue;
use crossbeam_utils::Backoff;
pub(crate) use parking_lot::{Mutex, Mutex as PlainMutex};
pub(crate) type HandedCell<T> = std::cell::UnsafeCell<T>;
pub(crate) use std::hint::spin_loop;
pub(crate) use std::sync::atomic::{
    AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize, fence,
};
pub(crate) use std::thread_local;

use crate::system::{Instant, LONGEST_EXACT_WAIT, wait_for};

#[cfg(test)]
type Skew = fn(Duration) -> Duration;

#[cfg(test)]
thread_local! {
    /// Lets a test make this thread's clocks misbehave.
    pub(crate) static SKEW: std::cell::Cell<Option<Skew>> = const { std::cell::Cell::new(None) };
}

/// # Safety
///
/// `place` may be written, and `init` initialises what it is given.
pub(crate) unsafe fn init_handed<T>(place: *mut HandedCell<T>, init: impl FnOnce(*mut T)) {
    init(HandedCell::raw_get(place));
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
        let limit = limit.min(LONGEST_EXACT_WAIT);
        wait_for(limit, || {
            _ = self.changed.wait_for(&mut self.lock.lock(), limit)
        });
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
