//! What would spoil a run, found before it starts.

use std::path::Path;

use anyhow::{Result, ensure};
use indicatif::HumanBytes;
use sysinfo::System;

use super::RunArgs;
use crate::status::tell;
use crate::workloads::{Job, Workload};

/// Refuses an output that has no folder to go in, or that would replace the input.
pub fn can_write(output: &Path, input: Option<&Path>) -> Result<()> {
    let name = output.display();
    ensure!(!output.is_dir(), "cannot write {name}: it is a folder");
    if let Some(folder) = output.parent().filter(|folder| *folder != Path::new("")) {
        ensure!(
            folder.is_dir(),
            "cannot write {name}: there is no folder {}",
            folder.display()
        );
    }
    if let (Ok(output), Some(Ok(input))) = (output.canonicalize(), input.map(Path::canonicalize)) {
        ensure!(output != input, "cannot write {name}: it is the input");
    }
    Ok(())
}

/// These are not errors, so that one set of flags can drive every workload.
pub fn note_unused_flags(args: &RunArgs) {
    if args.workload == Workload::Trees && args.ops.is_some() {
        tell("note: --ops is unused, since trees takes its length from --size");
    }
    if args.workload != Workload::Json && args.input.is_some() {
        tell("note: --input is unused, since only json reads a file");
    }
}

/// Refuses a job whose live data alone is more than the machine has.
pub fn fits_in_memory(job: &Job, threads: usize) -> Result<()> {
    // A system that cannot say what it has gets no check.
    let Ok(mut system) = System::new() else {
        return Ok(());
    };
    system.refresh_memory();
    let memory = system.total_memory() + system.total_swap();
    let live = job.least_live_bytes().saturating_mul(threads as u64);
    ensure!(
        memory == 0 || live <= memory,
        "--size {} with --threads {threads} keeps at least {} alive, and this machine has {}",
        job.size,
        HumanBytes(live),
        HumanBytes(memory),
    );
    Ok(())
}
