//! What a long command is doing now.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic once the reader has gone.
pub fn tell(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}

/// A spinner on a terminal, and a line for each step elsewhere. Both go to standard error.
pub struct Status(ProgressBar);

impl Status {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed_precise} {prefix}{wide_msg}")
            .expect("the template is valid");
        let bar = ProgressBar::new_spinner().with_style(style);
        // Seldom, so as to take next to nothing from what is being measured.
        bar.enable_steady_tick(Duration::from_millis(500));
        Self(bar)
    }

    /// Names the part that the next steps belong to.
    pub fn part(&self, number: usize, of: usize) {
        self.0.set_prefix(format!("[{number}/{of}] "));
    }

    pub fn step(&self, text: String) {
        if self.0.is_hidden() {
            let (elapsed, part) = (self.0.elapsed().as_secs(), self.0.prefix());
            tell(format!("{elapsed:>4}s {part}{text}"));
        }
        self.0.set_message(text);
    }
}

impl Drop for Status {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
