//! The record of one finished cycle.

use std::time::Duration;

use super::{Activity, CpuTimes};

/// What one cycle did. Sizes are in bytes.
///
/// It prints as the line of Go's `GODEBUG=gctrace=1`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CycleRecord {
    /// Its heap's [`id`](crate::Heap::id).
    pub heap: u64,
    /// The cycle's number, from 1.
    pub number: u64,
    /// When it began, since the heap was made.
    pub start: Duration,
    /// Wall time from its start to its end, less the pauses.
    pub mark: Duration,
    /// Each time that it stopped the mutators, or tried to.
    pub pauses: Vec<Pause>,
    /// The collector's processor time in this cycle.
    pub cpu: CpuTimes,
    /// The collector's share of all cores since the heap was made, from 0 to 1.
    ///
    /// As in Go, it counts assists, background marking, and each pause on every core. It leaves out
    /// idle marking and sweeping.
    pub cpu_fraction: f64,
    /// The heap's size when the cycle began.
    pub heap_start: u64,
    /// The heap's size when marking ended.
    pub heap_end: u64,
    /// The most that the heap held since the previous cycle ended. It is above `heap_end` if
    /// scopes gave memory back as they ended. The trace line shows this one.
    pub heap_peak: u64,
    /// What the cycle found alive. A minor one takes every old object for alive.
    pub live: u64,
    /// The size at which this cycle aimed to end.
    pub goal: u64,
    /// The size at which the next cycle aims to end.
    pub next_goal: u64,
    /// Memory that the heap held from the system at the end.
    pub resident: u64,
    /// The size of the roots that were scanned.
    pub root_bytes: u64,
    /// How many closing rounds it took.
    pub rounds: u32,
    /// The cores that the process may use.
    pub cores: usize,
    /// Whether the program asked for this cycle.
    pub forced: bool,
    /// Whether it judged only the objects that were made since the cycle before.
    pub minor: bool,
    /// Everything since the previous record, if the heap was built with `record_activity`.
    pub activities: Vec<Activity>,
}

impl CycleRecord {
    /// The sum of the cycle's pauses.
    pub fn paused(&self) -> Duration {
        self.pauses.iter().map(|pause| pause.duration).sum()
    }
}

/// One time that the collector held threads at their safepoints.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pause {
    /// When the request to stop was made, since the heap was made.
    pub start: Duration,
    /// From the request to stop until threads could run again.
    pub duration: Duration,
    /// How long the last thread took to stop, or `None` if some scope stayed open.
    pub time_to_safepoint: Option<Duration>,
}
