//! The figure that `run` writes.

use std::path::Path;

use anyhow::Result;

use super::units::{counted, duration, seconds};
use super::{Axis, Chart, Mark, Sample, Series, TIME, Unit, save};
use crate::measure::Recording;

/// Writes an SVG with a dot for each pause of the run.
pub fn pauses_over_time(recording: &Recording, path: &Path) -> Result<()> {
    let points = |minor| {
        let cycles = recording
            .cycles
            .iter()
            .filter(move |cycle| cycle.minor == minor);
        (cycles.flat_map(|cycle| &cycle.pauses))
            .map(|pause| (seconds(pause.start_ns), seconds(pause.duration_ns)))
    };
    let lengths: Sample = (points(false).chain(points(true)))
        .map(|point| point.1)
        .collect();
    let caption = match lengths.count() {
        0 => "The run ended with no pause".to_owned(),
        count => format!(
            "{}: median {}, worst {}",
            counted(count, "pause"),
            duration(lengths.median()),
            duration(lengths.max())
        ),
    };
    // With no page around the figure, the legend carries its caption.
    let mut series = vec![Series::new(&caption, 0, Mark::Dots, points(false))];
    if points(true).next().is_some() {
        series.push(Series::new(
            "Those of minor cycles",
            1,
            Mark::Dots,
            points(true),
        ));
    }
    let report = &recording.report;
    let chart = Chart {
        name: "pauses".to_owned(),
        title: format!(
            "Pauses of {}, {}, GOGC={}",
            report.workload, report.collector, report.gogc
        ),
        series,
        caption,
        x: TIME,
        y: Axis::log("Pause", Unit::Seconds),
    };
    save(path, chart.draw()?.svg)
}
