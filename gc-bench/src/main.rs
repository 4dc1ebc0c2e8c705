//! Runs workloads on `gc-core`, and plots what the collector did.

#![forbid(unsafe_code)]

mod child;
mod cli;
mod compare;
mod figures;
mod gctrace;
mod measure;
mod plot;
mod report;
#[cfg(feature = "rivals")]
mod rivals;
mod run;
mod status;
mod stress;
mod workloads;

use std::process::ExitCode;

use cli::Command;

fn main() -> ExitCode {
    let command = match cli::parse() {
        Ok(command) => command,
        Err(line) => {
            status::tell(line);
            return ExitCode::from(2);
        }
    };
    let outcome = match command {
        Command::Run(args) => run::run(&args),
        Command::Plot(args) => gctrace::plot(&args),
        Command::Report(args) => report::report(&args),
        Command::Compare(args) => compare::compare(&args),
        Command::Figures(args) => figures::write(&args),
        Command::Stress(args) => stress::stress(&args),
        #[cfg(feature = "rivals")]
        Command::Rival(args) => rivals::run(&args),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            status::tell(format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
