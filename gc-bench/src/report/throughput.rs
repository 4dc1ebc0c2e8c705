//! What memory and threads buy: time against heap size, and throughput against threads.

use anyhow::Result;

use super::machine;
use super::runner::{MODES, Runner};
use crate::measure::Report;
use crate::plot::units::{counted, duration, mebibytes, memory, number};
use crate::plot::{Axis, Chart, Figure, Mark, Section, Series, Unit};

/// Generous for one thread of `splay` at its default size.
const SPLAY_THREAD_BYTES: u64 = 200 << 20;
const MOST_THREADS: usize = 64;

pub fn gogc_section(runner: &Runner<'_>) -> Result<Section> {
    let settings: &[u32] = runner.pick(&[25, 50, 100, 200, 400, 800], &[50, 100, 400]);
    let jobs = runner.pick(
        [("splay", 200_000), ("json", 400)],
        [("splay", 50_000), ("json", 100)],
    );
    Ok(Section {
        heading: "Time against heap size",
        paragraphs: vec![format!(
            "The live data stays the same while GOGC takes the values {settings:?}, from left to right."
        )],
        figures: jobs
            .iter()
            .map(|&(workload, ops)| time_against_heap(runner, workload, ops, settings))
            .collect::<Result<_>>()?,
        ..Section::default()
    })
}

fn time_against_heap(
    runner: &Runner<'_>,
    workload: &str,
    ops: usize,
    settings: &[u32],
) -> Result<Figure> {
    let jobs: Vec<_> = settings
        .iter()
        .map(|gogc| format!("{workload} --ops {ops} --gogc {gogc}"))
        .collect();
    let series = sweep(runner, &jobs, |report| {
        (mebibytes(report.peak_heap_bytes), report.wall_s)
    })?;
    let changes = changes(&series, |(heap, time)| {
        format!("{} at {}", duration(time), memory(heap))
    });
    Chart {
        name: format!("gogc-{workload}"),
        title: format!("{workload}: time against heap size"),
        caption: format!("For {ops} operations, {changes}."),
        x: Axis::linear("Peak heap", Unit::MEBIBYTES),
        y: Axis::linear("Run time", Unit::Seconds),
        series,
    }
    .draw()
}

pub fn threads_section(runner: &Runner<'_>) -> Result<Section> {
    let room = (machine::available_memory()? / SPLAY_THREAD_BYTES) as usize;
    let most = (machine::cores() * runner.pick(4, 2))
        .min(room)
        .clamp(1, MOST_THREADS);
    let ops = runner.pick(100_000, 25_000);
    let jobs: Vec<_> = (0..=most.ilog2())
        .map(|power| format!("splay --ops {ops} --threads {}", 1 << power))
        .collect();
    let series = sweep(runner, &jobs, |report| {
        (
            report.threads as f64,
            report.allocations as f64 / report.wall_s / 1e6,
        )
    })?;
    let changes = changes(&series, |(threads, rate)| {
        format!(
            "{} on {}",
            number(rate),
            counted(threads as usize, "thread")
        )
    });
    let chart = Chart {
        name: "threads".to_owned(),
        title: "splay: throughput against threads".to_owned(),
        caption: format!("In millions of objects a second, {changes}."),
        x: Axis::log("Mutators", Unit::Named("threads")),
        y: Axis::linear("Allocation", Unit::Named("million objects/s")),
        series,
    };
    Ok(Section {
        heading: "Throughput against threads",
        paragraphs: vec![format!(
            "Every thread runs all of splay on one heap, and they share {}.",
            counted(machine::cores(), "core")
        )],
        figures: vec![chart.draw()?],
        ..Section::default()
    })
}

/// One curve for each mode, with a point for each job.
fn sweep(
    runner: &Runner<'_>,
    jobs: &[String],
    point: fn(&Report) -> (f64, f64),
) -> Result<Vec<Series>> {
    let curve = |mode| {
        let points: Result<Vec<_>> = jobs
            .iter()
            .map(|job| Ok(point(&runner.report(mode, job)?)))
            .collect();
        Ok(Series::new(
            mode.label,
            mode.style,
            Mark::DotsOnLine,
            points?,
        ))
    };
    MODES.into_iter().map(curve).collect()
}

/// Where each curve starts and ends, in words.
fn changes(series: &[Series], describe: fn((f64, f64)) -> String) -> String {
    let change = |Series { label, points, .. }: &Series| {
        format!(
            "{label} goes from {} to {}",
            describe(points[0]),
            describe(points[points.len() - 1])
        )
    };
    series.iter().map(change).collect::<Vec<_>>().join(", and ")
}
