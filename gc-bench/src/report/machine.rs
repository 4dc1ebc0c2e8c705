//! The machine that the figures come from.

use std::env::consts::{ARCH, OS};
use std::num::NonZero;
use std::thread;

use anyhow::{Context, Result};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use crate::plot::units::{counted, mebibytes, memory};

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// The bytes that a measurement could take now, inside a container's limit too.
pub fn available_memory() -> Result<u64> {
    let system = system()?;
    let unused_limit = system
        .cgroup_limits()
        .map(|limits| limits.total_memory.saturating_sub(limits.rss));
    Ok(system
        .available_memory()
        .min(unused_limit.unwrap_or(u64::MAX)))
}

pub fn describe() -> Result<String> {
    let system = system()?;
    let processor = system
        .cpus()
        .first()
        .map_or("an unknown processor", |cpu| cpu.brand().trim());
    let total = memory(mebibytes(system.total_memory()));
    Ok(format!(
        "{} of {processor}, with {total} of memory, on {OS} {ARCH}",
        counted(cores(), "core")
    ))
}

fn system() -> Result<System> {
    let wanted = RefreshKind::nothing()
        .with_cpu(CpuRefreshKind::nothing())
        .with_memory(MemoryRefreshKind::everything());
    System::new_with_specifics(wanted).context("cannot read the machine's processor and memory")
}
