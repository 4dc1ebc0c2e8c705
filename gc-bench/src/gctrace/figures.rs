//! Pauses, heap and CPU over time, with one colour for each log. A lone log has one for each series.

use super::line::{Cycle, RESOLUTION};
use super::log::Log;
use crate::plot::units::{duration, memory, number};
use crate::plot::{Axis, Cell, Chart, Mark, Sample, Series, TIME, Table, Unit};

/// CPU use is averaged over at most this many stretches of a log.
const CPU_WINDOWS: f64 = 60.0;
/// A line gives its start to the millisecond, so a shorter stretch would be mostly rounding.
const SHORTEST_CPU_WINDOW: f64 = 0.02;

pub fn pauses(logs: &[Log]) -> Chart {
    let (log, worst) = highest(logs, |cycle| cycle.pause);
    Chart {
        name: "pauses".to_owned(),
        title: "Longest pause of each cycle".to_owned(),
        caption: format!(
            "The worst pause is {}, in cycle {} of {}.",
            pause(worst.pause).shown,
            worst.number,
            log.label
        ),
        x: TIME,
        y: Axis::log("Pause", Unit::Seconds).resolving(RESOLUTION),
        series: each_log(logs, |log, style| {
            [Series::new(
                &log.label,
                style,
                Mark::Dots,
                log.cycles.iter().map(|cycle| (cycle.start, cycle.pause)),
            )]
        }),
    }
}

pub fn heap(logs: &[Log]) -> Chart {
    let (log, peak) = highest(logs, |cycle| cycle.peak_heap);
    Chart {
        name: "heap".to_owned(),
        title: "Heap at each cycle".to_owned(),
        caption: format!(
            "The heap peaks at {}, with {} live, in {}.",
            memory(peak.peak_heap),
            memory(peak.live_heap),
            log.label
        ),
        x: TIME,
        y: Axis::linear("Heap", Unit::MEBIBYTES),
        series: each_log(logs, |log, style| {
            let series = |name, alone, mark, size: fn(&Cycle) -> Option<f64>| {
                let points = log
                    .cycles
                    .iter()
                    .filter_map(|cycle| Some((cycle.start, size(cycle)?)));
                let style = if logs.len() == 1 { alone } else { style };
                Series::new(format!("{}: {name}", log.label), style, mark, points)
            };
            [
                series("in use", 0, Mark::Dots, |cycle| Some(cycle.peak_heap)),
                series("goal", 3, Mark::DashedLine, |cycle| cycle.goal),
                series("live", 2, Mark::Line, |cycle| Some(cycle.live_heap)),
            ]
        }),
    }
}

pub fn cpu(logs: &[Log]) -> Chart {
    let shares = logs.iter().map(|log| {
        format!(
            "{}% in {} ({}% with idle marking)",
            number(overall_cpu_percent(log, |cycle| cycle.cpu)),
            log.label,
            number(overall_cpu_percent(log, Cycle::cpu_with_idle)),
        )
    });
    Chart {
        name: "cpu".to_owned(),
        title: "CPU taken by the collector".to_owned(),
        caption: format!(
            "The collector takes {}.",
            shares.collect::<Vec<_>>().join(", ")
        ),
        x: TIME,
        y: Axis::linear("Share of all processors", Unit::PERCENT),
        series: each_log(logs, |log, style| {
            let span = log.cycles[log.cycles.len() - 1].end - origin(log);
            let window = (span / CPU_WINDOWS).max(SHORTEST_CPU_WINDOW);
            let series = |name, alone, mark, cost: fn(&Cycle) -> f64| {
                let style = if logs.len() == 1 { alone } else { style };
                let points = cpu_percent(log, window, cost);
                Series::new(format!("{}: {name}", log.label), style, mark, points)
            };
            [
                series("with idle", 3, Mark::DashedLine, Cycle::cpu_with_idle),
                series("without idle", 0, Mark::Line, |cycle| cycle.cpu),
                series("assists", 1, Mark::Dots, |cycle| cycle.assist_cpu),
            ]
        }),
    }
}

pub fn summary(logs: &[Log]) -> Table {
    let header = [
        "Log",
        "Cycles",
        "Median pause",
        "99th percentile",
        "Worst pause",
        "Peak heap",
        "Peak live",
        "Collector CPU",
        "With idle marking",
    ];
    let rows = logs.iter().map(|log| {
        let sample = |figure: fn(&Cycle) -> f64| log.cycles.iter().map(figure).collect::<Sample>();
        let pauses = sample(|cycle| cycle.pause);
        vec![
            Cell::from(&log.label),
            pauses.count().into(),
            pause(pauses.median()),
            pause(pauses.quantile(0.99)),
            pause(pauses.max()),
            Cell::mebibytes(sample(|cycle| cycle.peak_heap).max()),
            Cell::mebibytes(sample(|cycle| cycle.live_heap).max()),
            Cell::percent(overall_cpu_percent(log, |cycle| cycle.cpu)),
            Cell::percent(overall_cpu_percent(log, Cycle::cpu_with_idle)),
        ]
    });
    Table::new(header, rows)
}

fn pause(seconds: f64) -> Cell {
    let mut cell = Cell::seconds(seconds);
    if seconds == 0.0 {
        cell.shown = format!("under {}", duration(RESOLUTION));
    }
    cell
}

fn each_log<const N: usize>(
    logs: &[Log],
    series: impl Fn(&Log, usize) -> [Series; N],
) -> Vec<Series> {
    let all = logs
        .iter()
        .enumerate()
        .flat_map(|(style, log)| series(log, style));
    all.filter(|series| !series.points.is_empty()).collect()
}

fn highest(logs: &[Log], figure: fn(&Cycle) -> f64) -> (&Log, &Cycle) {
    logs.iter()
        .flat_map(|log| log.cycles.iter().map(move |cycle| (log, cycle)))
        .max_by(|a, b| figure(a.1).total_cmp(&figure(b.1)))
        .expect("there is a log, and every log has a cycle")
}

/// When the log's record begins: with the program, unless its first lines are missing.
fn origin(log: &Log) -> f64 {
    let first = &log.cycles[0];
    if first.number <= 1 { 0.0 } else { first.start }
}

fn overall_cpu_percent(log: &Log, cost: fn(&Cycle) -> f64) -> f64 {
    cpu_percent(log, f64::INFINITY, cost)
        .first()
        .map_or(0.0, |point| point.1)
}

/// The share of the processors spent on `cost`, over stretches of whole cycles that last `window`
/// or more.
fn cpu_percent(log: &Log, window: f64, cost: fn(&Cycle) -> f64) -> Vec<(f64, f64)> {
    let mut points = Vec::new();
    let (mut since, mut spent) = (origin(log), 0.0);
    for (index, cycle) in log.cycles.iter().enumerate() {
        spent += cost(cycle) / cycle.processors;
        let elapsed = cycle.end - since;
        let only_stretch = points.is_empty() && index + 1 == log.cycles.len();
        if elapsed >= window || (only_stretch && elapsed > 0.0) {
            points.push((cycle.end, 100.0 * spent / elapsed));
            (since, spent) = (cycle.end, 0.0);
        }
    }
    points
}
