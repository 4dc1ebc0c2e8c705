//! Runs each measurement as `gc-bench run`, in a process of its own.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::child;
use crate::measure::recording::Cycle;
use crate::measure::{Recording, Report};
use crate::status::Status;

/// The first run of a job also pays for memory that the machine has not used lately.
pub const RUNS: usize = 3;

/// One of the two collectors that the figures set side by side.
#[derive(Clone, Copy, PartialEq)]
pub struct Mode {
    flag: &'static str,
    pub label: &'static str,
    /// Its colour in every figure.
    pub style: usize,
}

pub const CONCURRENT: Mode = Mode {
    flag: "concurrent",
    label: "concurrent",
    style: 0,
};
pub const STOP_THE_WORLD: Mode = Mode {
    flag: "stw",
    label: "stop-the-world",
    style: 1,
};
pub const MODES: [Mode; 2] = [CONCURRENT, STOP_THE_WORLD];

pub struct Runner<'a> {
    pub status: &'a Status,
    pub quick: bool,
}

impl Runner<'_> {
    /// The value for a full report, or the one for a quick report.
    pub fn pick<T>(&self, full: T, quick: T) -> T {
        if self.quick { quick } else { full }
    }

    /// The run of median time among several of `job`, a workload and its flags. Nothing is recorded
    /// that could slow it.
    pub fn report(&self, mode: Mode, job: &str) -> Result<Report> {
        let run = |_| Ok(serde_json::from_str(&self.run(mode, job, None)?)?);
        let mut reports: Vec<Report> = (0..RUNS).map(run).collect::<Result<_>>()?;
        reports.sort_by(|a, b| a.wall_s.total_cmp(&b.wall_s));
        Ok(reports.swap_remove(RUNS / 2))
    }

    /// Runs `job`, and keeps every cycle and what each thread did for it.
    pub fn record(&self, mode: Mode, job: &str) -> Result<Recording> {
        let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
        let path = folder.path().join("recording.json");
        self.run(mode, job, Some(&path))?;
        let recording: Recording = serde_json::from_slice(&fs::read(path)?)?;
        anyhow::ensure!(
            !recording.cycles.is_empty(),
            "`gc-bench run {job}` finished no cycle"
        );
        Ok(recording)
    }

    fn run(&self, mode: Mode, job: &str, record: Option<&Path>) -> Result<String> {
        let line = format!("run {job} --collector {}", mode.flag);
        self.status.step(line.clone());
        let mut command = child::own_command()?;
        child::clear_settings(&mut command);
        command.args(line.split(' ')).arg("--json");
        if let Some(path) = record {
            command.arg("--record").arg(path);
        }
        Ok(child::finish(&mut command)
            .with_context(|| format!("`gc-bench {line}` failed"))?
            .stdout)
    }
}

/// The cycles from when the live heap has reached its usual final size. There is at least one.
pub fn steady_cycles(recording: &Recording) -> &[Cycle] {
    let full = recording
        .cycles
        .last()
        .map_or(0, |last| last.live_bytes / 10 * 9);
    let filling = recording
        .cycles
        .iter()
        .take_while(|cycle| cycle.live_bytes < full)
        .count();
    &recording.cycles[filling..]
}

/// When a cycle ended, in nanoseconds.
pub fn end_of(cycle: &Cycle) -> u64 {
    cycle.start_ns
        + cycle.mark_ns
        + cycle
            .pauses
            .iter()
            .map(|pause| pause.duration_ns)
            .sum::<u64>()
}
