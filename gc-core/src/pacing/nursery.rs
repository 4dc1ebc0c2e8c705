//! Whether the next cycle is minor, and when it starts.
//!
//! Minor cycles go on while they cost less than they save, and old objects leave them room below
//! the whole cycle's trigger. Sizes are in bytes, and work is in pointers followed.

use super::constants::*;
use super::{Outcome, Plan};

/// What a minor cycle measured.
#[derive(Clone, Copy, Default)]
pub(crate) struct MinorOutcome {
    /// The heap as it ended, all of which is old.
    pub floor: u64,
    /// Free bytes in runs so short that minor cycles do not use them.
    pub gaps: u64,
    /// Growth since the cycle before.
    pub allocated: u64,
    pub work: u64,
    /// The threads that were allocating, at one to a core.
    pub mutators: u64,
}

#[derive(Default)]
pub(super) struct Nursery {
    /// `None` until the next whole cycle.
    run: Option<Run>,
    /// Runs in a row that have not paid, and the whole cycles to go before the next.
    failures: u32,
    rest: u32,
}

/// The minor cycles since the last whole one.
#[derive(Clone, Copy)]
struct Run {
    /// The latest, or what stands for one before the first.
    last: MinorOutcome,
    allocated: u64,
    work: u64,
}

impl Nursery {
    /// A whole cycle has ended.
    pub fn restart(&mut self, before: &Outcome, whole: &Outcome) {
        // All that a growing heap allocates survives, which says nothing of what comes next.
        if whole.live > before.live + before.live / 2 {
            (self.failures, self.rest) = (0, 0);
        }
        // Long scopes draw a minor cycle out too, and it would keep all that is stored meanwhile.
        let meanwhile = whole.growth_marking + whole.growth_closing;
        let was_drawn_out = meanwhile > ((whole.live + whole.black) / 2).max(NURSERY);
        self.run = (self.rest == 0 && !was_drawn_out).then_some(Run {
            last: MinorOutcome {
                floor: whole.live + whole.black,
                mutators: whole.mutators,
                ..MinorOutcome::default()
            },
            allocated: 0,
            work: 0,
        });
        self.rest = self.rest.saturating_sub(1);
    }

    pub fn stop(&mut self, is_failure: bool) {
        self.run = None;
        if is_failure {
            self.failures = (self.failures + 1).min(MOST_FAILURES);
            self.rest = (1 << self.failures) - 1;
        }
    }

    /// A minor cycle has ended. `last` is the last whole one, and `next` the plan for the next.
    pub fn learn(&mut self, minor: &MinorOutcome, last: &Outcome, next: &Plan) {
        let Some(run) = &mut self.run else { return };
        run.last = *minor;
        run.allocated += minor.allocated;
        run.work += minor.work + CYCLE_WORK;

        // Each byte that is freed young puts the next whole cycle off by its share of that.
        let first_floor = last.live + last.black;
        let headroom = next.goal.saturating_sub(first_floor).max(1);
        let freed = (run.allocated + first_floor).saturating_sub(minor.floor);
        let saved = freed as f64 / headroom as f64 * (last.work + CYCLE_WORK) as f64;
        if saved < (run.work * LEAST_SAVING) as f64 {
            self.stop(true);
        } else if run.allocated / LONGEST_RUN > headroom {
            self.stop(false);
        } else {
            self.failures = 0;
        }
    }

    /// The plan for a minor cycle, unless `next` is due first.
    pub fn plan(&self, last: &Outcome, next: &Plan) -> Option<Plan> {
        let minor = self.run.filter(|_| *next != Plan::NEVER)?.last;
        let headroom = next.goal.saturating_sub(last.live + last.black);
        let wanted = (NURSERY * minor.mutators.max(1)).min(headroom / 2);
        let size = wanted.min(next.trigger.saturating_sub(minor.floor + minor.gaps));
        let trigger = minor.floor + size;
        (size >= (wanted / 2).max(LEAST_NURSERY).max(4 * last.scopes)).then_some(Plan {
            trigger,
            deadline: trigger + size / MINOR_RUNWAY_PARTS,
            ceiling: (trigger + size / MINOR_CEILING_PARTS).min(next.ceiling),
            expected_work: minor.work,
            is_minor: true,
            ..*next
        })
    }
}
