//! The cycles in one log.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytes;

use super::line::{self, Cycle, Line};
use crate::plot::text::printable;
use crate::plot::units::counted;

/// A size that the heap reached with no cycle to report it.
pub struct Peak {
    pub time: f64,
    pub size: f64,
    cycles_before: usize,
}

/// At least one cycle or peak, in order of time.
pub struct Log {
    pub label: String,
    pub cycles: Vec<Cycle>,
    pub peaks: Vec<Peak>,
    /// The last line's percentage, if the log is of one run, from its start.
    pub percent: Option<f64>,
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
        let mut peaks = Vec::new();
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
                    Line::Peak(time, size) => peaks.push(Peak {
                        time,
                        size,
                        cycles_before: cycles.len(),
                    }),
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
        if cycles.is_empty() && peaks.is_empty() {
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
        if cycles.len() > 1 && cycles.is_sorted_by(|a, b| a.number > b.number) {
            cycles.reverse();
            peaks.reverse();
            for peak in &mut peaks {
                peak.cycles_before = cycles.len() - peak.cycles_before;
            }
        }
        let runs = lay_runs_end_to_end(&mut cycles, &mut peaks);
        if runs > 1 {
            notes.push(format!("{label}: the cycle count starts again, so its {runs} runs are drawn one after another."));
        }
        let is_whole = runs == 1 && cycles[0].number <= 1;
        Ok(Self {
            label,
            percent: cycles
                .last()
                .filter(|_| is_whole)
                .and_then(|last| last.percent),
            cycles,
            peaks,
            notes,
        })
    }
}

/// Moves each restart of the program to the end of the run before it, and counts the runs.
fn lay_runs_end_to_end(cycles: &mut [Cycle], peaks: &mut [Peak]) -> usize {
    let (mut runs, mut laid, mut elapsed) = (0, 0, 0.0);
    let mut peaks = peaks.iter_mut().peekable();
    for run in cycles.chunk_by_mut(|a, b| a.number < b.number && a.start <= b.start) {
        let last = run[run.len() - 1];
        let mut length = last.end;
        laid += run.len();
        // A peak between two runs belongs to the later if the clock has gone back.
        while let Some(peak) = peaks.next_if(|peak| {
            peak.cycles_before < laid || peak.cycles_before == laid && peak.time >= last.start
        }) {
            length = length.max(peak.time);
            peak.time += elapsed;
        }
        for cycle in run {
            cycle.start += elapsed;
            cycle.end += elapsed;
        }
        elapsed += length;
        runs += 1;
    }
    peaks.for_each(|peak| peak.time += elapsed);
    runs
}
