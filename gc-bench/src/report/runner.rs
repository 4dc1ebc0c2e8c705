//! Runs each measurement as `gc-bench run`, in a process of its own.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::child;
use crate::measure::recording::Cycle;
use crate::measure::{Recording, Report};
use crate::plot::Sample;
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

/// One figure for each mode, as a caption lists them.
pub fn side_by_side(figures: impl IntoIterator<Item = (Mode, String)>) -> String {
    let labelled = figures
        .into_iter()
        .map(|(mode, figure)| format!("{} {figure}", mode.label));
    labelled.collect::<Vec<_>>().join(", ")
}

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

/// The whole cycles from when the live heap has filled until a thread that finishes lets go of its part.
/// There is at least one.
pub fn steady_cycles(recording: &Recording) -> Vec<&Cycle> {
    let cycles = Vec::from_iter(recording.cycles.iter().filter(|cycle| !cycle.minor));
    let live: Sample = cycles.iter().map(|cycle| cycle.live_bytes as f64).collect();
    // Not the highest, which may be a cycle that much garbage floated through.
    let full = 0.9 * live.quantile(0.875);
    let is_full = |cycle: &&Cycle| cycle.live_bytes as f64 >= full;
    let first = cycles.iter().position(is_full).unwrap_or(0);
    let end = cycles.iter().rposition(is_full).map_or(0, |last| last + 1);
    cycles[first..end].to_vec()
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

#[cfg(test)]
mod tests {
    use super::*;

    fn steady(live: &[u64]) -> Vec<u64> {
        let cycle = |&live_bytes| Cycle {
            live_bytes,
            ..Cycle::default()
        };
        let recording = Recording {
            cycles: live.iter().map(cycle).collect(),
            ..Recording::default()
        };
        steady_cycles(&recording)
            .iter()
            .map(|cycle| cycle.live_bytes)
            .collect()
    }

    #[test]
    fn steady_cycles_leave_out_filling_and_draining() {
        assert_eq!(
            steady(&[10, 40, 80, 100, 170, 95, 100, 50, 50]),
            [100, 170, 95, 100]
        );
        assert_eq!(steady(&[7]), [7]);
    }
}
