//! The cycles in one log.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytes;

use super::line::{self, Cycle, Line};
use crate::plot::text::printable;
use crate::plot::units::counted;

/// At least one cycle, in order of time.
pub struct Log {
    pub label: String,
    pub cycles: Vec<Cycle>,
    /// What a reader of the plots should know about this log.
    pub notes: Vec<String>,
}

impl Log {
    /// Reads a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        if path == "-" {
            return Self::read("standard input".to_owned(), io::stdin().lock());
        }
        let label = printable(&path.to_string_lossy());
        let file = File::open(path).with_context(|| format!("cannot open {label}"))?;
        Self::read(label, file)
    }

    fn read(label: String, source: impl Read) -> Result<Self> {
        let mut cycles = Vec::new();
        let mut damaged = Vec::new();
        let mut binary = false;
        for (index, bytes) in BufReader::new(DecodeReaderBytes::new(source))
            .split(b'\n')
            .enumerate()
        {
            let bytes = bytes.with_context(|| format!("cannot read {label}"))?;
            binary |= cycles.is_empty() && bytes.contains(&0);
            for text in String::from_utf8_lossy(&bytes).split('\r') {
                match line::parse(text) {
                    Line::Cycle(cycle) => cycles.push(cycle),
                    Line::Damaged => damaged.push(index + 1),
                    Line::Other => {}
                }
            }
        }

        let mut notes = Vec::new();
        if let Some(first) = damaged.first() {
            let count = counted(damaged.len(), "gctrace line");
            notes.push(format!(
                "{label}: skipped {count} cut short or broken by other output, from line {first}."
            ));
        }
        if cycles.is_empty() {
            ensure!(
                !binary,
                "{label} is not a text log. If it is compressed, unpack it: zcat FILE | gc-bench plot"
            );
            notes.push(format!(
                "{label} holds no collection cycle. To make a log, run a program that allocates enough to collect, \
                 and keep its standard error: GODEBUG=gctrace=1 PROGRAM 2> gc.log"
            ));
            bail!(notes.join(" "));
        }
        // Log viewers export the newest line first.
        if cycles.is_sorted_by(|a, b| a.number > b.number) {
            cycles.reverse();
        }
        if let runs @ 2.. = lay_runs_end_to_end(&mut cycles) {
            notes.push(format!("{label}: the cycle count starts again, so its {runs} runs are drawn one after another."));
        }
        Ok(Self {
            label,
            cycles,
            notes,
        })
    }
}

/// Moves each restart of the program to the end of the run before it, and counts the runs.
fn lay_runs_end_to_end(cycles: &mut [Cycle]) -> usize {
    let (mut runs, mut elapsed) = (0, 0.0);
    for run in cycles.chunk_by_mut(|a, b| a.number < b.number && a.start <= b.start) {
        for cycle in run.iter_mut() {
            cycle.start += elapsed;
            cycle.end += elapsed;
        }
        elapsed = run[run.len() - 1].end;
        runs += 1;
    }
    runs
}
