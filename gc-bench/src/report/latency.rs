//! What the program feels: operation latency, mutator utilisation and time to safepoint.

use anyhow::Result;

use super::runner::{CONCURRENT, MODES, Mode, Runner};
use super::utilisation::Losses;
use crate::measure::Recording;
use crate::plot::units::{duration, number, seconds};
use crate::plot::{Axis, Chart, Mark, Sample, Section, Series, Unit};

const PERCENTILE: Axis = Axis::linear("Percentile", Unit::Percentile);
/// The window that a caption quotes: Go 1.5 aimed to leave 40 ms of every 50 to the program.
const QUOTED_WINDOW_NS: u64 = 50_000_000;

/// One workload, in each mode.
type Pair = [(Mode, Recording); 2];

pub fn section(runner: &Runner<'_>) -> Result<Section> {
    let record = |job: &str| -> Result<Pair> {
        let [first, second] = MODES;
        Ok([
            (first, runner.record(first, job)?),
            (second, runner.record(second, job)?),
        ])
    };
    let splay = record(runner.pick("splay --ops 600000", "splay --ops 100000"))?;
    let window = record(runner.pick("window", "window --ops 1000000"))?;
    let stops = runner.pick(
        [
            "splay --size 1000 --ops 200000 --threads 2",
            "json --size 2 --ops 300 --threads 2",
        ],
        [
            "splay --size 1000 --ops 40000 --threads 2",
            "json --size 2 --ops 60 --threads 2",
        ],
    );
    let stops = stops
        .iter()
        .map(|job| runner.record(CONCURRENT, job))
        .collect::<Result<Vec<_>>>()?;
    let charts = [
        operations(&splay),
        operations(&window),
        utilisation(&splay),
        utilisation(&window),
        safepoints(&stops),
    ];
    Ok(Section {
        heading: "Latency",
        paragraphs: vec![
            "A short pause is not the whole story. An operation's latency includes everything that delayed it. \
             Utilisation counts pauses, assists, sweeping and throttling as lost, but not a core taken by the scheduler."
                .to_owned(),
        ],
        figures: charts.into_iter().map(Chart::draw).collect::<Result<_>>()?,
        ..Section::default()
    })
}

fn each_mode(pair: &Pair, describe: impl Fn(&Recording) -> String) -> String {
    pair.each_ref()
        .map(|(mode, recording)| format!("{} {}", describe(recording), mode.label))
        .join(", and ")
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
    let tail = each_mode(pair, |Recording { report, .. }| {
        format!(
            "{} and {}",
            duration(report.op_p999_us / 1e6),
            duration(report.op_max_us / 1e6)
        )
    });
    Chart {
        name: format!("latency-{}", report.workload),
        title: format!("{}: operation latency", report.workload),
        caption: format!("The 99.9th percentile and the worst are {tail}."),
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
            "Of its worst {}, the program keeps {kept}.",
            duration(seconds(QUOTED_WINDOW_NS))
        ),
        x: Axis::log("Window", Unit::Seconds),
        y: Axis::linear("Utilisation", Unit::PERCENT),
        series: pair.iter().map(curve).collect(),
    }
}

fn safepoints(recordings: &[Recording]) -> Chart {
    let (mut series, mut outcomes) = (Vec::new(), Vec::new());
    for (style, recording) in (2..).zip(recordings) {
        let workload = &recording.report.workload;
        let pauses: Vec<_> = recording
            .cycles
            .iter()
            .flat_map(|cycle| &cycle.pauses)
            .collect();
        let times: Sample = pauses
            .iter()
            .filter_map(|pause| pause.time_to_safepoint_ns)
            .map(seconds)
            .collect();
        let count = times.count();
        let ranks = (0..count).map(|rank| rank as f64 / count as f64);
        let points = ranks.map(|below| (100.0 * below, times.quantile(below + 0.5 / count as f64)));
        series.push(Series::new(workload, style, Mark::DotsOnLine, points));
        let within = if count > 0 {
            format!(" (within {})", duration(times.max()))
        } else {
            String::new()
        };
        outcomes.push(format!(
            "{count} of {workload}'s {} pauses{within}",
            pauses.len()
        ));
    }
    Chart {
        name: "safepoint".to_owned(),
        title: "Time to safepoint, with two mutators".to_owned(),
        caption: format!(
            "Every thread stopped in {}; the other pauses gave up waiting.",
            outcomes.join(" and ")
        ),
        x: PERCENTILE,
        y: Axis::log("Time to safepoint", Unit::Seconds),
        series,
    }
}
