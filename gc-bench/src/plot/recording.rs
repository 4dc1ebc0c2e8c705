//! The figure that `run` writes.

use std::path::Path;

use anyhow::Result;

use super::units::{counted, duration, seconds};
use super::{Axis, Chart, Mark, Sample, Series, TIME, Unit, save};
use crate::measure::Recording;

/// Writes an SVG with a dot for each pause of the run.
pub fn pauses_over_time(recording: &Recording, path: &Path) -> Result<()> {
    let pauses = recording.cycles.iter().flat_map(|cycle| &cycle.pauses);
    let points: Vec<_> = pauses
        .map(|pause| (seconds(pause.start_ns), seconds(pause.duration_ns)))
        .collect();
    let lengths: Sample = points.iter().map(|point| point.1).collect();
    let caption = match lengths.count() {
        0 => "The run ended with no pause".to_owned(),
        count => format!(
            "{}: median {}, worst {}",
            counted(count, "pause"),
            duration(lengths.median()),
            duration(lengths.max())
        ),
    };
    let report = &recording.report;
    let chart = Chart {
        name: "pauses".to_owned(),
        title: format!(
            "Pauses of {}, {}, GOGC={}",
            report.workload, report.collector, report.gogc
        ),
        // With no page around the figure, the legend carries its caption.
        series: vec![Series::new(&caption, 0, Mark::Dots, points)],
        caption,
        x: TIME,
        y: Axis::log("Pause", Unit::Seconds),
    };
    save(path, chart.draw()?.svg)
}
