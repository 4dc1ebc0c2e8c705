//! Time to safepoint: how long a pause waits for the last thread to stop.

use anyhow::Result;

use super::runner::{MODES, Runner, side_by_side};
use crate::measure::Recording;
use crate::plot::units::{duration, seconds};
use crate::plot::{Axis, Chart, Mark, PERCENTILE, Sample, Series, Unit};

pub fn chart(runner: &Runner<'_>) -> Result<Chart> {
    let jobs = [
        (
            format!("splay --size 1000 --ops {}", runner.pick(200_000, 40_000)),
            Mark::Line,
        ),
        (
            format!("json --size 2 --ops {}", runner.pick(300, 60)),
            Mark::DashedLine,
        ),
    ];
    let (mut series, mut longest) = (Vec::new(), Vec::new());
    for mode in MODES {
        let mut worst: f64 = 0.0;
        for (job, mark) in &jobs {
            let recording = runner.record(mode, &format!("{job} --threads 2"))?;
            let waits = waits(&recording);
            worst = worst.max(waits.max());
            let label = format!("{}, {}", mode.label, recording.report.workload);
            series.push(Series::new(label, mode.style, *mark, waits.percentiles()));
        }
        longest.push((mode, duration(worst)));
    }
    Ok(Chart {
        name: "safepoint".to_owned(),
        title: "Time to safepoint, with two mutators".to_owned(),
        caption: format!("Longest wait: {}.", side_by_side(longest)),
        x: PERCENTILE,
        y: Axis::log("Wait for threads to stop", Unit::Seconds),
        series,
    })
}

/// A pause that gave up on a thread counts in full, or the curve would show only the lucky ones.
fn waits(recording: &Recording) -> Sample {
    let pauses = recording.cycles.iter().flat_map(|cycle| &cycle.pauses);
    pauses
        .map(|pause| seconds(pause.time_to_safepoint_ns.unwrap_or(pause.duration_ns)))
        .collect()
}
