//! Pauses, heap and CPU over time, with one colour for each log. A lone log has one for each series.

use super::line::{Cycle, RESOLUTION};
use super::log::Log;
use crate::plot::units::{duration, memory, number};
use crate::plot::{Axis, Cell, Chart, Mark, Sample, Series, TIME, Table, Unit};

/// CPU use is averaged over at most this many stretches of a log.
const CPU_WINDOWS: f64 = 60.0;
/// A line gives its start to the millisecond, so a shorter stretch would be mostly rounding.
const SHORTEST_CPU_WINDOW: f64 = 0.02;

/// It is `None` if no cycle ended, and so is `cpu`.
pub fn pauses(logs: &[Log]) -> Option<Chart> {
    let (log, worst) = highest(logs, |cycle| cycle.pause)?;
    Some(Chart {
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
            let series = |label, style, is_minor| {
                let cycles = log.cycles.iter().filter(|cycle| cycle.is_minor == is_minor);
                let points = cycles.map(|cycle| (cycle.start, cycle.pause));
                Series::new(label, style, Mark::Dots, points)
            };
            [
                series(log.label.clone(), style, false),
                series(format!("{}: minor", log.label), style + logs.len(), true),
            ]
        }),
    })
}

pub fn heap(logs: &[Log]) -> Chart {
    let log = (logs.iter())
        .max_by(|a, b| peak_heap(a).total_cmp(&peak_heap(b)))
        .expect("there is a log");
    let peak = peak_heap(log);
    let live = (log.cycles.iter().rfind(|cycle| cycle.peak_heap == peak)).map_or_else(
        || "with no cycle to report it".to_owned(),
        |cycle| format!("with {} live", memory(cycle.live_heap)),
    );
    Chart {
        name: "heap".to_owned(),
        title: "Heap at each cycle".to_owned(),
        caption: format!(
            "The heap peaks at {}, {live}, in {}.",
            memory(peak),
            log.label
        ),
        x: TIME,
        y: Axis::linear("Heap", Unit::MEBIBYTES),
        series: each_log(logs, |log, style| {
            let series = |name, alone, mark, points: Vec<_>| {
                let style = if logs.len() == 1 { alone } else { style };
                Series::new(format!("{}: {name}", log.label), style, mark, points)
            };
            let each_cycle = |size: fn(&Cycle) -> Option<f64>| {
                let point = |cycle: &Cycle| Some((cycle.start, size(cycle)?));
                log.cycles.iter().filter_map(point).collect()
            };
            [
                series("in use", 0, Mark::Dots, heap_in_use(log).collect()),
                series("goal", 3, Mark::DashedLine, each_cycle(|cycle| cycle.goal)),
                series(
                    "live",
                    2,
                    Mark::Line,
                    each_cycle(|cycle| (!cycle.is_minor).then_some(cycle.live_heap)),
                ),
                series(
                    "old, after a minor cycle",
                    1,
                    Mark::Dots,
                    each_cycle(|cycle| cycle.is_minor.then_some(cycle.live_heap)),
                ),
            ]
        }),
    }
}

pub fn cpu(logs: &[Log]) -> Option<Chart> {
    let shares = logs.iter().map(|log| {
        let [share, with_idle] = overall_cpu_percents(log).map(number);
        format!("{share}% in {} ({with_idle}% with idle marking)", log.label)
    });
    let has_cycles = logs.iter().any(|log| !log.cycles.is_empty());
    has_cycles.then(|| Chart {
        name: "cpu".to_owned(),
        title: "CPU taken by the collector".to_owned(),
        caption: format!(
            "The collector takes {}.",
            shares.collect::<Vec<_>>().join(", ")
        ),
        x: TIME,
        y: Axis::linear("Share of all processors", Unit::PERCENT),
        series: each_log(logs, |log, style| {
            let span = log.cycles.last().map_or(0.0, |last| last.end) - origin(log);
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
    })
}

pub fn summary(logs: &[Log]) -> Table {
    let header = [
        "Log",
        "Cycles",
        "Minor",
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
        let [share, with_idle] = overall_cpu_percents(log).map(Cell::percent);
        vec![
            Cell::from(&log.label),
            pauses.count().into(),
            (log.cycles.iter().filter(|cycle| cycle.is_minor).count()).into(),
            pause(pauses.median()),
            pause(pauses.quantile(0.99)),
            pause(pauses.max()),
            Cell::mebibytes(peak_heap(log)),
            Cell::mebibytes(
                sample(|cycle| if cycle.is_minor { 0.0 } else { cycle.live_heap }).max(),
            ),
            share,
            with_idle,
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

fn highest(logs: &[Log], figure: fn(&Cycle) -> f64) -> Option<(&Log, &Cycle)> {
    logs.iter()
        .flat_map(|log| log.cycles.iter().map(move |cycle| (log, cycle)))
        .max_by(|a, b| figure(a.1).total_cmp(&figure(b.1)))
}

/// Every size that the log gives as a peak, after its time.
fn heap_in_use(log: &Log) -> impl Iterator<Item = (f64, f64)> {
    let cycles = log
        .cycles
        .iter()
        .map(|cycle| (cycle.start, cycle.peak_heap));
    cycles.chain(log.peaks.iter().map(|peak| (peak.time, peak.size)))
}

fn peak_heap(log: &Log) -> f64 {
    heap_in_use(log).map(|point| point.1).fold(0.0, f64::max)
}

/// When the log's record begins: with the program, unless its first lines are missing.
fn origin(log: &Log) -> f64 {
    let first = log.cycles.first().filter(|first| first.number > 1);
    first.map_or(0.0, |first| first.start)
}

/// The collector's share over the whole log, without idle marking and with it.
fn overall_cpu_percents(log: &Log) -> [f64; 2] {
    let share = |cost| {
        cpu_percent(log, f64::INFINITY, cost)
            .first()
            .map_or(0.0, |point| point.1)
    };
    let summed = share(|cycle| cycle.cpu);
    // Lines round their times down, and some may be lost. Their percentage is of the exact times.
    let busy = (log.percent).map_or(summed, |whole| summed.clamp(whole, whole + 0.9));
    [busy, busy + share(|cycle| cycle.idle_cpu)]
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
