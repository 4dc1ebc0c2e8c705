//! The pacer, its plan where a refill can read it with no lock, and what the brake goes by.

use std::time::Duration;

use crate::pacing::{Pacer, Plan, Pressure};
use crate::protocol::Round;
use crate::sync::{Baton, Gauge, PlainMutex};

#[derive(Default)]
pub(crate) struct Targets {
    pacer: PlainMutex<Pacer>,
    plan: [Gauge; 7],
    /// The memory that spans will want at its goal.
    expected_peak: Gauge,
    /// The heap's size when the running cycle began, and when the last one ended.
    heap_at_start: Gauge,
    heap_at_end: Gauge,
    /// What admitted scopes are still expected to allocate.
    promised: Gauge,
    /// Changes as threads stop for the brake, and as scopes that a round waits for end.
    stirrings: Gauge,
    /// The last round in which a wait met a lull, and when the first did.
    lulled: PlainMutex<(Round, Duration)>,
    /// The last round in which lulls went on for long enough to blame a scope.
    held_up: Gauge,
    /// Threads wait outside in turn, so that none is starved and only the first polls.
    line: Baton<()>,
}

impl Targets {
    #[inline]
    pub fn plan(&self) -> Plan {
        let [
            trigger,
            deadline,
            goal,
            ceiling,
            spare,
            expected_work,
            is_minor,
        ] = self.plan.each_ref().map(Gauge::get);
        Plan {
            trigger,
            deadline,
            goal,
            ceiling,
            spare,
            expected_work,
            is_minor: is_minor != 0,
        }
    }

    pub fn read<R>(&self, read: impl FnOnce(&Pacer) -> R) -> R {
        read(&self.pacer.lock())
    }

    /// Changes the pacer, and takes up its new plan.
    pub fn change<R>(&self, change: impl FnOnce(&mut Pacer) -> R) -> R {
        let mut pacer = self.pacer.lock();
        let result = change(&mut pacer);
        let plan = pacer.plan();
        let figures = [
            plan.trigger,
            plan.deadline,
            plan.goal,
            plan.ceiling,
            plan.spare,
            plan.expected_work,
            plan.is_minor.into(),
        ];
        (self.plan.iter().zip(figures)).for_each(|(gauge, figure)| gauge.set(figure));
        self.expected_peak
            .set((plan.goal as f64 * pacer.in_spans()) as u64);
        result
    }

    pub fn expected_peak(&self) -> usize {
        crate::sync::addressable(self.expected_peak.get())
    }

    pub fn heap_at_start(&self) -> u64 {
        self.heap_at_start.get()
    }

    pub fn note_start(&self, heap: u64) {
        self.heap_at_start.set(heap);
    }

    /// How far a heap of this size has grown since the last cycle ended.
    pub fn growth(&self, heap: u64) -> u64 {
        heap.saturating_sub(self.heap_at_end.get())
    }

    pub fn note_end(&self, heap: u64) {
        self.heap_at_end.set(heap);
    }

    pub fn pressure(&self, heap: u64, round: Round) -> Pressure {
        Pressure {
            heap,
            promised: self.promised(),
            is_held_up: self.held_up.get() == round.to_bits(),
        }
    }

    pub fn note_lull(&self, round: Round, now: Duration, grace: Duration) {
        let lulled = &mut *self.lulled.lock();
        if lulled.0 != round {
            *lulled = (round, now);
        }
        if now.saturating_sub(lulled.1) >= grace {
            self.held_up.set(round.to_bits());
        }
    }

    pub fn promised(&self) -> u64 {
        self.promised.balance()
    }

    /// Replaces one scope's share of `promised`.
    pub fn change_promise(&self, old: u64, new: u64) {
        if old != new {
            self.promised.add(new.wrapping_sub(old));
        }
    }

    pub fn stir(&self) {
        self.stirrings.add(1);
    }

    pub fn stirrings(&self) -> u64 {
        self.stirrings.get()
    }

    pub fn line(&self) -> &Baton<()> {
        &self.line
    }
}
