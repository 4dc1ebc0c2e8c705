//! How far cycles have come, for threads other than the driver. They are numbered from 1.

use std::time::Duration;

use super::driver::Driver;
use crate::protocol::{Rounds, State};
use crate::sync::{AcqRel, Acquire, AtomicU64, Baton, Flag, Gauge, Moment, Release, Signal};
use crate::walk::SecondMark;

pub(crate) const WRECKED: &str =
    "the collector panicked part way through a step, so this heap collects no more";

#[derive(Default)]
pub(crate) struct Status {
    driver: Baton<Driver>,
    /// Each is the latest cycle to have got that far. A forced one was requested by a user.
    requested: Gauge,
    forced: Gauge,
    started: AtomicU64,
    ended: Gauge,
    swept: AtomicU64,
    /// Whether `ended` is past `swept`, which refills ask with no ordering.
    is_sweeping: Flag,
    /// Whether the driver has unwound. Its lock orders this for the next driver.
    is_wrecked: Flag,
    /// When a held thread last reopened the gate.
    gate_forced: Moment,
    /// Notified when the round changes, the gate opens or a sweep ends.
    progress: Signal,
    second_mark: SecondMark,
}

impl Status {
    pub(super) fn driver(&self) -> &Baton<Driver> {
        &self.driver
    }

    /// Keeps any cycle from starting or ending until the result is dropped. Every wait of the
    /// driver's is bounded, so a scope may ask too.
    pub fn hold(&self) -> impl Sized + '_ {
        self.driver.take()
    }

    /// Asks for a cycle that starts after this call, and returns its number.
    pub fn request(&self, is_forced: bool) -> u64 {
        // A read-modify-write, so that the cycle after this count sees all that we did before.
        let number = self.started.fetch_add(0, AcqRel) + 1;
        if is_forced {
            self.forced.raise(number);
        }
        self.requested.raise(number);
        number
    }

    #[inline]
    pub fn is_requested(&self) -> bool {
        self.requested.get() > self.ended.get()
    }

    pub(super) fn start(&self) -> u64 {
        // Pairs with `request`: a request that counts on this cycle happened before its scan.
        self.started.fetch_add(1, AcqRel) + 1
    }

    pub fn started(&self) -> u64 {
        self.started.load(Acquire)
    }

    /// Opens the sweep. Says whether the cycle was requested, and whether it was forced.
    pub(super) fn end(&self, number: u64) -> (bool, bool) {
        self.is_sweeping.set(true);
        self.ended.set(number);
        (self.requested.get() >= number, self.forced.get() >= number)
    }

    #[inline]
    pub fn is_sweeping(&self) -> bool {
        self.is_sweeping.get()
    }

    pub(super) fn end_sweep(&self) {
        self.is_sweeping.set(false);
        // Releases the sweep's jobs to `collect`, which then waits for them.
        self.swept.store(self.ended.get(), Release);
        self.notify();
    }

    pub fn is_swept(&self, number: u64) -> bool {
        self.swept.load(Acquire) >= number
    }

    pub(super) fn wreck(&self) {
        self.is_wrecked.set(true);
    }

    pub fn is_wrecked(&self) -> bool {
        self.is_wrecked.get()
    }

    /// Rule 6, for a thread that the gate has held for too long.
    pub fn force_gate(&self, rounds: &Rounds, now: Duration) {
        self.gate_forced.set(now);
        rounds.open_gate();
    }

    pub(super) fn gate_forced(&self) -> Duration {
        self.gate_forced.get()
    }

    /// Sleeps until the cycle moves on, for at most this long.
    pub fn nap(&self, most: Duration) {
        self.progress.wait(most);
    }

    pub(super) fn notify(&self) {
        self.progress.notify();
    }

    /// Under `verify`, holds a thread that is about to act on `state` until the second mark is done.
    pub fn await_second_mark(&self, state: State) {
        self.second_mark.wait(state);
    }

    pub(super) fn second_mark(&self) -> &SecondMark {
        &self.second_mark
    }
}
