//! `gc-bench rival`: `trees` and `splay` on what a Rust programmer would pick in place of gc-core.

mod arena;
mod counted;
mod shapes;

use std::io::{self, Write};
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::json;

use crate::compare::{JobArgs, Rival};
use crate::measure::{Latencies, Meter, Progress};
use crate::workloads::{Job, SplitMix, Workload};
use counted::{with_arc, with_dumpster};

/// dumpster looks for cycles by recursion, as deep as the splay tree.
const STACK_BYTES: usize = 256 << 20;

/// The arguments of `gc-bench rival`.
#[derive(clap::Args)]
pub struct RivalArgs {
    rival: Rival,
    workload: Workload,
    #[command(flatten)]
    job: JobArgs,
}

/// Runs the workload, and prints one line of JSON with the keys that it shares with `run --json`.
pub fn run(args: &RivalArgs) -> Result<()> {
    ensure!(
        Rival::WORKLOADS.contains(&args.workload),
        "the rivals run only trees and splay"
    );
    let job = args.job.job(args.workload)?;
    let clock = quanta::Clock::new();
    let progress = Progress::new(args.job.threads.into(), job.steps());
    let mut meters: Vec<_> = progress
        .counters()
        .map(|steps| Meter::new(&clock, steps))
        .collect();

    let start = Instant::now();
    let checksum = thread::scope(|scope| {
        let threads = meters.iter_mut().zip(1..).map(|(meter, seed)| {
            let job = &job;
            let work = move || run_one(args.rival, job, SplitMix(seed), meter);
            thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, work)
        });
        let threads: Vec<_> = threads
            .collect::<io::Result<_>>()
            .context("cannot start a thread")?;
        threads.into_iter().try_fold(0, |sum: u64, thread| {
            anyhow::Ok(
                sum.wrapping_add(
                    thread
                        .join()
                        .map_err(|_| anyhow!("a thread of the workload failed"))?,
                ),
            )
        })
    })?;
    let wall = start.elapsed();

    let latencies = Latencies::merge(&clock, &meters);
    let micros = |quantile| latencies.quantile(quantile).as_secs_f64() * 1e6;
    let report = json!({
        "checksum": checksum,
        "wall_s": wall.as_secs_f64(),
        "op_p50_us": micros(0.5),
        "op_p99_us": micros(0.99),
        "op_p999_us": micros(0.999),
        "op_max_us": micros(1.0),
    });
    Ok(writeln!(io::stdout(), "{report}")?)
}

fn run_one(rival: Rival, job: &Job, keys: SplitMix, meter: &mut Meter<'_>) -> u64 {
    let depth = job.size as u32;
    match (rival, job.workload) {
        (Rival::Arc, Workload::Trees) => counted::trees(with_arc::Rival, depth),
        (Rival::Dumpster, Workload::Trees) => counted::trees(with_dumpster::Rival, depth),
        (Rival::GcArena, Workload::Trees) => arena::trees(depth),
        (Rival::Arc, _) => counted::splay(with_arc::Rival, job, keys, meter),
        (Rival::Dumpster, _) => counted::splay(with_dumpster::Rival, job, keys, meter),
        (Rival::GcArena, _) => arena::splay(job, keys, meter),
    }
}
