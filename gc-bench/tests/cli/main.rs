//! `gc-bench`, as a user runs it.

mod checksums;
mod compare;
mod documents;
mod errors;
mod outputs;
mod plot;
mod report;
mod stress;

use std::fs;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

const SAMPLE: &str = include_str!("sample.json");

/// A folder to run in, which starts with `sample.json`, and an environment with no Go settings.
struct Shell {
    folder: TempDir,
    variables: Vec<(&'static str, String)>,
}

impl Shell {
    fn new() -> Self {
        let shell = Self {
            folder: TempDir::new().unwrap(),
            variables: Vec::new(),
        };
        shell.write("sample.json", SAMPLE);
        shell
    }

    fn with(mut self, variable: &'static str, value: impl ToString) -> Self {
        self.variables.push((variable, value.to_string()));
        self
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.folder.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.folder.path().join(name)).ok()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gc-bench"));
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.folder)
            .env_remove("GOGC")
            .env_remove("GOMEMLIMIT")
            .env_remove("GODEBUG")
            .envs(self.variables.clone());
        command
    }

    fn output(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// Standard output and standard error of a command that must succeed.
    fn succeed(&self, arguments: &str) -> (String, String) {
        let output = self.output(arguments);
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
        assert!(
            output.status.success(),
            "{arguments}: {}\n{stderr}",
            output.status
        );
        (stdout, stderr)
    }

    fn report(&self, job: &str) -> Value {
        let (stdout, _) = self.succeed(&format!("run {job} --json"));
        assert_eq!(stdout.lines().count(), 1, "{stdout}");
        serde_json::from_str(&stdout).unwrap()
    }

    /// Checks that the command fails, prints no result, and gives one line with all of `words`.
    fn refuses(&self, arguments: &str, words: &[&str]) {
        let output = self.output(arguments);
        let line = String::from_utf8(output.stderr).unwrap();
        assert!(
            matches!(output.status.code(), Some(1 | 2)),
            "{arguments}: {}",
            output.status
        );
        assert!(output.stdout.is_empty(), "{arguments}");
        assert!(
            line.starts_with("error: ") && line.lines().count() == 1,
            "{arguments}: {line}"
        );
        assert!(
            words.iter().all(|word| line.contains(word)),
            "{arguments}: {line}"
        );
    }
}
