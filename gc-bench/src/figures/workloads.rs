//! The tables that set the workloads beside peers.

use anyhow::Result;
use clap::ValueEnum;

use crate::compare::{Comparison, Field, JobArgs};
use crate::plot::units::number;
use crate::plot::{Cell, Table};
use crate::workloads::Workload::{self, Eval, Persist, Serve, Splay, Trees, Window};

/// HotSpot's heap, in multiples of Go's peak memory.
pub const ROOM: f64 = 4.0;

const TIME: &str = "Time";
const CPU: &str = "CPU";
const MEMORY: &str = "Peak memory";
const PAUSE: &str = "Pause p99";
const STALL: &str = "Worst stall";
const TAIL: &str = "Operation p99.9";
const WORST: &str = "Operation max";

/// A job's name, and how everyone did.
pub struct Race(String, Comparison);

#[derive(Clone, Copy)]
enum Column {
    Ours(&'static str),
    /// The start of a peer's name, and a heading.
    Ratio(&'static str, &'static str),
}
use Column::{Ours, Ratio};

fn table<'a>(races: impl IntoIterator<Item = &'a Race>, columns: &[Column]) -> Table {
    let heading = |column: &Column| match column {
        Ours(heading) => (*heading).to_owned(),
        Ratio(_, heading) => format!("{heading}, ratio"),
    };
    let row = |Race(job, comparison): &Race| {
        let cell = |column: &Column| match column {
            Ours(heading) => comparison.ours(heading),
            Ratio(peer, heading) => (comparison.best_ratio(peer, heading))
                .map_or_else(Cell::default, |ratio| format!("{}×", number(ratio)).into()),
        };
        Vec::from_iter([job.into()].into_iter().chain(columns.iter().map(cell)))
    };
    let header = ["Job".to_owned()]
        .into_iter()
        .chain(columns.iter().map(heading));
    Table::new(header, races.into_iter().map(row))
}

fn ratios(peer: &'static str) -> [Column; 5] {
    [TIME, CPU, MEMORY, TAIL, WORST].map(|heading| Ratio(peer, heading))
}

/// The flags that differ from the defaults.
fn name(workload: &str, job: &JobArgs) -> String {
    let threads = Some(usize::from(job.threads)).filter(|&threads| threads > 1);
    let flags = [("size", job.size), ("ops", job.ops), ("threads", threads)];
    let flags = (flags.iter()).filter_map(|(flag, value)| Some(format!(" --{flag} {}", (*value)?)));
    format!("{workload}{}", String::from_iter(flags))
}

fn job(size: Option<usize>, ops: Option<usize>, threads: u16) -> JobArgs {
    JobArgs { size, ops, threads }
}

/// Every workload at its defaults, on one thread and on two.
pub fn all(field: &mut Field<'_>) -> Result<Vec<Race>> {
    field.room = ROOM;
    let takes_part =
        |name: &str| name.starts_with("Go") || name.ends_with("Parallel") || name.ends_with("G1");
    let mut races = Vec::new();
    for &workload in Workload::value_variants() {
        for job in [1, 2].map(|threads| job(None, None, threads)) {
            let without = if workload == Trees {
                "--no-rewind"
            } else {
                "--no-minor-cycles"
            };
            let result = field.race_some((workload, &job), takes_part, Some(without))?;
            races.push(Race(format!("`{}`", name(&result.workload, &job)), result));
        }
    }
    Ok(races)
}

pub fn throughput(all: &[Race]) -> Table {
    let columns = [TIME, CPU, MEMORY].map(|heading| [Ours(heading), Ratio("Go", heading)]);
    table(all, columns.as_flattened())
}

pub fn latency(all: &[Race]) -> Table {
    let [pause, tail, worst] =
        [PAUSE, TAIL, WORST].map(|heading| [Ours(heading), Ratio("Go", heading)]);
    table(all, &[&pause[..], &[Ours(STALL)], &tail, &worst].concat())
}

pub fn against_hotspot(all: &[Race]) -> Table {
    let has_java = |race: &&Race| race.1.best_ratio("Java", TIME).is_some();
    table(all.iter().filter(has_java), &ratios("Java"))
}

pub fn without_features(all: &[Race]) -> Table {
    table(all, &ratios("--no-")[..4])
}

pub fn other_jobs(field: &mut Field<'_>) -> Result<Table> {
    let jobs = [
        (25, Splay, job(None, Some(100_000), 1)),
        (25, Serve, job(None, Some(400_000), 1)),
        (400, Persist, job(None, None, 1)),
        (400, Eval, job(None, None, 1)),
        (100, Window, job(Some(1000), None, 1)),
        (100, Persist, job(Some(8 << 20), None, 1)),
        (100, Splay, job(None, Some(40_000), 8)),
        (100, Serve, job(Some(40_000), Some(200_000), 8)),
    ];
    let race = |(gogc, workload, job)| {
        field.gogc = Some(gogc);
        let result = field.race_some((workload, &job), |name| name.starts_with("Go"), None)?;
        Ok(Race(
            format!("`GOGC={gogc} {}`", name(&result.workload, &job)),
            result,
        ))
    };
    let races: Vec<_> = jobs.into_iter().map(race).collect::<Result<_>>()?;
    Ok(table(&races, &ratios("Go")))
}

pub fn against_crates(field: &mut Field<'_>) -> Result<Table> {
    const CRATES: [&str; 3] = ["Arc", "gc-arena", "dumpster"];
    let mut races = Vec::new();
    for (workload, job) in [
        (Trees, job(Some(17), None, 1)),
        (Splay, job(None, Some(60_000), 1)),
    ] {
        let result = field.race_some((workload, &job), |name| CRATES.contains(&name), None)?;
        races.push(Race(name(&result.workload, &job), result));
    }
    let rows = CRATES.into_iter().flat_map(|peer| {
        let mut rows = table(&races, &ratios(peer)).rows;
        (rows.iter_mut()).for_each(|row| row[0] = format!("{peer}, `{}`", row[0].shown).into());
        rows
    });
    Ok(Table::new(table([], &ratios("")).header, rows))
}
