//! One cycle's targets, and the assists that keep to them.

use std::time::Duration;

use super::constants::*;

/// How far a cycle has come.
#[derive(Clone, Copy)]
pub(crate) struct Progress {
    /// The heap's size as it began, and now.
    pub start: u64,
    pub heap: u64,
    pub work: u64,
    /// How many threads could be assisting at once.
    pub helpers: u64,
}

/// Sizes are in bytes of heap, and work is in pointers followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Plan {
    /// The cycle starts here.
    pub trigger: u64,
    /// Marking should be done here, which leaves room for open scopes to end.
    pub deadline: u64,
    /// The cycle should end here.
    pub goal: u64,
    /// The brake comes on here, unless a scope is holding the cycle up.
    pub ceiling: u64,
    /// How far past the goal the memory limits leave room.
    pub spare: u64,
    pub expected_work: u64,
    /// A minor cycle has a trigger, a deadline and a ceiling of its own, below the same goal.
    pub is_minor: bool,
}

impl Plan {
    pub const NEVER: Self = Self {
        trigger: u64::MAX,
        deadline: u64::MAX,
        goal: u64::MAX,
        ceiling: u64::MAX,
        spare: u64::MAX,
        expected_work: 0,
        is_minor: false,
    };

    pub(super) fn ceiling_over(goal: u64) -> u64 {
        goal.saturating_add(goal / CEILING_PARTS)
    }

    /// Whether a cycle should start.
    pub fn is_due(&self, heap: u64, set_aside: u64) -> bool {
        heap.saturating_sub(set_aside.min(self.spare)) >= self.trigger
    }

    /// Whether the threads that start the cycle will do better to finish it alone.
    pub fn is_brief(&self) -> bool {
        self.is_minor && self.expected_work <= BRIEF_WORK
    }

    /// How much of a scope's private spans should start no cycle, since none could end before they
    /// are rewound. It is capped, so that an endless scope does start one, and is named for that.
    pub fn set_aside(&self, private: u64) -> u64 {
        if private < self.trigger / SET_ASIDE_PARTS {
            0
        } else {
            private.min(self.goal)
        }
    }

    /// The bytes that each of these threads may allocate unseen.
    pub fn stride(&self, threads: u64) -> u64 {
        (self.goal / UNSEEN_PARTS / threads.max(4)).clamp(2 * STRIDE[0], STRIDE[1])
    }

    /// Whether a thread that took this long over a stride may leave the cycle to others. It hardly
    /// moves the heap, and has left its core to a worker.
    pub fn excuses(&self, bytes: u64, took: Duration, heap: u64) -> bool {
        took > BUSY_WINDOW && bytes <= 2 * STRIDE[1] && heap < self.ceiling
    }

    /// A shorter stride for a thread that must assist, and the work that it owes: ahead for that
    /// stride, and for the bytes by which it has `overdrawn` its last.
    pub fn assist(&self, progress: Progress, stride: u64, overdrawn: u64) -> Option<(u64, usize)> {
        let ratio = self.assist_ratio(progress);
        let aim = ASSIST_WORK as u64 * progress.helpers.div_ceil(ASSISTS_AT_ONCE);
        let stride =
            ((aim.min(LONGEST_ASSIST as u64) as f64 / ratio) as u64).clamp(STRIDE[0], stride);
        let work = (stride + overdrawn) as f64 * ratio;
        (ratio > 0.0).then_some((stride, (work as usize).clamp(1, LONGEST_ASSIST)))
    }

    /// The work that a thread owes for each byte that it allocates: none while marking is on schedule.
    fn assist_ratio(
        &self,
        Progress {
            start, heap, work, ..
        }: Progress,
    ) -> f64 {
        let start = start.min(self.trigger);
        let runway = self.deadline.saturating_sub(start).max(1) as f64;
        let elapsed = heap.saturating_sub(start) as f64 / runway;
        let (done, expected) = (work as f64, self.expected_work as f64);
        let due = (elapsed - HEAD_START) / (1.0 - HEAD_START);
        let urgency = if due >= 1.0 {
            1.0
        } else if done < expected {
            // In proportion to the lag, so that a thread steadily makes up what workers fall short by.
            ((due - done / expected) / FULL_LAG).clamp(0.0, 1.0)
        } else {
            f64::from(due >= 0.5)
        };
        // Once the estimate is spent the heap has grown, and the more so the further we are past it.
        let work_left = (expected - done).abs().max(done / 32.0).max(1024.0);
        let heap_left = (self.deadline.saturating_sub(heap) as f64).max(runway / 16.0);
        (urgency * work_left / heap_left).min(STEEPEST_ASSIST)
    }
}
