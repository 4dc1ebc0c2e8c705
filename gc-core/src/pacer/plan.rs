//! One cycle's targets, and the assists that keep to them.

/// Marking that is this share of its work behind schedule is assisted as if there were no workers.
const FULL_LAG: f64 = 1.0 / 16.0;

/// Sizes are in bytes of heap, and work is in pointers followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Plan {
    /// The cycle starts here.
    pub trigger: u64,
    /// Marking should be done here, which leaves room for open scopes to end.
    pub deadline: u64,
    /// The cycle should end here.
    pub goal: u64,
    /// How far past the goal a memory limit lets private spans take the heap.
    pub spare: u64,
    pub expected_work: u64,
}

impl Plan {
    pub const NEVER: Self = Self {
        trigger: u64::MAX,
        deadline: u64::MAX,
        goal: u64::MAX,
        spare: u64::MAX,
        expected_work: 0,
    };

    /// Past this, threads that cannot assist wait.
    pub fn ceiling(&self) -> u64 {
        self.goal.saturating_add(self.goal / 32)
    }

    /// The work that a thread owes for each byte that it allocates: none while marking is on
    /// schedule. `start` is the heap's size when the cycle began.
    pub fn assist_ratio(&self, start: u64, heap: u64, work_done: u64) -> f64 {
        let start = start.min(self.trigger);
        let runway = self.deadline.saturating_sub(start).max(1) as f64;
        let elapsed = heap.saturating_sub(start) as f64 / runway;
        let (done, expected) = (work_done as f64, self.expected_work as f64);
        // A worker takes a moment to wake, so the schedule starts a little late.
        let due = (elapsed - 0.1) / 0.9;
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
        urgency * work_left / heap_left
    }
}
