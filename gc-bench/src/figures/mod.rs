//! `gc-bench figures`: measures all that the manual quotes, and fills in `page.md`.

mod operations;
mod workloads;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use crate::compare::{Field, Peer};
use crate::plot::{create_folder, save};
use crate::report::{machine, pauses};
use crate::status::Status;

const RUNS: u16 = 3;

/// The arguments of `gc-bench figures`.
#[derive(Args)]
#[command(
    after_help = "It needs go, java and cargo on the PATH, --features rivals, and an idle machine for a quarter of an hour."
)]
pub struct FiguresArgs {
    /// The folder for performance.md and figures/
    #[arg(long, value_name = "DIR", default_value = "docs")]
    out: PathBuf,
}

/// Writes nothing unless every figure could be measured.
pub fn write(args: &FiguresArgs) -> Result<()> {
    ensure!(args.out.is_dir(), "{} is not a folder", args.out.display());
    let status = Status::new();
    let mut field = Field::build(&Peer::ALL, RUNS, &status)?;
    let crates = workloads::against_crates(&mut field)?;
    let all = workloads::all(&mut field)?;
    let other = workloads::other_jobs(&mut field)?;
    // Late, since Linux starts a child's peak memory from its parent's, and this reads recordings.
    let pauses = pauses::well_sampled(&status)?;
    // Last, since cargo replaces the executable that the others start.
    let operations = operations::table(&status)?;

    let version = |peer| {
        field
            .names()
            .into_iter()
            .find(|name| name.starts_with(peer))
    };
    let page = format!(
        include_str!("page.md"),
        machine = machine::describe()?,
        go = version("Go").unwrap_or_default(),
        java = version("Java")
            .unwrap_or_default()
            .trim_end_matches(" Parallel"),
        runs = RUNS,
        room = workloads::ROOM,
        throughput = workloads::throughput(&all).to_markdown(),
        latency = workloads::latency(&all).to_markdown(),
        hotspot = workloads::against_hotspot(&all).to_markdown(),
        without = workloads::without_features(&all).to_markdown(),
        other = other.to_markdown(),
        pauses = pauses.tables[0].1.to_markdown(),
        crates = crates.to_markdown(),
        operations = operations.to_markdown(),
    );
    let (folder, plot) = (args.out.join("figures"), &pauses.figures[0]);
    create_folder(&folder)?;
    save(&folder.join(format!("{}.svg", plot.name)), &plot.svg)?;
    save(&args.out.join("performance.md"), page)
}
