//! The progress bar. Workloads only store to a counter, and another thread draws.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

const REDRAW: Duration = Duration::from_millis(100);

/// One thread's finished steps, on a cache line of its own.
///
/// It has one writer and publishes no other memory, so every access is relaxed.
#[derive(Default)]
#[repr(align(128))]
pub struct StepCounter(AtomicU64);

impl StepCounter {
    #[inline]
    pub fn advance(&self, steps: u64) {
        self.0.store(self.0.load(Relaxed) + steps, Relaxed);
    }
}

/// A bar on standard error over all threads' steps.
pub struct Progress {
    counters: Vec<StepCounter>,
    bar: ProgressBar,
}

impl Progress {
    pub fn new(threads: usize, steps_each: u64) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {elapsed}")
            .expect("the template is valid");
        Self {
            counters: (0..threads).map(|_| StepCounter::default()).collect(),
            bar: ProgressBar::new(steps_each.saturating_mul(threads as u64)).with_style(style),
        }
    }

    pub fn counters(&self) -> impl Iterator<Item = &StepCounter> {
        self.counters.iter()
    }

    /// Whether standard error is a terminal.
    pub fn is_visible(&self) -> bool {
        !self.bar.is_hidden()
    }

    /// Redraws until the channel's sender is dropped, then erases the bar.
    pub fn show_until(&self, finished: Receiver<()>) {
        while finished.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout) {
            self.bar
                .set_position(self.counters().map(|steps| steps.0.load(Relaxed)).sum());
        }
        self.bar.finish_and_clear();
    }
}
