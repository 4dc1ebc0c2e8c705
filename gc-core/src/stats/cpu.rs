//! The collector's processor time, by class.

use std::ops::{Add, AddAssign, Sub};
use std::time::Duration;

/// Time that threads spent working for the collector, summed over the threads.
///
/// It is read from the wall clock, so it includes time for which a working thread had no core.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CpuTimes {
    /// Marking by mutators, to pay for what they allocated, as they lock a mutex, or in `collect`.
    pub assist: Duration,
    /// Marking by workers, within their share of the cores.
    pub background: Duration,
    /// Marking by workers on cores that no mutator wanted.
    pub idle: Duration,
    /// Work inside pauses, which one thread does. The trace line counts it on every core.
    pub pause: Duration,
    /// Sweeping, on any thread.
    pub sweep: Duration,
}

impl CpuTimes {
    /// The sum of all five classes.
    pub fn total(&self) -> Duration {
        self.assist + self.background + self.idle + self.pause + self.sweep
    }

    /// Go's measure of pauses: they keep every core from the program.
    pub(crate) fn pause_on(&self, cores: usize) -> Duration {
        self.pause.saturating_mul(cores as u32)
    }

    fn combine(self, other: Self, each: fn(Duration, Duration) -> Duration) -> Self {
        Self {
            assist: each(self.assist, other.assist),
            background: each(self.background, other.background),
            idle: each(self.idle, other.idle),
            pause: each(self.pause, other.pause),
            sweep: each(self.sweep, other.sweep),
        }
    }
}

impl Add for CpuTimes {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, Duration::saturating_add)
    }
}

impl AddAssign for CpuTimes {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// The time between two readings. Each class stops at zero.
impl Sub for CpuTimes {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        self.combine(earlier, Duration::saturating_sub)
    }
}
