//! A heap's figures since it was made.

use std::time::Duration;

use super::{CpuTimes, Histogram};
use crate::config::Gogc;

/// A heap's present sizes, and its totals since it was made.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Stats {
    /// Finished cycles.
    pub cycles: u64,
    /// Those among them that the program asked for.
    pub forced_cycles: u64,
    /// Those among them that were minor.
    pub minor_cycles: u64,
    /// What the last cycle found alive. A minor one takes every old object for alive.
    pub live_bytes: u64,
    /// The live bytes, and what has been allocated since.
    pub heap_bytes: u64,
    /// What objects own outside the heap, in std's types, until their destructors have run. The two
    /// figures above and the goal count it too.
    pub owned_bytes: u64,
    /// The most that `heap_bytes` has been.
    pub peak_heap_bytes: u64,
    /// The heap size at which the next cycle aims to end.
    pub goal_bytes: u64,
    /// All bytes ever allocated. Slots count once a thread reserves them, so this and the next can
    /// fall a little when it gives some back.
    pub allocated_bytes: u64,
    /// All objects ever allocated.
    pub allocated_objects: u64,
    /// All bytes ever freed.
    pub freed_bytes: u64,
    /// All objects ever freed.
    pub freed_objects: u64,
    /// Bytes that were taken back once their scope had ended, with no cycle.
    pub rewound_bytes: u64,
    /// Memory that the heap holds from the system.
    pub resident_bytes: u64,
    /// Address space that the heap has mapped, resident or not.
    pub mapped_bytes: u64,
    /// The present `GOGC`.
    pub gogc: Gogc,
    /// The present soft limit, in bytes.
    pub memory_limit: Option<u64>,
    /// The collector's processor time.
    pub cpu: CpuTimes,
    /// Time that mutators lost to marking, and to tracing a `GcMutex` again as they locked it.
    pub assist_time: Duration,
    /// Time that mutators lost to sweeping.
    pub sweep_time: Duration,
    /// Time that mutators were slowed because the heap had passed its goal.
    pub throttle_time: Duration,
    /// Time that mutators were held at pauses, or ran them.
    pub gate_time: Duration,
    /// Each pause, from the request to stop until threads could run again.
    pub pauses: Histogram,
    /// Each single loss of a mutator: an assist, a sweep, a throttle or a wait at a pause.
    ///
    /// Work done in a call of `collect` is no loss, here or in the four times above.
    pub stalls: Histogram,
    /// How long the oldest scope that a cycle is waiting for has been open, at least.
    ///
    /// Entering a scope reads no clock, so this counts from when the collector first found the scope
    /// in its way. It is zero while the collector waits for none.
    pub oldest_scope: Duration,
}
