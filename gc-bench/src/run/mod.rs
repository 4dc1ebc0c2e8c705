//! The `run` command: set up, time the workload, then report.

mod args;
mod checks;
mod threads;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::mpsc;

use anyhow::{Context, Result};
use gc_core::HeapBuilder;

pub use args::{RunArgs, name_of};

use crate::measure::recording::Cycle;
use crate::measure::{Recording, Report, Summary};
use crate::workloads::{Job, Tape, Workload};

pub fn run(args: &RunArgs) -> Result<()> {
    let builder = args.heap.builder()?.record_activity(args.record.is_some());
    let plot = args.plot_path();
    for output in [&plot, &args.record].into_iter().flatten() {
        checks::can_write(output, args.input.as_deref())?;
    }
    checks::note_unused_flags(args);
    let job = prepare(args)?;
    checks::fits_in_memory(&job, args.threads)?;

    let recording = measure(args, &job, builder)?;

    let mut stdout = io::stdout().lock();
    if args.json {
        writeln!(stdout, "{}", serde_json::to_string(&recording.report)?)?;
    } else {
        write!(stdout, "{}", Summary(&recording.report))?;
    }
    let mut announce = |label: &str, path: &Path| match args.json {
        true => Ok(()),
        false => writeln!(stdout, "{}", Summary::row(label, path.display())),
    };
    if let Some(path) = &args.record {
        save(&recording, path).with_context(|| format!("cannot write {}", path.display()))?;
        announce("recording", path)?;
    }
    if let Some(path) = &plot {
        crate::plot::pauses_over_time(&recording, path)?;
        announce("plot", path)?;
    }
    Ok(())
}

fn prepare(args: &RunArgs) -> Result<Job> {
    let tape = match (args.workload, &args.input) {
        (Workload::Json, Some(path)) => Tape::read(path)?,
        (Workload::Json, None) => Tape::generate(),
        _ => Tape::default(),
    };
    Job::new(args.workload, args.size, args.ops, tape)
}

fn measure(args: &RunArgs, job: &Job, builder: HeapBuilder) -> Result<Recording> {
    // Calibrated before the heap is made, so that the heap's times count from the workload's start.
    let clock = quanta::Clock::new();
    let (observed, cycles) = mpsc::channel();
    let heap = builder
        .on_cycle(move |record| {
            // A cycle that ends after the run has no receiver, and is not wanted.
            observed.send(Cycle::from(record)).ok();
        })
        .build();

    let outcome = threads::run_all(job, &heap, &clock, args.threads)?;

    let stats = heap.stats();
    heap.flush_reports();
    let cycles: Vec<_> = cycles
        .try_iter()
        .filter(|cycle| cycle.number <= stats.cycles)
        .collect();
    let report = Report {
        workload: name_of(job.workload),
        checksum: outcome.checksum,
        size: job.size,
        ops: job.ops,
        threads: args.threads,
        collector: name_of(args.heap.collector),
        ..Report::measured(outcome.wall, &stats, &cycles, &outcome.latencies)
    };
    Ok(Recording {
        report,
        cycles,
        op_latency: outcome.latencies.percentiles(),
    })
}

fn save(recording: &Recording, path: &Path) -> io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    serde_json::to_writer(&mut file, recording)?;
    writeln!(file)?;
    file.flush()
}
