//! The clock, and short waits.

use std::time::Duration;

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub(crate) use std::{thread::sleep, time::Instant};

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub(crate) use counted::{Instant, sleep};

use super::HAS_THREADS;

/// The longest wait that `wait_for` keeps to within about a millisecond.
#[cfg(not(loom))]
pub(crate) const LONGEST_EXACT_WAIT: Duration = if cfg!(windows) { FINE } else { Duration::MAX };
const FINE: Duration = Duration::from_millis(1);

/// Waits for `limit` by `wait`, which another thread can cut short, or else sleeps. Windows rounds
/// such a wait up to its tick of 15.6 ms, where std's `sleep` has a finer timer.
pub(crate) fn wait_for(limit: Duration, wait: impl FnOnce()) {
    if !HAS_THREADS || cfg!(windows) && limit <= FINE {
        sleep(limit);
    } else {
        wait();
    }
}

#[cfg(feature = "profile")]
pub(crate) fn wall_clock() -> std::time::SystemTime {
    if cfg!(all(target_family = "wasm", target_os = "unknown")) {
        std::time::UNIX_EPOCH
    } else {
        std::time::SystemTime::now()
    }
}

/// Bare WebAssembly has no clock, and importing one would tie users to one host. Here time passes
/// as it is read, so every bounded wait and budget still ends.
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod counted {
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
    use std::time::Duration;

    /// The collector reads the clock about this often while it works.
    const TICK: Duration = Duration::from_micros(2);

    /// In nanoseconds. Relaxed, since it orders nothing.
    static NOW: AtomicU64 = AtomicU64::new(0);

    pub(crate) struct Instant(Duration);

    impl Instant {
        pub fn now() -> Self {
            sleep(TICK);
            Self(Duration::from_nanos(NOW.load(Relaxed)))
        }

        pub fn elapsed(&self) -> Duration {
            Self::now().0.saturating_sub(self.0)
        }
    }

    pub(crate) fn sleep(time: Duration) {
        NOW.fetch_add(time.as_nanos() as u64, Relaxed);
    }
}
