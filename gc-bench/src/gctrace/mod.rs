//! `gc-bench plot`: figures from the `gctrace` log of any program, in Rust or Go.

mod figures;
mod line;
mod log;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use signal_hook::consts::SIGINT;
use signal_hook::flag;

use self::log::Log;
use crate::plot::units::counted;
use crate::plot::{Chart, MOST_POINTS, Page, Section, create_folder};
use crate::status::tell;

/// The arguments of `gc-bench plot`.
#[derive(clap::Args)]
pub struct PlotArgs {
    /// Logs made with GODEBUG=gctrace=1, overlaid if there are several; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// The folder for index.html, the SVGs and the CSVs
    #[arg(long, value_name = "DIR", default_value = "gc-plots")]
    out: PathBuf,
}

/// Draws the logs, and prints a summary of them.
pub fn plot(args: &PlotArgs) -> Result<()> {
    let piped = args.files.iter().filter(|path| *path == "-").count();
    ensure!(piped <= 1, "standard input (`-`) can be read only once");
    ensure!(
        piped == 0 || !io::stdin().is_terminal(),
        "name a gctrace log, or pipe one in: GODEBUG=gctrace=1 PROGRAM 2>&1 | gc-bench plot"
    );
    if piped == 1 {
        outlive_first_interrupt()?;
    }
    let logs = args
        .files
        .iter()
        .map(|path| Log::open(path))
        .collect::<Result<Vec<_>>>()?;
    let mut notes: Vec<String> = logs.iter().flat_map(|log| log.notes.clone()).collect();
    for note in &notes {
        tell(format!("warning: {note}"));
    }

    if logs.iter().any(|log| log.cycles.len() > MOST_POINTS) {
        notes.push("Where cycles outnumber pixels, each column shows its highest, its lowest and two others. The captions and the table count every cycle.".to_owned());
    }

    let summary = figures::summary(&logs);
    let printed = summary.to_markdown();
    let charts = [
        figures::pauses(&logs),
        Some(figures::heap(&logs)),
        figures::cpu(&logs),
    ];
    let cycles = logs.iter().map(|log| log.cycles.len()).sum();
    let page = Page {
        title: "Garbage collection log",
        introduction: format!(
            "{} from {}.",
            counted(cycles, "cycle"),
            counted(logs.len(), "gctrace log")
        ),
        sections: vec![Section {
            heading: "Pauses, heap and CPU over time",
            paragraphs: notes,
            figures: charts
                .into_iter()
                .flatten()
                .map(Chart::draw)
                .collect::<Result<_>>()?,
            tables: vec![("summary", summary)],
        }],
    };
    create_folder(&args.out)?;
    let index = page.write(&args.out)?;
    writeln!(io::stdout(), "{printed}\nWrote {}", index.display())?;
    Ok(())
}

/// Ctrl-C is how a server that pipes its log here is stopped, and it reaches the whole pipeline.
fn outlive_first_interrupt() -> io::Result<()> {
    let interrupted = Arc::default();
    flag::register_conditional_default(SIGINT, Arc::clone(&interrupted))?;
    flag::register(SIGINT, interrupted)?;
    Ok(())
}
