//! The figures of one run, as `run --json` prints them.

use std::time::Duration;

use gc_core::Stats;
use serde::{Deserialize, Serialize};

use super::Latencies;
use super::recording::Cycle;

/// One run's figures. A key's suffix gives its unit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    // These twelve keys are the ones that the Go version of the workloads prints.
    pub workload: String,
    pub checksum: u64,
    pub wall_s: f64,
    pub cycles: u64,
    #[serde(default)]
    pub minor_cycles: u64,
    pub allocations: u64,
    pub pause_p50_us: f64,
    pub pause_p99_us: f64,
    pub pause_max_us: f64,
    pub op_p50_us: f64,
    pub op_p99_us: f64,
    pub op_p999_us: f64,
    pub op_max_us: f64,

    pub size: usize,
    /// Operations on each thread. `trees` has none.
    pub ops: usize,
    pub threads: usize,
    /// `concurrent` or `stw`.
    pub collector: String,
    /// A percentage, or `off`.
    pub gogc: String,
    pub memory_limit_bytes: Option<u64>,

    pub allocated_bytes: u64,
    pub rewound_bytes: u64,
    /// The most that any cycle found alive.
    pub peak_live_bytes: u64,
    pub peak_heap_bytes: u64,
    /// The most that the heap held from the system, at the end of any cycle or of the run.
    pub peak_resident_bytes: u64,

    pub pauses: u64,
    pub pause_total_s: f64,
    pub collector_cpu_s: f64,

    // What mutators lost, summed over the threads, and the longest single losses.
    pub assist_s: f64,
    pub sweep_s: f64,
    pub throttle_s: f64,
    pub gate_s: f64,
    pub stall_p99_us: f64,
    pub stall_max_us: f64,
}

impl Report {
    /// The figures that come from the heap and the clock. Those that describe the job are empty.
    pub fn measured(wall: Duration, stats: &Stats, cycles: &[Cycle], ops: &Latencies) -> Self {
        let micros = |time: Duration| time.as_nanos() as f64 / 1e3;
        let peak = |size: fn(&Cycle) -> u64, last| cycles.iter().map(size).fold(last, u64::max);
        Self {
            wall_s: wall.as_secs_f64(),
            cycles: stats.cycles,
            minor_cycles: stats.minor_cycles,
            allocations: stats.allocated_objects,
            pause_p50_us: micros(stats.pauses.quantile(0.5)),
            pause_p99_us: micros(stats.pauses.quantile(0.99)),
            pause_max_us: micros(stats.pauses.max()),
            op_p50_us: micros(ops.quantile(0.5)),
            op_p99_us: micros(ops.quantile(0.99)),
            op_p999_us: micros(ops.quantile(0.999)),
            op_max_us: micros(ops.quantile(1.0)),
            gogc: stats.gogc.to_string(),
            memory_limit_bytes: stats.memory_limit,
            allocated_bytes: stats.allocated_bytes,
            rewound_bytes: stats.rewound_bytes,
            peak_live_bytes: peak(|cycle| cycle.live_bytes * u64::from(!cycle.minor), 0),
            peak_heap_bytes: stats.peak_heap_bytes,
            peak_resident_bytes: peak(|cycle| cycle.resident_bytes, stats.resident_bytes),
            pauses: stats.pauses.count(),
            pause_total_s: stats.pauses.total().as_secs_f64(),
            collector_cpu_s: stats.cpu.total().as_secs_f64(),
            assist_s: stats.assist_time.as_secs_f64(),
            sweep_s: stats.sweep_time.as_secs_f64(),
            throttle_s: stats.throttle_time.as_secs_f64(),
            gate_s: stats.gate_time.as_secs_f64(),
            stall_p99_us: micros(stats.stalls.quantile(0.99)),
            stall_max_us: micros(stats.stalls.max()),
            ..Self::default()
        }
    }
}
