//! A copy of the workspace, in which the models are built and run with a sabotage or with none.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

/// The crates that each sabotage rebuilds. The rest keep the release profile, and so are shared with
/// an ordinary run of the models.
const REBUILT: [&str; 2] = ["gc-core", "gc-tests"];
const QUICK_TO_BUILD: [&str; 2] = ["opt-level=0", "incremental=true"];
/// What a use of freed memory can end in, short of a panic.
const CRASHES: [&str; 2] = ["SIGSEGV", "SIGBUS"];
/// How a model says that it missed its subject, which is not the same as finding a fault.
const IDLE: &str = "no execution reached";

pub struct Scratch {
    source: PathBuf,
    copy: PathBuf,
    /// Two runs at once would build each other's sabotages.
    _lock: File,
}

pub enum Verdict {
    NoFault,
    /// With the first line of the panic, or the signal.
    Failed(String),
}

impl Scratch {
    pub fn new(source: &Path) -> Result<Self> {
        let copy = source.join("target/sabotage");
        fs::create_dir_all(&copy)?;
        let lock = File::create(copy.with_extension("lock"))?;
        lock.try_lock().context("another run is under way")?;
        Ok(Self {
            source: source.to_owned(),
            copy,
            _lock: lock,
        })
    }

    /// Builds the workspace with these files replaced.
    pub fn build(&self, changed: &BTreeMap<&Path, String>) -> Result<()> {
        let is_source = |name: &str| name != "target" && !name.starts_with('.');
        let entries = WalkDir::new(&self.source).min_depth(1).into_iter();
        for entry in entries.filter_entry(|entry| is_source(&entry.file_name().to_string_lossy())) {
            let entry = entry?;
            let path = entry.path().strip_prefix(&self.source)?;
            let target = self.copy.join(path);
            if entry.file_type().is_dir() {
                fs::create_dir_all(target)?;
            } else if entry.file_type().is_file() {
                let wanted = match changed.get(path) {
                    Some(text) => text.clone().into_bytes(),
                    None => fs::read(entry.path())?,
                };
                // cargo rebuilds whatever has been written.
                if fs::read(&target).ok().as_ref() != Some(&wanted) {
                    fs::write(target, wanted)?;
                }
            }
        }
        let output = self.cargo_test().arg("--no-run").output()?;
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "it does not compile:\n{errors}");
        Ok(())
    }

    /// Runs one model of the last build.
    pub fn run(&self, test: &str, extra_preemptions: i8) -> Result<Verdict> {
        // Uncaptured, since a failing model often aborts as it unwinds.
        let output = (self.cargo_test())
            .args(["--", "--exact", test, "--nocapture"])
            .env("LOOM_EXTRA_PREEMPTIONS", extra_preemptions.to_string())
            .output()?;
        let (printed, errors) = (&output.stdout, String::from_utf8_lossy(&output.stderr));
        let ran = String::from_utf8_lossy(printed).contains("running 1 test");
        ensure!(ran, "there is no model named {test}:\n{errors}");
        if output.status.success() {
            return Ok(Verdict::NoFault);
        }
        let mut from_panic = errors
            .lines()
            .skip_while(|line| !line.contains("panicked at"));
        let crash = || CRASHES.into_iter().find(|signal| errors.contains(signal));
        // A model that was killed has caught nothing.
        let reason = from_panic.nth(1).or_else(crash);
        let reason = reason.with_context(|| format!("{test} did not finish:\n{errors}"))?;
        if reason.starts_with(IDLE) {
            return Ok(Verdict::NoFault);
        }
        let first_sentence = reason.split(". ").next().unwrap_or(reason);
        Ok(Verdict::Failed(first_sentence.to_owned()))
    }

    fn cargo_test(&self) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["test", "--release", "-p", "gc-tests", "--test", "loom"]);
        for package in REBUILT {
            for setting in QUICK_TO_BUILD {
                cargo.arg(format!(
                    "--config=profile.release.package.{package}.{setting}"
                ));
            }
        }
        cargo
            .current_dir(&self.copy)
            .env("RUSTFLAGS", "--cfg loom")
            .env("CARGO_TARGET_DIR", self.source.join("target/loom"))
            .env("RUST_BACKTRACE", "0");
        cargo
    }
}
