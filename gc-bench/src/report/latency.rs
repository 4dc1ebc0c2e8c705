//! What the program feels: operation latency, mutator utilisation and time to safepoint.

use anyhow::Result;

use super::runner::{MODES, Mode, Runner, side_by_side};
use super::safepoints;
use super::utilisation::Losses;
use crate::child;
use crate::measure::Recording;
use crate::plot::units::{duration, number, seconds};
use crate::plot::{Axis, Chart, Mark, PERCENTILE, Section, Series, Unit};

/// About the most that any of these jobs takes.
const WARM_MIB: f64 = 512.0;
/// The window that a caption quotes: Go 1.5 aimed to leave 40 ms of every 50 to the program.
const QUOTED_WINDOW_NS: u64 = 50_000_000;

/// One workload, in each mode.
type Pair = [(Mode, Recording); 2];

pub fn section(runner: &Runner<'_>) -> Result<Section> {
    let record = |job: &str| -> Result<Pair> {
        let [first, second] = MODES.map(|mode| {
            child::warm_memory(WARM_MIB)?;
            anyhow::Ok((mode, runner.record(mode, job)?))
        });
        Ok([first?, second?])
    };
    let splay = record(runner.pick("splay --ops 600000", "splay --ops 100000"))?;
    let window = record(runner.pick("window", "window --ops 1000000"))?;
    let charts = [
        operations(&splay),
        operations(&window),
        utilisation(&splay),
        utilisation(&window),
        safepoints::chart(runner)?,
    ];
    Ok(Section {
        heading: "Latency",
        paragraphs: vec![
            "A short pause is not the whole story. An operation's latency includes everything that delayed it. \
             Utilisation counts pauses, assists, sweeping and throttling as lost, but not a core taken by the scheduler."
                .to_owned(),
            "A thread reaches a safepoint when it leaves its scope, which on json lasts a whole document. \
             Stop-the-world must wait for that. The concurrent collector waits some microseconds, and then gives up that pause, which counts in full here."
                .to_owned(),
        ],
        figures: charts.into_iter().map(Chart::draw).collect::<Result<_>>()?,
        ..Section::default()
    })
}

fn each_mode(pair: &Pair, describe: impl Fn(&Recording) -> String) -> String {
    side_by_side(
        pair.iter()
            .map(|(mode, recording)| (*mode, describe(recording))),
    )
}

fn operations(pair: &Pair) -> Chart {
    let report = &pair[0].1.report;
    let curve = |(mode, recording): &(Mode, Recording)| {
        // The maximum stands where one operation is left, since 100% is infinitely far along.
        let last = 1.0 - 1.0 / report.ops as f64;
        let points = recording
            .op_latency
            .iter()
            .map(|point| (100.0 * point.quantile.min(last), seconds(point.latency_ns)));
        Series::new(mode.label, mode.style, Mark::DotsOnLine, points)
    };
    let worst = each_mode(pair, |recording| duration(recording.report.op_max_us / 1e6));
    Chart {
        name: format!("latency-{}", report.workload),
        title: format!("{}: operation latency", report.workload),
        caption: format!("Slowest operation: {worst}."),
        x: PERCENTILE,
        y: Axis::log("Latency", Unit::Seconds),
        series: pair.iter().map(curve).collect(),
    }
}

fn utilisation(pair: &Pair) -> Chart {
    let workload = &pair[0].1.report.workload;
    let curve = |(mode, recording): &(Mode, Recording)| {
        let losses = Losses::of(recording);
        // From 10 µs, in eight steps to the decade.
        let windows = (32..).map(|step| 10f64.powf(f64::from(step) / 8.0) as u64);
        let windows = windows.take_while(|window| seconds(*window) <= recording.report.wall_s);
        Series::new(
            mode.label,
            mode.style,
            Mark::DotsOnLine,
            windows.map(|window| (seconds(window), 100.0 * losses.minimum_utilisation(window))),
        )
    };
    let kept = each_mode(pair, |recording| {
        format!(
            "{}%",
            number(100.0 * Losses::of(recording).minimum_utilisation(QUOTED_WINDOW_NS))
        )
    });
    Chart {
        name: format!("utilisation-{workload}"),
        title: format!("{workload}: minimum mutator utilisation"),
        caption: format!(
            "In the worst {}: {kept}.",
            duration(seconds(QUOTED_WINDOW_NS))
        ),
        x: Axis::log("Window", Unit::Seconds),
        y: Axis::linear("Utilisation", Unit::PERCENT).reaching(100.0),
        series: pair.iter().map(curve).collect(),
    }
}
