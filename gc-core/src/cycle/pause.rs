//! The pause (rule 6), and how the stop-the-world mode stops the world.

use std::time::Duration;

use super::closing::Closing;
use super::{Caller, Core};
use crate::marking::Marking;
use crate::pacing::Patience;
use crate::pacing::constants::{FULL_STOP_WAIT, GATE_WAIT, PAUSE_WORK};
use crate::protocol::State;
use crate::services::{Look, wait};
use crate::stats::Pause;

/// Whether every scope ends within `most`. The gate is closed.
fn stops_within(heap: &Core, most: Duration) -> bool {
    (heap.clock()).spin_until(most, || heap.threads.roll_call(&heap.rounds, |_| false))
}

/// Tries to end the cycle, and if it does returns its last state. Every older scope has ended, and
/// their leftovers are traced.
pub(super) fn pause(
    heap: &Core,
    closing: &mut Closing,
    marking: Marking<'_>,
    caller: Caller,
) -> (Pause, Option<State>) {
    let wait = (GATE_WAIT[0] * closing.rounds()).min(GATE_WAIT[1]);
    let (remembers, start) = (heap.may_remember(), heap.clock().now());
    heap.rounds.close_gate();
    let is_stopped = caller == Caller::Outside && stops_within(heap, wait);
    let time_to_safepoint = is_stopped.then(|| heap.clock().since(start));
    let is_clean = |state: State| !state.has(State::SPOILED);
    let finished =
        is_stopped && !is_clean(heap.rounds.load()) && closing.finish(heap, marking, PAUSE_WORK);
    // If a held thread has reopened the gate, the world did not stay stopped.
    let is_over = |state| is_clean(state) || finished && state.has(State::GATE);
    let ended = heap.rounds.terminate(remembers, is_over).ok();
    let was_shut = ended.map_or_else(|| heap.rounds.open_gate(), |before| before.has(State::GATE));
    let end = if was_shut {
        heap.clock().now()
    } else {
        heap.cycle.gate_forced()
    };
    let duration = end.saturating_sub(start);
    (
        Pause {
            start,
            duration,
            time_to_safepoint,
        },
        ended,
    )
}

/// The stop-the-world mode's attempts. An open scope may be waiting for a thread that the gate
/// holds, so each is bounded, and threads then run for as long as it took.
#[derive(Default)]
pub(super) struct FullStop {
    failures: u32,
    next_attempt: Duration,
    warnings: Vec<String>,
}

impl FullStop {
    fn patience(&self) -> Duration {
        FULL_STOP_WAIT[0] * (1 << self.failures)
    }

    /// Whether this cycle must be concurrent after all.
    pub fn has_given_up(&self) -> bool {
        self.patience() > FULL_STOP_WAIT[1]
    }

    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    /// Makes an attempt if one is due. If that has a time to its safepoint, the gate is still closed.
    pub fn stop(&mut self, heap: &Core) -> Option<Pause> {
        let start = Some(heap.clock().now()).filter(|&now| now >= self.next_attempt)?;
        let patience = Patience::new(self.patience(), Duration::MAX);
        heap.rounds.close_gate();
        // The sign changes at each look, so that every nap is the shortest.
        let mut looks = 0..;
        let look = || match stops_within(heap, GATE_WAIT[1]) {
            true => Look::Done,
            false => Look::Blocked(patience, looks.next().unwrap_or(0)),
        };
        let is_stopped = wait(heap.clock(), |time| heap.cycle.nap(time), look).is_ok();
        let duration = heap.clock().since(start);
        if !is_stopped {
            // Only now is an open scope to blame. Between attempts, short ones all look alike.
            self.warnings.extend(heap.find_hold_ups(|_| true));
            heap.rounds.open_gate();
            heap.cycle.notify();
            self.failures += 1;
            self.next_attempt = start + 2 * duration;
        }
        Some(Pause {
            start,
            duration,
            time_to_safepoint: is_stopped.then_some(duration),
        })
    }
}
