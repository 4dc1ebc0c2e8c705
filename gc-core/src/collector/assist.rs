//! Pacing: after each stride of allocation a thread drives the cycle, assists it, or waits for it.

use std::time::Duration;

use super::Local;
use super::cycle::Caller;
use crate::config::Collector;
use crate::pacer::Plan;
use crate::protocol::Phase;
use crate::stats::ActivityKind;
use crate::sync::sized;

pub(super) const LONGEST_STRIDE: u64 = 64 << 10;
const SHORTEST_STRIDE: u64 = 1 << 10;
/// Pointers that one assist aims to follow, which takes some microseconds. Strides shrink to suit.
const SLICE: f64 = 512.0;
/// The most that one assist follows, for a thread that allocates in large steps.
const LONGEST_SLICE: usize = sized(16 << 10, 2);
/// The longest that one stride waits past the ceiling, for each thread that shares its core.
pub(super) const THROTTLE: Duration = Duration::from_millis(2);
const LARGEST_CROWD: u32 = 16;
const NAP: Duration = Duration::from_micros(100);
/// A scope that has held a round for this long may be waiting for us, so we barely wait for it.
const PATIENCE: Duration = Duration::from_millis(100);

impl Local {
    pub(super) fn pace(&self) {
        let heap = self.heap();
        let plan = heap.targets.plan();
        let allocated = self.with_allocator(|allocator| {
            let allocated = allocator.unbilled();
            allocator.bill(&heap.space);
            allocator.span_limit = (plan.goal / 32) as usize;
            allocated
        });
        self.note_growth(allocated, 2 * self.stride.get() as u64);
        self.set_aside_private(plan);
        self.last_paced.set(heap.nanos());
        // The pacer cannot see a stride until it ends, so all threads' together are a 64th of the goal.
        let strides = 64 * heap.admission.allocators().max(4);
        let mut stride = (plan.goal / strides).clamp(2 * SHORTEST_STRIDE, LONGEST_STRIDE);

        let phase = self.take_up_round().phase();
        if phase != Phase::Off || heap.cycles.sweeping.get() != 0 || heap.wants_cycle() {
            self.sweep(1);
            let ratio = self.assist_ratio(plan);
            if ratio > 0.0 {
                stride = ((SLICE / ratio) as u64).clamp(SHORTEST_STRIDE, stride);
                // Pays ahead for the short stride to come: the one just ended may have been long.
                let owed = stride + allocated.saturating_sub(self.stride.get() as u64);
                self.assist((owed as f64 * ratio) as usize);
            }
            self.keep_driving();
            if self.throttle() {
                // Enough to end the scope with, but not to run on through the next ones.
                stride = (stride / 8).max(SHORTEST_STRIDE);
            }
        }
        self.note_dues();
        self.stride.set(stride as usize);
    }

    fn keep_driving(&self) {
        // Enough to get from the end of a sweep to Mark.
        for _ in 0..3 {
            self.hand_over();
            if !self.heap().drive(Caller::Inside, self) {
                break;
            }
            self.take_up_round();
        }
    }

    fn assist_ratio(&self, plan: Plan) -> f64 {
        let heap = self.heap();
        if self.view().phase() < Phase::Mark {
            return 0.0;
        }
        plan.assist_ratio(
            heap.targets.heap_at_start.get(),
            heap.space.usage.heap.balance(),
            heap.grey.tally.work.get(),
        )
    }

    /// Says whether there was anything to mark.
    fn assist(&self, work: usize) -> bool {
        let heap = self.heap();
        self.view().phase() >= Phase::Mark
            && (self.with_marker(|marker| marker.touched) || !heap.grey.queue.is_empty())
            && self.timed(ActivityKind::Mark, || {
                heap.grey.tally.markers.add(1);
                let done = self.with_marker(|marker| {
                    let done = heap.mark(marker, self.view().epoch(), work.clamp(1, LONGEST_SLICE));
                    heap.share(marker);
                    heap.hand_over(marker);
                    done
                });
                heap.grey.tally.markers.sub(1);
                done > 0
            })
    }

    /// Past the ceiling, waits a bounded time for a cycle that other threads hold up. Says whether
    /// the wait was cut short, because the cycle is waiting for this scope.
    fn throttle(&self) -> bool {
        let heap = self.heap();
        let is_over = || heap.space.usage.heap.balance() > heap.targets.plan().ceiling();
        if cfg!(loom)
            || heap.settings.collector == Collector::StopTheWorld
            || !is_over()
            || self.is_within_promise()
        {
            return false;
        }
        let start = heap.clock.now();
        let held_for = start.saturating_sub(Duration::from_nanos(heap.cycles.round_began.get()));
        // The scope that we wait for gets a core less often in a crowd, and none if it wants our lock.
        let crowd = if self.with_held(|held| held.is_empty()) {
            (heap.admission.allocators() as u32)
                .div_ceil(heap.cores as u32)
                .min(LARGEST_CROWD)
        } else {
            1
        };
        let limit = if held_for > PATIENCE {
            NAP / 2
        } else {
            THROTTLE * crowd
        };
        let is_awaited = || self.take_up_round().round() != self.view().round();
        // A scope that the round is waiting for helps most by running to its end.
        while !is_awaited() && is_over() && heap.clock.since(start) < limit {
            if !(self.assist(SLICE as usize) || self.sweep(1) || heap.drive(Caller::Inside, self)) {
                self.timed(ActivityKind::Throttle, || {
                    heap.progress.wait((NAP * crowd).min(limit));
                    true
                });
            }
        }
        self.last_paced.set(heap.nanos());
        is_over() && is_awaited()
    }

    /// Notes waits that must be left until this thread is outside its scope (rule 12).
    fn note_dues(&self) {
        let heap = self.heap();
        if heap.has_backlog() {
            self.owes_wait.set(true);
            self.flag_exit();
        }
        if !heap.workers.exist() {
            heap.scavenge_some();
        }
    }
}
