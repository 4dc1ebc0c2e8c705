//! How often the real workloads end a cycle more than a tenth past its goal.

use std::fs;
use std::process::Command;

use serde::Deserialize;
use tempfile::NamedTempFile;

#[derive(Deserialize)]
struct Recording {
    cycles: Vec<Cycle>,
}

#[derive(Deserialize)]
struct Cycle {
    number: u64,
    heap_end_bytes: u64,
    goal_bytes: u64,
}

impl Cycle {
    fn peak_over_goal(&self) -> f64 {
        self.heap_end_bytes as f64 / self.goal_bytes as f64
    }
}

/// `--size` and `--ops`. The threads share one small heap's worth of data, since a small heap is the
/// hardest to pace, and a higher `GOGC` gets more operations to see as many cycles.
fn scale(workload: &str, gogc: u32, threads: u32) -> (u32, u32) {
    let ops = |base: u32| base * (gogc + 50) / 150 / threads;
    match workload {
        "splay" => (2000 / threads, ops(160_000)),
        "window" => (16_000 / threads, ops(1_200_000)),
        "json" => (4u32.div_ceil(threads), ops(96).max(12)),
        _ => (18 - threads.ilog2() / 2, 1),
    }
}

fn cycles_of(workload: &str, gogc: u32, threads: u32) -> Vec<Cycle> {
    let file = NamedTempFile::new().expect("there is a temporary folder");
    let (size, ops) = scale(workload, gogc, threads);
    let flags = format!(
        "run {workload} --json --gogc {gogc} --threads {threads} --size {size} --ops {ops} --record"
    );
    let output = Command::new(env!("CARGO_BIN_EXE_gc-bench"))
        .args(flags.split(' '))
        .arg(file.path())
        .env_remove("GOMEMLIMIT")
        .output()
        .expect("gc-bench starts");
    assert!(output.status.success(), "{flags}: {output:?}");
    let recording = fs::read(file.path()).expect("the run was recorded");
    let Recording { cycles } = serde_json::from_slice(&recording).expect("the recording is valid");
    cycles
}

pub fn goal() {
    for workload in ["splay", "window", "json", "trees"] {
        for gogc in [25, 100, 800] {
            for threads in [1, 4, 16] {
                let cycles = cycles_of(workload, gogc, threads);
                let misses: Vec<_> = (cycles.iter())
                    .filter(|cycle| cycle.peak_over_goal() > 1.1)
                    .map(|cycle| format!("{}: {:.2}", cycle.number, cycle.peak_over_goal()))
                    .collect();
                println!(
                    "  {workload}, GOGC={gogc}, {threads} threads: {} of {} cycles [{}]",
                    misses.len(),
                    cycles.len(),
                    misses.join(", ")
                );
            }
        }
    }
}
