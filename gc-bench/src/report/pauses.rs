//! Pause against live heap: the figure that Go 1.5 was introduced with.

use anyhow::Result;

use super::machine;
use super::runner::{CONCURRENT, Mode, Runner, STOP_THE_WORLD, steady_cycles};
use crate::plot::units::{duration, mebibytes, memory, number, seconds};
use crate::plot::{Axis, Cell, Chart, Mark, Sample, Section, Series, Table, Unit};
use crate::status::Status;

/// Low, so that the time goes on cycles and not on the allocation between them.
const GOGC: usize = 25;
/// Documents kept alive, and the concurrent cycles to aim for. A cycle of several GiB takes seconds.
const FULL: &[(usize, usize)] = &[
    (2, 300),
    (6, 200),
    (20, 150),
    (72, 120),
    (200, 10),
    (500, 4),
];
const QUICK: &[(usize, usize)] = &[(2, 100), (8, 30), (24, 10), (72, 4)];
/// With fewer pauses than this, the 99th percentile is simply the worst.
const ENOUGH_PAUSES: usize = 100;

/// A collector, and the threads that share the documents.
#[derive(Clone, Copy, PartialEq)]
struct Setup {
    mode: Mode,
    threads: usize,
    label: &'static str,
    style: usize,
}

impl Setup {
    const fn one_thread(mode: Mode) -> Self {
        Self {
            mode,
            threads: 1,
            label: mode.label,
            style: mode.style,
        }
    }

    /// A job that fills the heap with `documents`, and then lasts about `cycles`.
    fn job(self, documents: usize, cycles: usize) -> String {
        // A stopped world's pause barely varies, so fewer cycles show it.
        let cycles = if self.mode == CONCURRENT {
            cycles
        } else {
            (cycles / 5).max(3)
        };
        let (threads, size) = (self.threads, documents / self.threads);
        let ops = size + (cycles * size * GOGC).div_ceil(100).max(cycles);
        format!("json --size {size} --ops {ops} --threads {threads} --gogc {GOGC}")
    }
}

const STOPPED: Setup = Setup::one_thread(STOP_THE_WORLD);
const ALONE: Setup = Setup::one_thread(CONCURRENT);
/// A lone mutator mostly runs the pause itself, and has nobody to wait for.
const PAIRED: Setup = Setup {
    mode: CONCURRENT,
    threads: 2,
    label: "concurrent, 2 threads",
    style: 2,
};
const SETUPS: [Setup; 3] = [STOPPED, ALONE, PAIRED];

/// The pauses at one size of heap.
struct Point {
    setup: Setup,
    live_mib: f64,
    cycles: usize,
    pauses: Sample,
    /// The longest that the collector kept a mutator at one time, in any way.
    worst_stall: f64,
}

pub fn section(runner: &Runner<'_>) -> Result<Section> {
    measure(runner, runner.pick(FULL, QUICK))
}

/// Only the sizes that get enough pauses for a 99th percentile.
pub fn well_sampled(status: &Status) -> Result<Section> {
    let sizes = FULL.iter().filter(|size| size.1 >= ENOUGH_PAUSES);
    let quick = false;
    measure(&Runner { status, quick }, &Vec::from_iter(sizes.copied()))
}

fn measure(runner: &Runner<'_>, sizes: &[(usize, usize)]) -> Result<Section> {
    let mut paragraphs = vec![format!(
        "json keeps more and more decoded documents alive, at GOGC={GOGC}, on one thread unless the label says two. \
         Cycles count once the heap is full. \
         Stop-the-world is this same collector with all its marking inside the pause, standing in for Go 1.4. \
         With fewer than {ENOUGH_PAUSES} pauses, the 99th percentile is the worst one. \
         A stall is any one stretch that a mutator lost: to a pause, an assist, sweeping or throttling."
    )];
    let mut points = Vec::new();
    let mut bytes_per_document = 0;
    for &(documents, cycles) in sizes {
        let needed = bytes_per_document * documents as u64;
        if needed > machine::available_memory()? / 3 * 2 {
            paragraphs.push(format!(
                "Larger heaps are left out: the next needs {} of memory.",
                memory(mebibytes(needed))
            ));
            break;
        }
        let mut most_resident = 0;
        for setup in SETUPS {
            let recording = runner.record(setup.mode, &setup.job(documents, cycles))?;
            most_resident = recording.report.peak_resident_bytes.max(most_resident);
            let steady = steady_cycles(&recording);
            let live: Sample = steady
                .iter()
                .map(|cycle| mebibytes(cycle.live_bytes))
                .collect();
            let pauses = steady.iter().flat_map(|cycle| &cycle.pauses);
            points.push(Point {
                setup,
                live_mib: live.median(),
                cycles: steady.len(),
                pauses: pauses.map(|pause| seconds(pause.duration_ns)).collect(),
                worst_stall: recording.report.stall_max_us / 1e6,
            });
        }
        bytes_per_document = most_resident / documents as u64;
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

fn of(points: &[Point], setup: Setup) -> Vec<&Point> {
    points.iter().filter(|point| point.setup == setup).collect()
}

fn curves(points: &[Point], setups: &[Setup]) -> Vec<Series> {
    let quantiles = [
        ("p50", 0.5, Mark::DotsOnLine),
        ("p99", 0.99, Mark::DotsOnDashedLine),
    ];
    let pair = |&setup: &Setup| {
        quantiles.map(|(name, quantile, mark)| {
            let curve = of(points, setup)
                .into_iter()
                .map(|point| (point.live_mib, point.pauses.quantile(quantile)));
            Series::new(format!("{}: {name}", setup.label), setup.style, mark, curve)
        })
    };
    setups.iter().flat_map(pair).collect()
}

fn both_modes(points: &[Point]) -> Chart {
    let growth = |setup, figure: fn(&Point) -> f64| {
        let points = of(points, setup);
        number(figure(points[points.len() - 1]) / figure(points[0]))
    };
    Chart {
        name: "pause-vs-heap".to_owned(),
        title: "Pause against live heap".to_owned(),
        caption: format!(
            "Median pause on {}× the heap: stop-the-world {}×, concurrent {}×.",
            growth(STOPPED, |point| point.live_mib),
            growth(STOPPED, |point| point.pauses.median()),
            growth(ALONE, |point| point.pauses.median()),
        ),
        x: Axis::log("Live heap", Unit::MEBIBYTES),
        y: Axis::log("Pause", Unit::Seconds),
        series: curves(points, &SETUPS),
    }
}

fn concurrent_only(points: &[Point]) -> Chart {
    let highest_p99 = |setup| {
        let each_size = of(points, setup)
            .into_iter()
            .map(|point| point.pauses.quantile(0.99));
        duration(each_size.fold(0.0, f64::max))
    };
    Chart {
        name: "pause-vs-heap-concurrent".to_owned(),
        title: "The concurrent pause, close up".to_owned(),
        caption: format!(
            "Highest p99 at any size: {} on one thread, {} on two.",
            highest_p99(ALONE),
            highest_p99(PAIRED),
        ),
        x: Axis::log("Live heap", Unit::MEBIBYTES),
        y: Axis::linear("Pause", Unit::Seconds),
        series: curves(points, &[ALONE, PAIRED]),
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
    let rows = SETUPS
        .into_iter()
        .flat_map(|setup| of(points, setup))
        .map(|point| {
            vec![
                Cell::from(point.setup.label),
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
