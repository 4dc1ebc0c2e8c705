//! Pause against live heap: the figure that Go 1.5 was introduced with.

use anyhow::Result;

use super::machine;
use super::runner::{CONCURRENT, MODES, Mode, Runner, STOP_THE_WORLD, steady_cycles};
use crate::plot::units::{duration, mebibytes, memory, number, seconds};
use crate::plot::{Axis, Cell, Chart, Mark, Sample, Section, Series, Table, Unit};

/// Low, so that the time goes on cycles and not on the allocation between them.
const GOGC: usize = 25;
/// Documents kept alive, and the concurrent cycles to aim for. A cycle of several GiB takes seconds.
const FULL: &[(usize, usize)] = &[
    (2, 400),
    (6, 300),
    (20, 200),
    (72, 120),
    (200, 12),
    (500, 5),
];
const QUICK: &[(usize, usize)] = &[(2, 100), (8, 30), (24, 10), (72, 4)];
/// With fewer pauses than this, the 99th percentile is simply the worst.
const ENOUGH_PAUSES: usize = 100;

/// The pauses at one size of heap.
struct Point {
    mode: Mode,
    live_mib: f64,
    cycles: usize,
    pauses: Sample,
    /// The longest that the collector kept the mutator at one time, in any way.
    worst_stall: f64,
}

pub fn section(runner: &Runner<'_>) -> Result<Section> {
    let mut paragraphs = vec![format!(
        "One thread of json keeps more and more decoded documents alive, at GOGC={GOGC}. Cycles count once the heap is full. \
         Stop-the-world is this same collector with all its marking inside the pause, standing in for Go 1.4. \
         With fewer than {ENOUGH_PAUSES} pauses, the 99th percentile is the worst one. \
         A stall is any one stretch that the mutator lost: to a pause, an assist, sweeping or throttling."
    )];
    let mut points = Vec::new();
    let mut bytes_per_document = 0;
    for &(size, cycles) in runner.pick(FULL, QUICK) {
        let needed = bytes_per_document * size as u64;
        if needed > machine::available_memory()? / 3 * 2 {
            paragraphs.push(format!(
                "Larger heaps are left out: the next needs {} of memory.",
                memory(mebibytes(needed))
            ));
            break;
        }
        for mode in MODES {
            // A stopped world's pause barely varies, so fewer cycles show it.
            let cycles = if mode == CONCURRENT {
                cycles
            } else {
                (cycles / 5).max(3)
            };
            let ops = size + (cycles * size * GOGC).div_ceil(100).max(cycles);
            let recording = runner.record(
                mode,
                &format!("json --size {size} --ops {ops} --gogc {GOGC}"),
            )?;
            bytes_per_document = recording.report.peak_resident_bytes / size as u64;
            let steady = steady_cycles(&recording);
            points.push(Point {
                mode,
                live_mib: steady
                    .iter()
                    .map(|cycle| mebibytes(cycle.live_bytes))
                    .collect::<Sample>()
                    .median(),
                cycles: steady.len(),
                pauses: steady
                    .iter()
                    .flat_map(|cycle| &cycle.pauses)
                    .map(|pause| seconds(pause.duration_ns))
                    .collect(),
                worst_stall: recording.report.stall_max_us / 1e6,
            });
        }
    }
    Ok(Section {
        heading: "Pause against live heap",
        paragraphs,
        figures: vec![
            both_modes(&points).draw()?,
            concurrent_only(&points).draw()?,
        ],
        tables: vec![("pause-summary", table(&points))],
    })
}

fn of(points: &[Point], mode: Mode) -> Vec<&Point> {
    points.iter().filter(|point| point.mode == mode).collect()
}

fn curve(points: &[Point], mode: Mode, name: &str, quantile: f64, mark: Mark) -> Series {
    let curve = of(points, mode)
        .into_iter()
        .map(|point| (point.live_mib, point.pauses.quantile(quantile)));
    Series::new(format!("{}, {name}", mode.label), mode.style, mark, curve)
}

fn usual_curves(points: &[Point], mode: Mode) -> [Series; 2] {
    [
        curve(points, mode, "median", 0.5, Mark::DotsOnLine),
        curve(points, mode, "p99", 0.99, Mark::DotsOnDashedLine),
    ]
}

fn both_modes(points: &[Point]) -> Chart {
    let ends = |mode| {
        let points = of(points, mode);
        (points[0], points[points.len() - 1])
    };
    let growth = |figure: fn(&Point) -> f64| {
        let (small, large) = ends(STOP_THE_WORLD);
        number(figure(large) / figure(small))
    };
    Chart {
        name: "pause-vs-heap".to_owned(),
        title: "Pause against live heap".to_owned(),
        caption: format!(
            "{}× the heap gives {}× the stop-the-world pause; the concurrent median goes from {} to {}.",
            growth(|point| point.live_mib),
            growth(|point| point.pauses.median()),
            duration(ends(CONCURRENT).0.pauses.median()),
            duration(ends(CONCURRENT).1.pauses.median()),
        ),
        x: Axis::log("Live heap", Unit::MEBIBYTES),
        y: Axis::log("Pause", Unit::Seconds),
        series: [STOP_THE_WORLD, CONCURRENT]
            .into_iter()
            .flat_map(|mode| usual_curves(points, mode))
            .collect(),
    }
}

fn concurrent_only(points: &[Point]) -> Chart {
    let across_sizes = |quantile| {
        of(points, CONCURRENT)
            .iter()
            .map(|point| point.pauses.quantile(quantile))
            .collect::<Sample>()
    };
    let (p99, worst) = (across_sizes(0.99), across_sizes(1.0));
    Chart {
        name: "pause-vs-heap-concurrent".to_owned(),
        title: "The concurrent pause, close up".to_owned(),
        caption: format!(
            "The 99th percentile stays between {} and {}; the worst pause is {}.",
            duration(p99.min()),
            duration(p99.max()),
            duration(worst.max()),
        ),
        x: Axis::log("Live heap", Unit::MEBIBYTES),
        y: Axis::linear("Pause", Unit::Seconds),
        series: usual_curves(points, CONCURRENT).into(),
    }
}

fn table(points: &[Point]) -> Table {
    let header = [
        "Collector",
        "Live heap",
        "Cycles",
        "Pauses",
        "Median",
        "99th percentile",
        "Worst",
        "Worst stall",
    ];
    let rows = MODES
        .into_iter()
        .flat_map(|mode| of(points, mode))
        .map(|point| {
            vec![
                Cell::from(point.mode.label),
                Cell::mebibytes(point.live_mib),
                point.cycles.into(),
                point.pauses.count().into(),
                Cell::seconds(point.pauses.median()),
                Cell::seconds(point.pauses.quantile(0.99)),
                Cell::seconds(point.pauses.max()),
                Cell::seconds(point.worst_stall),
            ]
        });
    Table::new(header, rows)
}
