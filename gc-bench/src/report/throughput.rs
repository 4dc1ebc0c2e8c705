//! What memory and threads buy: time against heap size, and throughput against threads.

use anyhow::Result;

use super::machine;
use super::runner::{MODES, Mode, RUNS, Runner, side_by_side};
use crate::measure::Report;
use crate::plot::units::{counted, mebibytes, number};
use crate::plot::{Axis, Cell, Chart, Mark, Section, Series, Table, Unit};

/// Generous for one thread of `splay` at its default size.
const SPLAY_THREAD_BYTES: u64 = 200 << 20;
const MOST_THREADS: usize = 64;

/// A report for each of a list of jobs, in each mode.
struct Sweep(Vec<(Mode, Vec<Report>)>);

impl Sweep {
    fn measure(runner: &Runner<'_>, jobs: impl Iterator<Item = String> + Clone) -> Result<Self> {
        let reports = |mode| {
            let reports = jobs.clone().map(|job| runner.report(mode, &job));
            Ok((mode, reports.collect::<Result<_>>()?))
        };
        MODES
            .into_iter()
            .map(reports)
            .collect::<Result<_>>()
            .map(Self)
    }

    fn curves(&self, point: fn(&Report) -> (f64, f64)) -> Vec<Series> {
        let curve = |(mode, reports): &(Mode, Vec<Report>)| {
            Series::new(
                mode.label,
                mode.style,
                Mark::DotsOnLine,
                reports.iter().map(point),
            )
        };
        self.0.iter().map(curve).collect()
    }

    /// The first job and the last.
    fn ends(&self) -> (&Report, &Report) {
        let reports = &self.0[0].1;
        (&reports[0], &reports[reports.len() - 1])
    }

    /// The last job's figure over the first's, for each mode.
    fn growth(&self, figure: fn(&Report) -> f64) -> String {
        side_by_side(self.0.iter().map(|(mode, reports)| {
            let ratio = figure(&reports[reports.len() - 1]) / figure(&reports[0]);
            (*mode, format!("{}×", number(ratio)))
        }))
    }
}

pub fn gogc_section(runner: &Runner<'_>) -> Result<Section> {
    let settings: &[u32] = runner.pick(&[25, 50, 100, 200, 400, 800], &[25, 100, 400]);
    let jobs = runner.pick(
        ["splay --ops 150000", "json --size 8 --ops 200"],
        ["splay --size 2000 --ops 30000", "json --size 2 --ops 50"],
    );
    let sweep = |job| {
        let jobs = settings.iter().map(|gogc| format!("{job} --gogc {gogc}"));
        Sweep::measure(runner, jobs)
    };
    let sweeps: Vec<_> = jobs.into_iter().map(sweep).collect::<Result<_>>()?;
    let charts = sweeps.iter().map(time_against_heap);
    Ok(Section {
        heading: "Time against heap size",
        paragraphs: vec![format!(
            "The live data stays the same while GOGC rises from left to right. \
             Each point is the median of {RUNS} runs of {}.",
            jobs.join(", or of ")
        )],
        figures: charts.map(Chart::draw).collect::<Result<_>>()?,
        tables: vec![("gogc-summary", gogc_table(&sweeps))],
    })
}

fn time_against_heap(sweep: &Sweep) -> Chart {
    let (first, last) = sweep.ends();
    Chart {
        name: format!("gogc-{}", first.workload),
        title: format!("{}: time against heap size", first.workload),
        caption: format!(
            "Speed-up from GOGC={} to {}: {}.",
            first.gogc,
            last.gogc,
            sweep.growth(|report| report.wall_s.recip())
        ),
        x: Axis::linear("Peak heap", Unit::MEBIBYTES),
        y: Axis::linear("Run time", Unit::Seconds),
        series: sweep.curves(|report| (mebibytes(report.peak_heap_bytes), report.wall_s)),
    }
}

fn gogc_table(sweeps: &[Sweep]) -> Table {
    let each_mode =
        MODES.map(|mode| ["Time", "Heap"].map(|name| format!("{name}, {}", mode.label)));
    let header = ["Workload", "GOGC"]
        .map(String::from)
        .into_iter()
        .chain(each_mode.concat());
    let rows = sweeps.iter().flat_map(|Sweep(modes)| {
        modes[0].1.iter().enumerate().map(move |(job, first)| {
            let figures = modes.iter().flat_map(|(_, reports)| {
                let report = &reports[job];
                [
                    Cell::seconds(report.wall_s),
                    Cell::mebibytes(mebibytes(report.peak_heap_bytes)),
                ]
            });
            [&first.workload, &first.gogc]
                .map(Cell::from)
                .into_iter()
                .chain(figures)
                .collect::<Vec<_>>()
        })
    });
    Table::new(header, rows)
}

pub fn threads_section(runner: &Runner<'_>) -> Result<Section> {
    let room = (machine::available_memory()? / SPLAY_THREAD_BYTES) as usize;
    let most = (machine::cores() * runner.pick(4, 2))
        .min(room)
        .clamp(1, MOST_THREADS);
    let job = runner.pick("splay --ops 75000", "splay --size 2000 --ops 40000");
    let jobs = (0..=most.ilog2()).map(|power| format!("{job} --threads {}", 1 << power));
    let sweep = Sweep::measure(runner, jobs)?;
    let chart = Chart {
        name: "threads".to_owned(),
        title: "splay: throughput against threads".to_owned(),
        caption: format!(
            "From 1 thread to {}: {}.",
            sweep.ends().1.threads,
            sweep.growth(million_objects_a_second)
        ),
        x: Axis::log("Mutators", Unit::THREADS),
        y: Axis::linear("Allocation", Unit::Named("million objects/s")),
        series: sweep.curves(|report| (report.threads as f64, million_objects_a_second(report))),
    };
    Ok(Section {
        heading: "Throughput against threads",
        paragraphs: vec![format!(
            "Every thread runs {job} on one heap, and they share {} with the collector. \
             Each point is the median of {RUNS} runs.",
            counted(machine::cores(), "core")
        )],
        figures: vec![chart.draw()?],
        ..Section::default()
    })
}

fn million_objects_a_second(report: &Report) -> f64 {
    report.allocations as f64 / report.wall_s / 1e6
}
