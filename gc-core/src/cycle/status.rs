//! How far cycles have come, for threads other than the driver. They are numbered from 1.

use std::time::Duration;

use super::driver::Driver;
use crate::alloc::Judged;
use crate::protocol::{Rounds, State};
use crate::sync::{AcqRel, Acquire, AtomicU64, Baton, Flag, Gauge, Moment, Release, Signal};
use crate::walk::SecondMark;

pub(crate) const WRECKED: &str =
    "the collector panicked part way through a step, so this heap collects no more";

/// The cycle of this number, or else the first whole one from there on.
#[derive(Clone, Copy)]
pub(crate) struct Ticket {
    number: u64,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Any,
    Whole,
}

#[derive(Default)]
pub(crate) struct Status {
    driver: Baton<Driver>,
    /// Each is the latest cycle to have got that far, by kind. A forced one was requested by a user.
    requested: [Gauge; 2],
    forced: Gauge,
    started: AtomicU64,
    ended: [Gauge; 2],
    swept: [AtomicU64; 2],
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

    /// Asks for a cycle that starts after this call.
    pub fn request(&self, kind: Kind, is_forced: bool) -> Ticket {
        // A read-modify-write, so that the cycle after this count sees all that we did before.
        let number = self.started.fetch_add(0, AcqRel) + 1;
        if is_forced {
            self.forced.raise(number);
        }
        self.requested[kind as usize].raise(number);
        Ticket { number, kind }
    }

    #[inline]
    pub fn is_requested(&self, kind: Kind) -> bool {
        self.requested[kind as usize].get() > self.ended[kind as usize].get()
    }

    /// Whether the program has ever asked for a cycle that may be minor.
    pub(super) fn takes_minor_requests(&self) -> bool {
        self.requested[Kind::Any as usize].get() > 0
    }

    pub(super) fn start(&self) -> u64 {
        // Pairs with `request`: a request that counts on this cycle happened before its scan.
        self.started.fetch_add(1, AcqRel) + 1
    }

    /// The latest cycle to have started.
    pub fn latest(&self) -> Ticket {
        let (number, kind) = (self.started.load(Acquire), Kind::Any);
        Ticket { number, kind }
    }

    /// Opens the sweep. Says whether a whole cycle was requested, and whether this one was forced.
    pub(super) fn end(&self, number: u64, judged: Judged) -> (bool, bool) {
        let [any, whole] = &self.ended;
        let is_whole = judged == Judged::All;
        let was_requested = is_whole && self.is_requested(Kind::Whole);
        let was_forced =
            is_whole && self.forced.get() > whole.get() || self.is_requested(Kind::Any);
        self.is_sweeping.set(true);
        any.set(number);
        if is_whole {
            whole.set(number);
        }
        (was_requested, was_forced)
    }

    #[inline]
    pub fn is_sweeping(&self) -> bool {
        self.is_sweeping.get()
    }

    pub(super) fn end_sweep(&self) {
        self.is_sweeping.set(false);
        // Releases the sweep's jobs to `collect`, which then waits for them.
        (self.swept.iter().zip(&self.ended))
            .for_each(|(swept, ended)| swept.store(ended.get(), Release));
        self.notify();
    }

    pub fn is_swept(&self, ticket: Ticket) -> bool {
        self.swept[ticket.kind as usize].load(Acquire) >= ticket.number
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
