//! What the driver must trace before it may call a Close round clean (rules 7 and 9).

use std::collections::BTreeSet;

use super::Core;
use crate::marking::{Ephemerons, Grey, Marker, Marking, MutexHead};
use crate::pacing::constants::{PAUSE_WORK, WEAK_PATIENCE};
use crate::protocol::{Round, State};
use crate::sync::spin_loop;
use crate::trace::Address;

/// What looking at one stamped mutex counts for, in pointers followed.
const MUTEX_WORK: usize = 16;

#[derive(PartialEq, Eq)]
pub(super) enum Leftovers {
    Traced,
    Unfinished,
    /// A mutex led to too much for the driver. That is work for every marker, so the round is over.
    TooMany,
}

#[derive(Default)]
pub(super) struct Closing {
    /// The driver's own. It needs no scope, since no round can pass without it.
    marker: Marker,
    rounds: u32,
    /// Mutexes still to be looked at in this round, once older scopes have ended.
    stamped: Option<BTreeSet<Address>>,
    ephemerons: Ephemerons,
    weak_spoils: u32,
    /// Patience doubles while cycles keep running out of it, so that a busy cache still loses its dead.
    doublings: u32,
    keeping_weak_from: Option<usize>,
}

impl Closing {
    pub fn for_next_cycle(&self) -> Self {
        let mut next = Self::default();
        if self.weak_spoils >= self.weak_patience() {
            next.doublings = (self.doublings + 1).min(16);
        }
        next
    }

    /// As [`Ephemerons::forget_some`].
    pub fn forget_some(&mut self) -> bool {
        self.ephemerons.forget_some()
    }

    fn weak_patience(&self) -> u32 {
        WEAK_PATIENCE << self.doublings
    }

    pub fn rounds(&self) -> u32 {
        self.rounds
    }

    pub fn begin_round(&mut self, grey: &Grey) {
        if grey.take_revival() && self.rounds > 0 {
            self.weak_spoils += 1;
            if self.weak_spoils == self.weak_patience() {
                self.keeping_weak_from = Some(0);
            }
        }
        self.rounds += 1;
        self.restart(grey);
    }

    /// Starts the driver's tracing afresh. Whatever it left unfinished is looked at again.
    fn restart(&mut self, grey: &Grey) {
        let unfinished = self.stamped.take().into_iter().flatten();
        unfinished.for_each(|mutex| grey.list_stamped(mutex));
        self.ephemerons.begin_pass();
    }

    pub fn hand_over(&mut self, heap: &Core) {
        self.marker.hand_over(&heap.grey, &heap.rounds);
    }

    /// Traces what scopes of rounds before `round` left in mutexes, and then the ephemerons, for
    /// about `budget`. Unless that is unfinished, the caller then hands over.
    pub fn trace_leftovers(
        &mut self,
        heap: &Core,
        marking: Marking<'_>,
        round: Round,
        budget: usize,
    ) -> Leftovers {
        let marker = &mut self.marker;
        if let Some(from) = self.keeping_weak_from {
            let judged = heap.rounds.load().judged();
            self.keeping_weak_from = marker.keep_weak_targets(&heap.weaks, judged, from);
            return Leftovers::Unfinished;
        }
        let stamped = self.stamped.get_or_insert_with(|| heap.grey.take_stamped());
        for _ in 0..budget.div_ceil(MUTEX_WORK) {
            // SAFETY: rule 10. It was stamped in this cycle.
            let is_done =
                |&&mutex: &&Address| unsafe { trace_stamped(heap, mutex, marker, marking, round) };
            if stamped.first().filter(is_done).is_none() {
                break;
            }
            stamped.pop_first();
        }
        if !stamped.is_empty() {
            Leftovers::Unfinished
        } else if marker.shaded_count() > 0 && marker.mark_own(marking, budget) >= budget {
            Leftovers::TooMany
        } else if self.ephemerons.resolve(marker, marking, budget) {
            Leftovers::Traced
        } else {
            Leftovers::Unfinished
        }
    }

    /// With no scope open, marks for up to about `budget`, and says whether nothing is left.
    pub fn finish(&mut self, heap: &Core, marking: Marking<'_>, budget: usize) -> bool {
        let (mut left, mut finished) = (budget, false);
        while !finished && left > 0 {
            left = left.saturating_sub(self.marker.mark(marking, left));
            self.hand_over(heap);
            self.restart(&heap.grey);
            // Every stamp counts, since no scope of any round is left to trace its own.
            finished = left > 0
                && self.trace_leftovers(heap, marking, Round::AFTER_ALL, left) == Leftovers::Traced
                && !self.marker.is_touched()
                && heap.grey.is_empty();
            self.hand_over(heap);
            left = left.saturating_sub(PAUSE_WORK.div_ceil(4));
        }
        finished
    }
}

/// Rule 9. False if the verdict must wait for the mutex's holder, which is about to trace it.
///
/// # Safety
///
/// `mutex` is a live mutex.
unsafe fn trace_stamped(
    heap: &Core,
    mutex: Address,
    marker: &mut Marker,
    marking: Marking<'_>,
    round: Round,
) -> bool {
    // SAFETY: the caller's promise.
    let head = unsafe { MutexHead::at(mutex) };
    match head.stamp() {
        None => {}
        // SAFETY: we hold the lock, and the cycle is in Close.
        Some(stamp) if stamp < round && head.lock.try_lock() => unsafe {
            marking
                .contain_panic(|| MutexHead::retrace(mutex, marker, marking.epoch(), &heap.rounds));
            head.lock.unlock();
        },
        Some(stamp) if stamp < round && !heap.rounds.load().has(State::SPOILED) => {
            spin_loop();
            return false;
        }
        Some(_) => heap.grey.list_stamped(mutex),
    }
    true
}
