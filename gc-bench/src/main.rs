//! Runs workloads on `gc-core`, and plots what the collector did.

#![forbid(unsafe_code)]

mod cli;
mod measure;
mod run;
mod workloads;

use std::process::ExitCode;

use cli::Command;

fn main() -> ExitCode {
    let command = match cli::parse() {
        Ok(command) => command,
        Err(line) => {
            eprintln!("{line}");
            return ExitCode::from(2);
        }
    };
    let outcome = match command {
        Command::Run(args) => run::run(&args),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
