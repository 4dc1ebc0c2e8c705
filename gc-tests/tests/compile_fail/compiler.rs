//! Checks a program against `gc_core`, and gathers its errors.

use std::env;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

pub const SAMPLE: &str = include_str!("sample.rs");

#[derive(Debug, PartialEq)]
pub struct Error {
    /// From 1, or 0 if the error points nowhere.
    pub line: u64,
    /// Its code, message, labels and notes, with none of the source.
    pub text: String,
}

impl Error {
    pub fn is(&self, line: u64, text: &str) -> bool {
        self.line == line && self.text.contains(text)
    }
}

pub fn errors_in(source: &str) -> Vec<Error> {
    static LIBRARY: LazyLock<PathBuf> = LazyLock::new(library);
    check(source, &LIBRARY)
}

/// Has Cargo check the library's present source, and say where it put the metadata.
fn library() -> PathBuf {
    let output = Command::new(env!("CARGO"))
        .args(["check", "--package=gc-core", "--message-format=json"])
        .arg("--features=serde")
        .args(cfg!(feature = "verify").then_some("--features=verify"))
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{log}");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let artifact = messages.map(Result::unwrap).find(|message| {
        message["reason"] == "compiler-artifact" && message["target"]["name"] == "gc_core"
    });
    let artifact = artifact.expect("Cargo names each library that it checks");
    artifact["filenames"][0].as_str().unwrap().into()
}

fn rustc() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
}

/// Builds the attribute macro that every case can name as `rewrite`.
fn rewrite_macro() -> PathBuf {
    let name = format!("{DLL_PREFIX}rewrite{DLL_SUFFIX}");
    let output = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let status = rustc()
        .arg("tests/compile_fail/rewrite.rs")
        .args(["--edition=2024", "--crate-type=proc-macro", "-o"])
        .arg(&output)
        .status();
    assert!(status.expect("`rustc` is on the path").success());
    output
}

fn check(source: &str, library: &Path) -> Vec<Error> {
    static REWRITE: LazyLock<PathBuf> = LazyLock::new(rewrite_macro);
    let mut compiler = rustc()
        .args(["-", "--edition=2024", "--crate-type=lib"])
        .args(["--emit=metadata=-", "--error-format=json"])
        .args(["--out-dir", env!("CARGO_TARGET_TMPDIR")])
        .arg(format!("--extern=gc_core={}", library.display()))
        .arg(format!("--extern=rewrite={}", REWRITE.display()))
        .arg(format!(
            "-Ldependency={}",
            library.parent().unwrap().display()
        ))
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .expect("`rustc` is on the path");
    let input = compiler.stdin.take();
    input.unwrap().write_all(source.as_bytes()).unwrap();
    let output = compiler.wait_with_output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    let errors: Vec<_> = (log.lines())
        .filter_map(|line| parse(&serde_json::from_str(line).ok()?))
        .collect();
    assert_eq!(output.status.success(), errors.is_empty(), "{log}");
    errors
}

fn parse(diagnostic: &Value) -> Option<Error> {
    let message = diagnostic["message"].as_str()?;
    if diagnostic["level"] != "error" || message.starts_with("aborting due to") {
        return None;
    }
    let (spans, notes) = (
        diagnostic["spans"].as_array()?,
        diagnostic["children"].as_array()?,
    );
    let primary = spans.iter().find(|span| span["is_primary"] == true);
    let parts = [&diagnostic["code"]["code"], &diagnostic["message"]]
        .into_iter()
        .chain(spans.iter().map(|span| &span["label"]))
        .chain(notes.iter().map(|note| &note["message"]));
    Some(Error {
        line: primary.and_then(line_in_the_case).unwrap_or(0),
        text: parts
            .filter_map(Value::as_str)
            .map(|part| format!("    {part}\n"))
            .collect(),
    })
}

/// A span in one of the library's macros stands for the line that calls it.
fn line_in_the_case(span: &Value) -> Option<u64> {
    match span["file_name"].as_str()? {
        "<anon>" => span["line_start"].as_u64(),
        _ => line_in_the_case(&span["expansion"]["span"]),
    }
}
