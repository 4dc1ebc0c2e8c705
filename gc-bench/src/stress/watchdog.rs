//! Notices a thread, or the collector, that has stopped getting anywhere.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub const TICK: Duration = Duration::from_millis(50);
/// Counted in ticks rather than by the clock, so that a suspended process is not taken for hung.
const PATIENCE: u32 = 1200;

/// Counts one thread's scopes, or the cycles. Each has a cache line to itself.
#[repr(align(128))]
pub struct Pulse(AtomicU64);

impl Pulse {
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    pub fn beat(&self) {
        self.0.fetch_add(1, Relaxed);
    }

    pub fn count(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

pub struct Watchdog<'a> {
    name: String,
    pulse: &'a Pulse,
    last_count: u64,
    silent_ticks: u32,
}

impl<'a> Watchdog<'a> {
    pub fn new(name: String, pulse: &'a Pulse) -> Self {
        Self {
            name,
            pulse,
            last_count: 0,
            silent_ticks: 0,
        }
    }

    /// Panics once the pulse has been still for too many ticks.
    pub fn tick(&mut self) {
        let count = self.pulse.count();
        if std::mem::replace(&mut self.last_count, count) != count {
            self.silent_ticks = 0;
        }
        self.silent_ticks += 1;
        assert!(
            self.silent_ticks <= PATIENCE,
            "{} has hung: no progress for {:?}",
            self.name,
            TICK * PATIENCE
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_pulse_that_stays_still_is_a_hang() {
        let pulse = Pulse::new();
        let mut watchdog = Watchdog::new("thread 0".into(), &pulse);
        for _ in 0..3 {
            pulse.beat();
            (0..PATIENCE).for_each(|_| watchdog.tick());
        }
        assert!(std::panic::catch_unwind(move || watchdog.tick()).is_err());
    }
}
