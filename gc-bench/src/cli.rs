//! The command line.

use clap::error::ErrorKind;
use clap::{Parser, Subcommand};

use crate::compare::CompareArgs;
use crate::figures::FiguresArgs;
use crate::gctrace::PlotArgs;
use crate::report::ReportArgs;
use crate::run::RunArgs;
use crate::stress::StressArgs;

/// Runs workloads on gc-core, and plots what the collector did.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Runs one workload, and reports its throughput, memory and pauses
    Run(RunArgs),
    /// Draws pauses, heap and CPU over time from the gctrace logs of Rust or Go programs
    Plot(PlotArgs),
    /// Measures the collector, and writes a page of figures
    Report(ReportArgs),
    /// Runs the workloads beside Go, Java and the Rust alternatives
    Compare(CompareArgs),
    /// Measures every figure in the manual, from a checkout, and writes their page
    Figures(FiguresArgs),
    /// Rewires one self-checking graph from many threads, and fails on any damage or hang
    Stress(StressArgs),
    /// Runs trees or splay on Arc, gc-arena or dumpster
    #[cfg(feature = "rivals")]
    Rival(crate::rivals::RivalArgs),
}

/// The command, or one line on what is wrong with it. A request for help prints it and exits.
pub fn parse() -> Result<Command, String> {
    Cli::try_parse()
        .map(|cli| cli.command)
        .map_err(|error| match error.kind() {
            ErrorKind::DisplayHelp
            | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
            | ErrorKind::DisplayVersion => error.exit(),
            _ => one_line(&error.to_string()),
        })
}

/// The cause and any tip from clap's message, without the usage that follows them.
fn one_line(message: &str) -> String {
    message
        .split("\n\n")
        .take_while(|part| !part.starts_with("Usage:") && !part.starts_with("For more information"))
        .map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect::<Vec<_>>()
        .join("; ")
}
