//! Other processes: each measurement gets one, so that none inherits another's heap.

use std::env;
use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use wait4::{ResourceUsage, Wait4};

/// What a process that succeeded printed and used.
pub struct Finished {
    pub stdout: String,
    pub usage: ResourceUsage,
}

/// This program again.
pub fn own_command() -> Result<Command> {
    Ok(Command::new(
        env::current_exe().context("cannot find gc-bench's own executable")?,
    ))
}

/// Keeps the user's collector settings from a measurement that states its own.
pub fn clear_settings(command: &mut Command) {
    command
        .env_remove("GOGC")
        .env_remove("GOMEMLIMIT")
        .env_remove("GODEBUG");
}

/// Touches and frees this much memory. A virtual machine hands idle memory back to its host, and
/// whichever program uses it next would pay for that.
pub fn warm_memory(mebibytes: f64) -> Result<()> {
    // In a child, since Linux starts a program's peak memory from its parent's.
    let messages = (mebibytes * 1024.0) as u64;
    let job = format!("run window --size 1 --ops {messages} --gogc off --json");
    let mut command = own_command()?;
    clear_settings(&mut command);
    finish(command.args(job.split(' '))).context("cannot warm the machine's memory")?;
    Ok(())
}

/// Runs `command` to its end. The error of a failure quotes the start of what it printed.
pub fn finish(command: &mut Command) -> Result<Finished> {
    // Files, because a full pipe would stall the measured program.
    let scratch = || tempfile::tempfile().context("cannot create a temporary file");
    let (stdout, stderr) = (scratch()?, scratch()?);
    command
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    let child = command
        .spawn()
        .with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let outcome = child.wait4()?;
    let stdout = contents(stdout)?;
    if !outcome.status.success() {
        let stderr = contents(stderr)?;
        let said: Vec<_> = stderr
            .lines()
            .chain(stdout.lines())
            .take(3)
            .map(str::trim)
            .collect();
        bail!(
            "{} ({})",
            said.join(" ").trim_start_matches("error: "),
            outcome.status
        );
    }
    Ok(Finished {
        stdout,
        usage: outcome.rusage,
    })
}

fn contents(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
