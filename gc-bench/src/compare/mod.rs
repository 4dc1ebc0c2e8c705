//! `gc-bench compare`: the same work on gc-core, Go, HotSpot and the Rust alternatives.

mod contenders;
mod field;
mod figures;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum, value_parser};

pub use contenders::Peer;
#[cfg(feature = "rivals")]
pub use contenders::Rival;
pub use field::Field;
pub use figures::Comparison;

use crate::run::name_of;
use crate::status::Status;
use crate::workloads::{Job, Tape, Workload};

/// The arguments of `gc-bench compare`.
#[derive(Args)]
#[command(
    after_help = "GOGC and GOMEMLIMIT in the environment reach gc-core and Go. Java's heap is set to Go's peak memory, or without Go to gc-core's."
)]
pub struct CompareArgs {
    /// [default: all seven]
    #[arg(value_name = "WORKLOAD")]
    workloads: Vec<Workload>,
    #[command(flatten)]
    job: JobArgs,
    /// The document that json decodes [default: a generated one]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Whom to compare with
    #[arg(long, value_delimiter = ',', default_value = "go,java,rust")]
    peers: Vec<Peer>,
    /// Runs of each program, of which the median counts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u16).range(1..))]
    runs: u16,
}

/// The flags that every program takes.
#[derive(Args)]
pub struct JobArgs {
    /// What each thread keeps alive, as for `run`
    #[arg(long, value_name = "N")]
    pub size: Option<usize>,
    /// Operations on each thread, as for `run`
    #[arg(long, value_name = "N")]
    pub ops: Option<usize>,
    /// Threads that each run the whole workload
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=4096))]
    pub threads: u16,
}

impl JobArgs {
    /// Checks the flags, and fills in the workload's defaults.
    pub fn job(&self, workload: Workload) -> Result<Job> {
        Job::new(workload, self.size, self.ops, Tape::default())
    }

    /// The workload and its flags, with every default spelt out.
    fn flags(&self, workload: Workload) -> Result<String> {
        let Job { size, ops, .. } = self.job(workload)?;
        let ops = if workload == Workload::Trees {
            String::new()
        } else {
            format!(" --ops {ops}")
        };
        Ok(format!(
            "{} --size {size}{ops} --threads {}",
            name_of(workload),
            self.threads
        ))
    }
}

/// Prints a table of every program that could be run, and says which could not.
pub fn compare(args: &CompareArgs) -> Result<()> {
    let workloads = if args.workloads.is_empty() {
        Workload::value_variants()
    } else {
        &args.workloads
    };
    // Mistakes are refused before the minutes of work, not among them.
    gc_core::Heap::builder().env().map(drop)?;
    for &workload in workloads {
        args.job.job(workload)?;
    }
    args.input.as_deref().map(Tape::read).transpose()?;

    let status = Status::new();
    let mut field = Field::build(&args.peers, args.runs, &status)?;
    field.input.clone_from(&args.input);
    field.inherit_settings = true;
    for &workload in workloads {
        field.race(workload, &args.job)?;
    }
    let section = field.into_section();
    drop(status);
    Ok(write!(io::stdout(), "{}", section.to_markdown())?)
}
