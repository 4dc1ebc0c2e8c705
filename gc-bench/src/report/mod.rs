//! `gc-bench report`: measures the collector, and draws the figures of Hudson's GopherCon 2015 talk
//! and those that the field has asked for since.

mod cycle;
mod latency;
pub mod machine;
pub mod pauses;
mod peers;
mod runner;
mod safepoints;
mod throughput;
mod utilisation;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::plot::{Page, Section, create_folder, save};
use crate::run::name_of;
use crate::status::Status;
use runner::Runner;

/// The arguments of `gc-bench report`.
#[derive(Args)]
pub struct ReportArgs {
    /// The folder for index.html, summary.md, the SVGs and the CSVs
    #[arg(long, value_name = "DIR", default_value = "gc-report")]
    out: PathBuf,
    /// Take under a minute, not about five, with smaller heaps and fewer cycles
    #[arg(long)]
    quick: bool,
    /// Measure only these parts
    #[arg(long, value_name = "PARTS", value_delimiter = ',')]
    only: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Pause against live heap
    Pauses,
    /// Time against heap size
    Gogc,
    /// One cycle's timeline, and the heap against its goal
    Cycle,
    /// Operation latency, mutator utilisation and time to safepoint
    Latency,
    /// Throughput against threads
    Threads,
    /// Go, Java and the Rust alternatives
    Peers,
}

impl Part {
    fn measure(self, runner: &Runner<'_>) -> Result<Section> {
        match self {
            Self::Pauses => pauses::section(runner),
            Self::Gogc => throughput::gogc_section(runner),
            Self::Cycle => cycle::section(runner),
            Self::Latency => latency::section(runner),
            Self::Threads => throughput::threads_section(runner),
            Self::Peers => peers::section(runner),
        }
    }
}

/// Writes the report, and prints its summary.
pub fn report(args: &ReportArgs) -> Result<()> {
    let mut parts = Part::value_variants().to_vec();
    parts.retain(|part| args.only.is_empty() || args.only.contains(part));
    // Linux starts a child's peak memory from its parent's, so peers go before any recording is read.
    let peers_first = parts.last() == Some(&Part::Peers);
    parts.rotate_right(peers_first.into());

    let mut page = Page {
        title: "gc-core: pauses, latency and throughput",
        introduction: introduction(args, &machine::describe()?),
        sections: Vec::new(),
    };
    create_folder(&args.out)?;
    let index = page.write(&args.out)?;
    let status = Status::new();
    for (done, part) in parts.iter().enumerate() {
        status.part(done + 1, parts.len());
        let section = part.measure(&Runner {
            status: &status,
            quick: args.quick,
        })?;
        page.sections
            .insert(done.saturating_sub(peers_first.into()), section);
        // After every part, so that an interrupted report keeps what it has measured.
        page.write(&args.out)?;
        save(&args.out.join("summary.md"), page.to_markdown())?;
    }
    drop(status);
    Ok(writeln!(
        io::stdout(),
        "{}\nWrote {}",
        page.to_markdown(),
        index.display()
    )?)
}

fn introduction(args: &ReportArgs, machine: &str) -> String {
    let quick = if args.quick { " --quick" } else { "" };
    let only: Vec<_> = args.only.iter().map(|part| name_of(*part)).collect();
    let only = if only.is_empty() {
        String::new()
    } else {
        format!(" --only {}", only.join(","))
    };
    let build = if cfg!(debug_assertions) {
        " This is a debug build: use --release for figures that mean something."
    } else {
        ""
    };
    format!(
        "Measured by gc-bench report{quick}{only}, version {}, on {}.{build}",
        env!("CARGO_PKG_VERSION"),
        machine
    )
}
