//! Everything that one run measured, as `run --record` saves it.
//!
//! Instants count from when the heap was made, which is when the workload starts.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Report;

/// One run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    pub report: Report,
    pub cycles: Vec<Cycle>,
    /// Rising from the median to the maximum. Empty if the workload times no operations.
    pub op_latency: Vec<Percentile>,
}

/// The latency that `quantile` of the operations, from 0 to 1, did not exceed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Percentile {
    pub quantile: f64,
    pub latency_ns: u64,
}

/// A [`gc_core::CycleRecord`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cycle {
    pub number: u64,
    pub start_ns: u64,
    /// Wall time from start to end, less the pauses.
    pub mark_ns: u64,
    pub pauses: Vec<Pause>,
    pub cpu: CpuTimes,
    pub cpu_fraction: f64,
    pub heap_start_bytes: u64,
    pub heap_end_bytes: u64,
    pub heap_peak_bytes: u64,
    pub live_bytes: u64,
    pub goal_bytes: u64,
    pub next_goal_bytes: u64,
    pub resident_bytes: u64,
    pub root_bytes: u64,
    pub rounds: u32,
    pub cores: usize,
    pub forced: bool,
    #[serde(default)]
    pub minor: bool,
    /// Those since the previous cycle. Empty unless the run had `--record`.
    pub activities: Vec<Activity>,
}

/// A [`gc_core::Pause`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    pub start_ns: u64,
    pub duration_ns: u64,
    /// `None` if some scope stayed open.
    pub time_to_safepoint_ns: Option<u64>,
}

/// A [`gc_core::CpuTimes`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CpuTimes {
    pub assist_ns: u64,
    pub background_ns: u64,
    pub idle_ns: u64,
    pub pause_ns: u64,
    pub sweep_ns: u64,
}

/// A [`gc_core::Activity`]. A cycle's phases have the thread [`gc_core::Activity::NO_THREAD`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activity {
    pub thread: u32,
    pub background: bool,
    pub kind: ActivityKind,
    pub start_ns: u64,
    pub duration_ns: u64,
}

/// A [`gc_core::ActivityKind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ActivityKind {
    Mark,
    Sweep,
    Throttle,
    Gate,
    Prepare,
    Marking,
    Close,
}

impl From<&gc_core::CycleRecord> for Cycle {
    fn from(record: &gc_core::CycleRecord) -> Self {
        Self {
            number: record.number,
            start_ns: nanos(record.start),
            mark_ns: nanos(record.mark),
            pauses: record.pauses.iter().map(Pause::from).collect(),
            cpu: CpuTimes::from(&record.cpu),
            cpu_fraction: record.cpu_fraction,
            heap_start_bytes: record.heap_start,
            heap_end_bytes: record.heap_end,
            heap_peak_bytes: record.heap_peak,
            live_bytes: record.live,
            goal_bytes: record.goal,
            next_goal_bytes: record.next_goal,
            resident_bytes: record.resident,
            root_bytes: record.root_bytes,
            rounds: record.rounds,
            cores: record.cores,
            forced: record.forced,
            minor: record.minor,
            activities: record.activities.iter().filter_map(Activity::of).collect(),
        }
    }
}

impl From<&gc_core::Pause> for Pause {
    fn from(pause: &gc_core::Pause) -> Self {
        Self {
            start_ns: nanos(pause.start),
            duration_ns: nanos(pause.duration),
            time_to_safepoint_ns: pause.time_to_safepoint.map(nanos),
        }
    }
}

impl From<&gc_core::CpuTimes> for CpuTimes {
    fn from(cpu: &gc_core::CpuTimes) -> Self {
        Self {
            assist_ns: nanos(cpu.assist),
            background_ns: nanos(cpu.background),
            idle_ns: nanos(cpu.idle),
            pause_ns: nanos(cpu.pause),
            sweep_ns: nanos(cpu.sweep),
        }
    }
}

impl Activity {
    /// It is `None` for a kind that recordings have no name for.
    fn of(activity: &gc_core::Activity) -> Option<Self> {
        let kind = match activity.kind {
            gc_core::ActivityKind::Mark => ActivityKind::Mark,
            gc_core::ActivityKind::Sweep => ActivityKind::Sweep,
            gc_core::ActivityKind::Throttle => ActivityKind::Throttle,
            gc_core::ActivityKind::Gate => ActivityKind::Gate,
            gc_core::ActivityKind::Prepare => ActivityKind::Prepare,
            gc_core::ActivityKind::Marking => ActivityKind::Marking,
            gc_core::ActivityKind::Close => ActivityKind::Close,
            _ => return None,
        };
        Some(Self {
            thread: activity.thread,
            background: activity.background,
            kind,
            start_ns: nanos(activity.start),
            duration_ns: nanos(activity.duration),
        })
    }
}

pub(super) fn nanos(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(u64::MAX)
}
