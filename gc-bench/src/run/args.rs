//! The flags of `run`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum};
use gc_core::{Collector, ConfigError, Gogc, Heap, HeapBuilder};

use crate::workloads::Workload;

#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "GOGC, GOMEMLIMIT and GODEBUG=gctrace=1 in the environment mean what they do in Go."
)]
pub struct RunArgs {
    pub workload: Workload,

    /// What each thread keeps alive: tree depth, nodes, messages, documents, lists, keys or records
    /// [default: trees 20, splay 8000, window 200000, json 16, eval 100000, persist 1048576,
    /// serve 300000]
    #[arg(long, value_name = "N")]
    pub size: Option<usize>,

    /// Operations on each thread
    /// [default: splay 300000, window 4000000, json 400, eval 500000, persist 3000000, serve 1000000]
    #[arg(long, value_name = "N")]
    pub ops: Option<usize>,

    /// Threads that each run the whole workload, on one heap
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = count(1..=4096))]
    pub threads: usize,

    /// The document that json decodes [default: a generated one]
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,

    #[command(flatten, next_help_heading = "Heap")]
    pub heap: HeapArgs,

    /// Print one line of JSON, in place of the summary and the plot
    #[arg(long, help_heading = "Output")]
    pub json: bool,

    /// Where to write the SVG of pauses over time [default: WORKLOAD-pauses.svg]
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub plot: Option<PathBuf>,

    /// Save every cycle and what each thread did for it, as JSON
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub record: Option<PathBuf>,
}

#[derive(Args)]
pub struct HeapArgs {
    /// Heap growth between cycles, in percent, or "off" [default: $GOGC, else 100]
    #[arg(long, value_name = "PERCENT")]
    gogc: Option<Gogc>,

    /// When marking happens
    #[arg(long, default_value = "concurrent")]
    pub collector: CollectorName,

    /// Background marking threads. With 0, mutators do all the work [default: follow the cores]
    #[arg(long, value_name = "N", value_parser = count(0..=1024))]
    workers: Option<usize>,

    /// Leave all garbage to cycles, even that of a scope from which nothing escaped
    #[arg(long)]
    no_rewind: bool,

    /// Run only whole cycles
    #[arg(long)]
    no_minor_cycles: bool,

    /// Do not ask the system for huge pages
    #[arg(long)]
    no_huge_pages: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CollectorName {
    /// While mutators run
    Concurrent,
    /// With the world stopped
    Stw,
}

fn count(range: RangeInclusive<u64>) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(range)
}

/// A value's name on the command line.
pub fn name_of(value: impl ValueEnum) -> String {
    value
        .to_possible_value()
        .expect("no variant is skipped")
        .get_name()
        .to_owned()
}

impl RunArgs {
    /// Where the plot goes. With `--json` there is one only on request.
    pub fn plot_path(&self) -> Option<PathBuf> {
        let default = || format!("{}-pauses.svg", name_of(self.workload)).into();
        self.plot.clone().or_else(|| (!self.json).then(default))
    }
}

impl HeapArgs {
    /// The environment's settings, with the flags on top.
    pub fn builder(&self) -> Result<HeapBuilder, ConfigError> {
        let mut builder = Heap::builder()
            .env()?
            .rewind(!self.no_rewind)
            .minor_cycles(!self.no_minor_cycles)
            .huge_pages(!self.no_huge_pages)
            .collector(match self.collector {
                CollectorName::Concurrent => Collector::Concurrent,
                CollectorName::Stw => Collector::StopTheWorld,
            });
        if let Some(gogc) = self.gogc {
            builder = builder.gogc(gogc);
        }
        if let Some(workers) = self.workers {
            builder = builder.workers(workers);
        }
        Ok(builder)
    }
}
