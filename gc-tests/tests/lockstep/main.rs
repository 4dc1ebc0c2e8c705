//! Random operations in nested and shared scopes on several threads, one operation at a time.
//!
//! A seed fixes every choice, and which thread goes next. The seeds run in a child process, so that
//! a crash or a hang is a failure like any other, and names its seed.
#![cfg(not(loom))]

mod baton;
mod dice;
mod node;
mod operation;
mod safepoints;
mod scope;
mod sharing;
mod tally;
mod world;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, panic, process, thread};

use tally::Tally;
use world::World;

const TEST: &str = "interleaved_scopes_never_reach_a_freed_object";
/// Set in the child process.
const CHILD: &str = "LOCKSTEP_CHILD";
/// The child prints this before each seed's number, and `DONE` after the last.
const STARTING: &str = "starting seed ";
const DONE: &str = "ran every seed: ";
const DEFAULT_SEEDS: u64 = 1000;
/// A seed takes milliseconds, so one that takes this long is stuck.
const PATIENCE: Duration = Duration::from_secs(60);

fn setting(name: &str, default: u64) -> u64 {
    let parse = |text: String| {
        text.parse()
            .unwrap_or_else(|_| panic!("{name} must be a number"))
    };
    env::var(name).map_or(default, parse)
}

fn run_seeds(first: u64, count: u64) {
    // The other threads would wait for the baton for ever, and may be borrowing from this one.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        report(info);
        process::exit(1);
    }));

    let mut total = Tally::default();
    for seed in first..first + count {
        println!("{STARTING}{seed}");
        let tally = World::run(seed);
        // `verify` may keep a slot from reuse if stray padding points to it, which no seed fixes.
        if seed == first && !cfg!(feature = "verify") {
            assert_eq!(World::run(seed), tally, "a seed did not repeat itself");
        }
        total.absorb(tally);
    }
    println!("{DONE}{total:?}");
    // A few seeds may well miss something.
    if count >= DEFAULT_SEEDS {
        assert_eq!(total.missing(), [], "these never happened");
    }
}

#[test]
fn interleaved_scopes_never_reach_a_freed_object() {
    let first = setting("LOCKSTEP_FIRST_SEED", 0);
    let count = setting("LOCKSTEP_SEEDS", DEFAULT_SEEDS);
    if env::var_os(CHILD).is_some() {
        return run_seeds(first, count);
    }

    let mut child = Command::new(env::current_exe().unwrap())
        .args([TEST, "--exact", "--nocapture"])
        .env(CHILD, "1")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let output = BufReader::new(child.stdout.take().unwrap());
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || {
        output
            .lines()
            .try_for_each(|line| sender.send(line.unwrap()))
    });

    let (mut seed, mut summary) = (first.to_string(), None);
    let outcome = loop {
        match lines.recv_timeout(PATIENCE) {
            Ok(line) => {
                if let Some((_, number)) = line.split_once(STARTING) {
                    seed = number.to_owned();
                } else if line.contains(DONE) {
                    summary = Some(line);
                }
            }
            Err(RecvTimeoutError::Disconnected) => break "failed",
            Err(RecvTimeoutError::Timeout) => {
                child.kill().unwrap();
                break "hung";
            }
        }
    };
    let status = child.wait().unwrap();
    let Some(summary) = summary else {
        panic!(
            "seed {seed} {outcome} ({status}). Repeat it with LOCKSTEP_FIRST_SEED={seed} LOCKSTEP_SEEDS=1"
        );
    };
    println!("{summary}");
    assert!(status.success(), "the run {outcome} after its last seed");
}
