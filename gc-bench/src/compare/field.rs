//! The contenders that could be built, run in turns.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::JobArgs;
use super::contenders::{Contender, Peer};
use super::figures::{self, Comparison, Measurement, Row};
use crate::child;
use crate::plot::{Section, save};
use crate::run::name_of;
use crate::status::Status;
use crate::workloads::{Tape, Workload};

/// The programs that take part, and their results so far.
pub struct Field<'a> {
    /// Rounds of turns for each workload.
    pub runs: u16,
    /// The document for `json`, in place of the generated one.
    pub input: Option<PathBuf>,
    /// Whether `GOGC` and its kin reach the programs.
    pub inherit_settings: bool,
    /// The `GOGC` that they get in its place.
    pub gogc: Option<u32>,
    /// Java's heap, in multiples of Go's peak memory.
    pub room: f64,
    status: &'a Status,
    folder: TempDir,
    contenders: Vec<Contender>,
    skipped: Vec<String>,
    jobs: Vec<String>,
    comparisons: Vec<Comparison>,
}

impl<'a> Field<'a> {
    /// Builds those of `peers` that this machine can.
    pub fn build(peers: &[Peer], runs: u16, status: &'a Status) -> Result<Self> {
        let folder = TempDir::new().context("cannot create a temporary folder")?;
        let (mut contenders, mut skipped) = (vec![Contender::ours()], Vec::new());
        // In this order, since Go's peak memory sets Java's heap.
        for peer in Peer::ALL.into_iter().filter(|peer| peers.contains(peer)) {
            status.step(format!("preparing the {} peers", name_of(peer)));
            match peer.build(folder.path()) {
                Ok(built) => contenders.extend(built),
                Err(reason) => skipped.push(format!("Skipped {reason:#}.")),
            }
        }
        Ok(Self {
            runs,
            input: None,
            inherit_settings: false,
            gogc: None,
            room: 1.0,
            status,
            folder,
            contenders,
            skipped,
            jobs: Vec::new(),
            comparisons: Vec::new(),
        })
    }

    /// Runs one workload on everyone who has it. A peer that fails is skipped, with its reason.
    pub fn race(&mut self, workload: Workload, job: &JobArgs) -> Result<()> {
        let name = name_of(workload);
        let flags = job.flags(workload)?;
        let mut arguments: Vec<OsString> = flags.split(' ').map(OsString::from).collect();
        if workload == Workload::Json {
            arguments.extend(["--input".into(), self.document()?.into()]);
        }

        let (able, unable): (Vec<_>, Vec<_>) = self
            .contenders
            .iter()
            .partition(|contender| contender.has(workload));
        if !unable.is_empty() {
            let names: Vec<_> = unable.iter().map(|peer| peer.name.as_str()).collect();
            self.skipped
                .push(format!("There is no {name} for {}.", names.join(", ")));
        }
        let mut running: Vec<_> = able
            .into_iter()
            .map(|contender| (contender, Vec::new()))
            .collect();
        let (mut java_heap_mib, mut most_resident_mib, mut expected) = (0.0, 0.0, None);
        for round in 1..=self.runs {
            let mut finishers = Vec::new();
            for (contender, mut runs) in running {
                let program = &contender.name;
                self.status
                    .step(format!("{name} on {program}, run {round} of {}", self.runs));
                child::warm_memory(most_resident_mib)?;
                let run = match self.measure(contender, &arguments, java_heap_mib) {
                    Ok(run) => run,
                    Err(error) if contender.is_ours() => {
                        return Err(error.context(format!("{flags} failed")));
                    }
                    Err(error) => {
                        self.skipped.push(format!(
                            "Skipped {program} on {name}, which failed: {error:#}."
                        ));
                        continue;
                    }
                };
                let expected = *expected.get_or_insert(run.checksum);
                ensure!(
                    run.checksum == expected,
                    "checksums differ on {flags}: gc-core gave {expected}, and {program} gave {}",
                    run.checksum
                );
                if contender.obeys_gogc() {
                    java_heap_mib = run.resident_mib * self.room;
                }
                most_resident_mib = run.resident_mib.max(most_resident_mib);
                runs.push(run);
                finishers.push((contender, runs));
            }
            running = finishers;
        }
        let rows = running
            .iter()
            .map(|(contender, runs)| Row::new(&contender.name, runs))
            .collect();
        self.comparisons.push(Comparison {
            workload: name,
            rows,
        });
        self.jobs.push(flags);
        Ok(())
    }

    /// As `race`, with these of the contenders and gc-core `without` a feature, none of whom may be missing.
    pub fn race_some(
        &mut self,
        (workload, job): (Workload, &JobArgs),
        takes_part: impl Fn(&str) -> bool,
        without: Option<&'static str>,
    ) -> Result<Comparison> {
        ensure!(self.skipped.is_empty(), "{}", self.skipped.join(" "));
        let all = self.contenders.clone();
        (self.contenders)
            .retain(|one| one.has(workload) && (one.is_ours() || takes_part(&one.name)));
        self.contenders.extend(without.map(Contender::without));
        self.race(workload, job)?;
        self.contenders = all;
        ensure!(self.skipped.is_empty(), "{}", self.skipped.join(" "));
        Ok(self.comparisons.pop().expect("the race has just added it"))
    }

    pub fn names(&self) -> Vec<&str> {
        self.contenders
            .iter()
            .map(|one| one.name.as_str())
            .collect()
    }

    pub fn into_section(self) -> Section {
        let each_figure = match self.runs {
            1 => "from one run".to_owned(),
            runs => format!("the median of {runs} runs"),
        };
        let mut paragraphs = vec![format!(
            "Ran {}. Each figure is {each_figure}. A blank is one that the program does not report, or that the workload does not have.",
            self.jobs.join("; ")
        )];
        if self
            .comparisons
            .iter()
            .any(|comparison| comparison.rows.len() > 1)
        {
            paragraphs.push("Every checksum agrees. A ratio is the peer's figure over gc-core's, so above 1 gc-core is ahead.".to_owned());
        }
        paragraphs.extend(self.comparisons.iter().filter_map(Comparison::losses));
        paragraphs.extend(self.skipped);
        Section {
            heading: "Peers",
            paragraphs,
            tables: vec![("peers", figures::table(&self.comparisons))],
            ..Section::default()
        }
    }

    fn measure(
        &self,
        contender: &Contender,
        arguments: &[OsString],
        java_heap_mib: f64,
    ) -> Result<Measurement> {
        let mut command = contender.command(arguments, java_heap_mib)?;
        if !self.inherit_settings {
            child::clear_settings(&mut command);
        }
        command.envs(self.gogc.map(|gogc| ("GOGC", gogc.to_string())));
        Measurement::of(child::finish(&mut command)?)
    }

    /// The document as plain UTF-8, which is all that Go reads.
    fn document(&self) -> Result<PathBuf> {
        let tape = match &self.input {
            Some(path) => Tape::read(path)?,
            None => Tape::generate(),
        };
        let path = self.folder.path().join("document.json");
        save(&path, tape.to_json())?;
        Ok(path)
    }
}
