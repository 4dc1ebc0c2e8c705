//! The timed part: one copy of the job on each thread.

use std::sync::{OnceLock, mpsc};
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use gc_core::Heap;
use quanta::Clock;

use crate::measure::{Latencies, Meter, Progress};
use crate::workloads::Job;

pub struct Outcome {
    /// The wrapping sum of the threads' checksums.
    pub checksum: u64,
    pub wall: Duration,
    pub latencies: Latencies,
}

/// Runs `job` on each of `threads` threads, with the seeds 1, 2, 3 and so on.
pub fn run_all(job: &Job, heap: &Heap, clock: &Clock, threads: usize) -> Result<Outcome> {
    let progress = Progress::new(threads, job.steps());
    let mut meters: Vec<_> = progress
        .counters()
        .map(|steps| Meter::new(clock, steps))
        .collect();
    // Threads wait for this, so that none works on if another cannot be started.
    let all_started = OnceLock::<bool>::new();

    let (checksum, wall) = thread::scope(|scope| {
        let (_running, finished) = mpsc::channel();
        if progress.is_visible() {
            thread::Builder::new()
                .spawn_scoped(scope, || progress.show_until(finished))
                .context("cannot start the progress bar's thread")?;
        }

        let all_started = &all_started;
        let start = Instant::now();
        let mutators = meters.iter_mut().zip(1..).map(|(meter, seed)| {
            let work = move || all_started.wait().then(|| job.run(heap, seed, meter));
            thread::Builder::new()
                .name(format!("mutator {seed}"))
                .stack_size(job.stack_bytes())
                .spawn_scoped(scope, work)
                .with_context(|| format!("cannot start thread {seed} of {threads}"))
        });
        let mutators: Result<Vec<_>> = mutators.collect();
        all_started.get_or_init(|| mutators.is_ok());
        anyhow::Ok((sum_checksums(mutators?)?, start.elapsed()))
    })?;
    Ok(Outcome {
        checksum,
        wall,
        latencies: Latencies::merge(clock, &meters),
    })
}

fn sum_checksums(mutators: Vec<ScopedJoinHandle<'_, Option<u64>>>) -> Result<u64> {
    // Every thread is joined before any failure is returned, or the scope would panic.
    let checksums: Vec<_> = mutators.into_iter().map(ScopedJoinHandle::join).collect();
    checksums
        .into_iter()
        .try_fold(0, |sum: u64, checksum| {
            Some(sum.wrapping_add(checksum.ok()??))
        })
        .ok_or_else(|| anyhow!("a thread of the workload failed"))
}
