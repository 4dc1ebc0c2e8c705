//! Pacing: after each stride of allocation a thread drives the cycle, assists it, or waits for it.

use std::time::Duration;

use super::Local;
use super::cycle::Caller;
use crate::config::Collector;
use crate::pacer::Plan;
use crate::protocol::Phase;
use crate::stats::ActivityKind;
use crate::sync::sized;

const LONGEST_STRIDE: u64 = 64 << 10;
const SHORTEST_STRIDE: u64 = 1 << 10;
/// Pointers that one assist aims to follow, which takes some microseconds. Strides shrink to suit.
const SLICE: f64 = 768.0;
/// The most that one assist follows, for a thread that allocates in large steps.
const LONGEST_SLICE: usize = sized(16 << 10, 2);
/// The longest that one stride waits past the ceiling.
const THROTTLE: Duration = Duration::from_millis(2);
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
        self.set_aside_private(plan);
        self.last_paced.set(heap.nanos());
        let mut stride = (plan.goal / 256).clamp(4 * SHORTEST_STRIDE, LONGEST_STRIDE);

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
            self.throttle();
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

    /// Past the ceiling, waits a bounded time for a cycle that other threads hold up.
    fn throttle(&self) {
        let heap = self.heap();
        let is_over = || heap.space.usage.heap.balance() > heap.targets.plan().ceiling();
        if cfg!(loom) || heap.settings.collector == Collector::StopTheWorld || !is_over() {
            return;
        }
        let start = heap.clock.now();
        let held_for = start.saturating_sub(Duration::from_nanos(heap.cycles.round_began.get()));
        let limit = if held_for > PATIENCE {
            NAP / 2
        } else {
            THROTTLE
        };
        // A scope that the round is waiting for helps most by running to its end.
        while self.take_up_round().round() == self.view().round()
            && is_over()
            && heap.clock.now() - start < limit
        {
            if !(self.assist(SLICE as usize) || self.sweep(1) || heap.drive(Caller::Inside, self)) {
                self.timed(ActivityKind::Throttle, || {
                    heap.progress.wait(NAP.min(limit));
                    true
                });
            }
        }
        self.last_paced.set(heap.nanos());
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
