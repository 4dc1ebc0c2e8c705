//! Close rounds (rule 5), and what the driver must trace before it may call one clean.

use std::collections::BTreeSet;

use super::Shared;
use super::ephemerons::Ephemerons;
use crate::protocol::{Marker, MutexHead, Phase, State};
use crate::sync::{sized, spin_loop};
use crate::trace::Address;

/// Rounds that weak upgrades may spoil before every weak target is kept for this cycle.
const WEAK_PATIENCE: u32 = sized(4, 1) as u32;

pub(super) struct Closing {
    /// The driver's own. It needs no scope, since no round can pass without it.
    pub marker: Marker,
    /// Whether this round has yet to be judged.
    pub pending: bool,
    pub rounds: u32,
    /// Mutexes still to be looked at in this round, once older scopes have ended.
    stamped: Option<BTreeSet<Address>>,
    ephemerons: Ephemerons,
    weak_spoils: u32,
    /// Doubles while cycles keep running out of it, so that a busy cache still loses its dead.
    weak_patience: u32,
    keeping_weak_from: Option<usize>,
}

impl Closing {
    pub fn new() -> Self {
        Self {
            marker: Marker::new(),
            pending: false,
            rounds: 0,
            stamped: None,
            ephemerons: Ephemerons::default(),
            weak_spoils: 0,
            weak_patience: WEAK_PATIENCE,
            keeping_weak_from: None,
        }
    }

    pub fn for_next_cycle(&self) -> Self {
        let weak_patience = if self.weak_spoils >= self.weak_patience {
            self.weak_patience.saturating_mul(2)
        } else {
            WEAK_PATIENCE
        };
        Self {
            weak_patience,
            ..Self::new()
        }
    }

    /// Starts the driver's tracing afresh. Whatever it left unfinished is looked at again.
    pub fn restart(&mut self, heap: &Shared) {
        self.stamped
            .take()
            .into_iter()
            .flatten()
            .for_each(|mutex| heap.stamps.put_back(mutex));
        self.ephemerons.begin_pass();
    }
}

impl Shared {
    /// Rule 5. Says whether a round began.
    pub(super) fn begin_close_round(&self, closing: &mut Closing) -> bool {
        self.rounds.unspoil();
        if !self.grey.queue.is_empty() {
            return false;
        }
        if self.cycles.weak_spoiled.get() != 0 && closing.rounds > 0 {
            closing.weak_spoils += 1;
            if closing.weak_spoils == closing.weak_patience {
                closing.keeping_weak_from = Some(0);
            }
        }
        self.cycles.weak_spoiled.set(0);
        self.advance(Phase::Close);
        closing.restart(self);
        closing.pending = true;
        closing.rounds += 1;
        true
    }

    /// Traces what scopes of rounds before `round` left in mutexes, and then the ephemerons, for
    /// about `budget`. Says whether that is over. The caller then hands over the driver's marker.
    pub(super) fn trace_leftovers(
        &self,
        closing: &mut Closing,
        state: State,
        round: u64,
        budget: usize,
    ) -> bool {
        let Closing {
            marker,
            stamped,
            ephemerons,
            keeping_weak_from,
            ..
        } = closing;
        if let Some(from) = *keeping_weak_from {
            *keeping_weak_from = self.weaks.trace_targets(from, &mut marker.tracer);
            marker.touched = true;
            return false;
        }
        let stamped = stamped.get_or_insert_with(|| self.stamps.take());
        for _ in 0..budget.div_ceil(16) {
            let Some(&mutex) = stamped.first() else { break };
            if !self.trace_stamped(mutex, marker, state, round) {
                return false;
            }
            stamped.remove(&mutex);
        }
        if !stamped.is_empty() {
            return false;
        }
        if !marker.grey.is_empty() && self.mark_own(marker, state.epoch(), budget) >= budget {
            // A mutex may lead to most of the heap. That is work for every marker, and too much for a
            // pause, so the round ends here, spoiled and with no verdict.
            self.hand_over(marker);
            closing.pending = false;
            return false;
        }
        self.resolve_ephemerons(ephemerons, marker, state.epoch(), budget)
    }

    /// Rule 9. False if the verdict must wait for the mutex's holder, which is about to trace it.
    fn trace_stamped(&self, mutex: Address, marker: &mut Marker, state: State, round: u64) -> bool {
        // SAFETY: it was stamped in this cycle.
        let head = unsafe { MutexHead::at(mutex) };
        match head.stamp() {
            None => {}
            Some(stamp) if stamp < round && head.lock.try_lock() => {
                // SAFETY: we hold the lock, and the cycle is in Close.
                self.contain_trace(|| unsafe {
                    MutexHead::retrace(mutex, marker, state.epoch(), &self.rounds)
                });
                // SAFETY: we hold the lock.
                unsafe { head.lock.unlock() };
            }
            Some(stamp) if stamp < round && !self.rounds.load().has(State::SPOILED) => {
                spin_loop();
                return false;
            }
            Some(_) => self.stamps.put_back(mutex),
        }
        true
    }
}
