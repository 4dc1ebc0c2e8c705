//! The pause (rule 6), and the baseline mode in which all marking happens inside it.

use std::time::Duration;

use super::Shared;
use super::cycle::{Caller, Driver};
use crate::protocol::{Phase, State};
use crate::stats::Pause;
use crate::sync::sized;

/// How long open scopes get to reach the gate. It grows with each spoiled round, up to the second.
const FIRST_WAIT: Duration = Duration::from_micros(3);
const LONGEST_WAIT: Duration = Duration::from_micros(24);
/// The most marking that a pause does, in pointers.
const PAUSE_WORK: usize = sized(256, 8);
/// The baseline mode's waits for open scopes.
const FIRST_FULL_STOP_WAIT: Duration = Duration::from_millis(50);
pub(super) const LONGEST_FULL_STOP_WAIT: Duration = Duration::from_secs(1);

impl Shared {
    fn is_stopped(&self) -> bool {
        self.rounds.begin_census();
        self.locals
            .lock()
            .iter()
            .all(|local| local.presence.round().is_none())
    }

    /// Tries to end the cycle. Every older scope has ended, and their leftovers are traced.
    pub(super) fn terminate(&self, driver: &mut Driver, state: State, caller: Caller) {
        let wait = (FIRST_WAIT * driver.closing.rounds).min(LONGEST_WAIT);
        let heap_end = self.space.usage.heap.get();
        let start = self.clock.now();
        self.rounds.close_gate();
        let stopped =
            caller == Caller::Outside && self.clock.spin_until(wait, || self.is_stopped());
        let time_to_safepoint = stopped.then(|| self.clock.since(start));
        let is_clean = |state: State| !state.has(State::SPOILED);
        let finished = stopped
            && !is_clean(self.rounds.load())
            && self.finish_stopped(driver, state, PAUSE_WORK);
        // If a held thread has reopened the gate, the world did not stay stopped.
        let result = self
            .rounds
            .terminate(|state| is_clean(state) || finished && state.has(State::GATE));
        let held_throughout = result.map_or_else(
            |_| self.rounds.open_gate(),
            |before| before.has(State::GATE),
        );
        let end = if held_throughout {
            self.clock.now()
        } else {
            Duration::from_nanos(self.cycles.gate_forced.get())
        };
        driver.record.pauses.push(Pause {
            start,
            duration: end.saturating_sub(start),
            time_to_safepoint,
        });
        if let Ok(before) = result {
            self.end_cycle(driver, before, heap_end);
        }
    }

    /// With no scope open, marks for up to about `budget`, and says whether nothing is left.
    fn finish_stopped(&self, driver: &mut Driver, state: State, budget: usize) -> bool {
        let closing = &mut driver.closing;
        let mut left = budget;
        let mut finished = false;
        while !finished && left > 0 {
            left = left.saturating_sub(self.mark(&mut closing.marker, state.epoch(), left));
            self.hand_over(&mut closing.marker);
            closing.restart(self);
            // Every stamp counts, since no scope of any round is left to trace its own.
            let traced = left > 0 && self.trace_leftovers(closing, state, u64::MAX, left);
            finished = traced && !closing.marker.touched && self.grey.queue.is_empty();
            self.hand_over(&mut closing.marker);
            left = left.saturating_sub(PAUSE_WORK.div_ceil(4));
        }
        finished
    }

    /// Runs a whole cycle in one pause, if the open scopes end in time. Says whether it did.
    pub(super) fn collect_stopped(&self, driver: &mut Driver) -> bool {
        let start = self.clock.now();
        if start < driver.next_full_stop {
            return false;
        }
        let wait = driver.full_stop_wait.max(FIRST_FULL_STOP_WAIT);
        self.rounds.close_gate();
        while !self.clock.spin_until(LONGEST_WAIT, || self.is_stopped()) {
            let now = self.clock.now();
            // An open scope may be waiting for a thread that the gate holds.
            if now.saturating_sub(start) >= wait || cfg!(loom) {
                self.rounds.open_gate();
                self.progress.notify();
                driver.record.pauses.push(Pause {
                    start,
                    duration: now.saturating_sub(start),
                    time_to_safepoint: None,
                });
                driver.full_stop_wait = wait * 2;
                driver.next_full_stop = now + now.saturating_sub(start);
                return false;
            }
            self.progress.wait(Duration::from_micros(50));
        }
        let time_to_safepoint = Some(self.clock.since(start));
        self.begin_cycle(driver);
        self.begin_marking(driver);
        self.advance(Phase::Close);
        let finished = self.finish_stopped(driver, self.rounds.load(), usize::MAX / 2);
        assert!(finished, "a stopped world marks to the end");
        let heap_end = self.space.usage.heap.get();
        let before = self
            .rounds
            .terminate(|_| true)
            .unwrap_or_else(|state| state);
        driver.record.start = start;
        driver.record.pauses.push(Pause {
            start,
            duration: self.clock.since(start),
            time_to_safepoint,
        });
        self.end_cycle(driver, before, heap_end);
        true
    }
}
