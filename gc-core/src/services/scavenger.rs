//! Keeps resident memory near what the heap needs: faults huge pages in ahead of a growing heap,
//! and gives back what a shrunken one has left. `expected` is the memory it will want at its goal.
//!
//! A small heap that has taken no span for a while is *at rest*. It keeps nothing for its goal,
//! since a process may have thousands of them, and a few megabytes are quick to get back.

use std::sync::atomic::AtomicU8;
use std::time::Duration;

use crate::alloc::Space;
use crate::memory::{Block, Pages};
use crate::sync::{Flag, Gauge, Moment, Relaxed};

/// Free memory goes back once it has been unneeded for one to two of these.
const PERIOD: Duration = Duration::from_secs(1);
/// Bytes. A heap is small if it expects no more, as under the least goal at twice the usual `GOGC`.
const SMALL: usize = 12 << 20;
/// Bytes in use that are not worth a cycle, even at rest.
const NEGLIGIBLE: u64 = 96 << 10;

const STIRRED: u8 = 0;
const QUIET: u8 = 1;
const RESTING: u8 = 2;

#[derive(Default)]
pub(crate) struct Scavenger {
    period_began: Moment,
    is_growing: Flag,
    /// One of the three above. Relaxed, since it guards no memory.
    pulse: AtomicU8,
    quiet_since: Moment,
    /// The last cycle that coming to rest asked for, and the bytes in use that it left.
    rest_cycle: Gauge,
    kept: Gauge,
}

impl Scavenger {
    pub fn is_growing(&self) -> bool {
        self.is_growing.get()
    }

    /// Called as a span is taken. Says whether a worker must wake, to fault pages in or to watch
    /// for the next rest.
    pub fn watch_growth(&self, space: &Space, expected: usize) -> bool {
        let starts = !self.is_growing() && space.with_pages(|pages| pages.is_short(expected, 2));
        if starts {
            self.is_growing.set(true);
        }
        let stirs =
            self.pulse.load(Relaxed) != STIRRED && self.pulse.swap(STIRRED, Relaxed) == RESTING;
        starts || stirs
    }

    /// Faults in one huge page if the heap is growing, and says whether it did.
    pub fn fault_in_ahead(&self, space: &Space, expected: usize) -> bool {
        let faulted = self.is_growing() && flip(space, |pages| pages.take_huge_page(expected));
        if !faulted {
            self.is_growing.set(false);
        }
        faulted
    }

    pub fn is_resting(&self, expected: usize) -> bool {
        expected <= SMALL && self.pulse.load(Relaxed) == RESTING
    }

    /// Calls `on_rest` as the heap comes to rest. Returns how long until the next look, if any.
    pub fn watch_rest(
        &self,
        expected: usize,
        now: Duration,
        has_open_scope: impl FnOnce() -> bool,
        on_rest: impl FnOnce(),
    ) -> Option<Duration> {
        if expected > SMALL || self.is_resting(expected) {
            return None;
        }
        let moves = |from, to| (self.pulse.compare_exchange(from, to, Relaxed, Relaxed)).is_ok();
        // A cycle would only wait for that scope, and then warn of it.
        if moves(STIRRED, QUIET) || has_open_scope() {
            self.quiet_since.set(now);
        } else if now.abs_diff(self.quiet_since.get()) >= PERIOD && moves(QUIET, RESTING) {
            on_rest();
            return Some(Duration::ZERO);
        }
        Some(PERIOD / 2)
    }

    /// Whether a heap that has just come to rest, after this many `cycles`, should have one more.
    /// A trickle of allocation earns one only when it adds up.
    pub fn claim_rest_cycle(&self, space: &Space, cycles: u64) -> bool {
        let in_use = space.in_use();
        let is_due = (NEGLIGIBLE..=SMALL as u64).contains(&in_use)
            && (cycles != self.rest_cycle.get() || in_use > self.kept.get() / 4 * 5);
        if is_due {
            self.rest_cycle.set(cycles + 1);
            self.kept.set(in_use);
        }
        is_due
    }

    /// Gives back one block of free memory if any is due, and says whether it did.
    pub fn release_some(&self, space: &Space, expected: usize, now: Duration) -> bool {
        if self.is_resting(expected) {
            self.kept.set(self.kept.get().min(space.in_use()));
            return space.trim_surplus(0) || flip(space, Pages::take_spare);
        }
        let take = |pages: &mut Pages| {
            if now.abs_diff(self.period_began.get()) >= PERIOD {
                self.period_began.set(now);
                pages.begin_period();
            }
            pages.take_unneeded(expected)
        };
        !cfg!(loom) && (space.trim_surplus(expected) || flip(space, take))
    }

    /// How long until there may be memory to give back, if ever.
    pub fn next_look(&self, space: &Space, expected: usize) -> Option<Duration> {
        let is_settling = || space.with_pages(|pages| pages.is_settling(expected));
        (!self.is_resting(expected) && is_settling()).then_some(PERIOD / 2)
    }
}

fn flip(space: &Space, take: impl FnOnce(&mut Pages) -> Option<Block>) -> bool {
    let Some(mut block) = space.with_pages(take) else {
        return false;
    };
    let is_done = block.flip();
    space.with_pages(|pages| pages.put_back(block));
    is_done
}
