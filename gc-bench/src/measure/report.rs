//! The figures of one run, as `run --json` prints them.

use serde::{Deserialize, Serialize};

/// One run's figures. A key's suffix gives its unit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    // These twelve keys are the ones that the Go version of the workloads prints.
    pub workload: String,
    pub checksum: u64,
    pub wall_s: f64,
    pub cycles: u64,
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
