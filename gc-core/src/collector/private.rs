//! Keeps a scope's private spans from starting a cycle.
//!
//! No cycle can end before the scope does, and by then rewinding (rule 13) has most likely freed
//! them for nothing.

use super::Local;
use crate::pacer::Plan;

impl Local {
    /// Whether this thread has published anything since the last cycle.
    pub(super) fn has_published_lately(&self) -> bool {
        self.published.get()
            || self.with_allocator(|allocator| allocator.publications())
                != self.publications_seen.get()
    }

    /// Called after each stride.
    pub(super) fn set_aside_private(&self, plan: Plan) {
        let usage = &self.heap().space.usage;
        // Capped, so that a scope which never ends does start a cycle, and is named for stalling it.
        let private = (self.with_allocator(|allocator| allocator.private_bytes())).min(plan.goal);
        if private < plan.trigger / 64 || self.has_published_lately() {
            return self.report_set_aside(0);
        }
        self.report_set_aside(private);
        self.flag_exit();
        if usage.heap.balance() >= plan.trigger {
            self.must_yield.set(true);
        }
    }

    /// Called as a scope that set spans aside ends, since the thread may never refill again.
    pub(super) fn rewind_now(&self) {
        let heap = self.heap();
        self.with_allocator(|allocator| {
            allocator.rewind(&heap.space, self.published.take(), true);
            allocator.free_dead(&heap.space, usize::MAX);
            allocator.bill(&heap.space);
        });
        self.report_set_aside(0);
        if heap.wants_cycle() {
            heap.workers.wake();
        }
    }

    fn report_set_aside(&self, bytes: u64) {
        let change = bytes.wrapping_sub(self.set_aside.replace(bytes));
        if change != 0 {
            self.heap().space.usage.set_aside.add(change);
        }
    }
}
