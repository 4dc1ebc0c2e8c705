//! An interpreter for Lox, the language of *Crafting Interpreters*.
//!
//! `README.md` has the tour. Start with `interpret` below, then `value`, `vm` and `cache`.
#![forbid(unsafe_code)]

mod cache;
mod class;
mod code;
mod compiler;
mod shape;
mod strings;
#[cfg(test)]
mod tests;
mod value;
mod vm;

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fmt, fs};

use gc_core::Heap;

use strings::Strings;
use vm::{Pause, Vm};

fn main() -> ExitCode {
    match run_command_line() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("{failure}");
            failure.exit_code().into()
        }
    }
}

fn run_command_line() -> Result<(), Failure> {
    let arguments: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [path] = &arguments[..] else {
        return Err(Failure::Usage("Usage: lox FILE".into()));
    };
    let heap = Heap::from_env().map_err(|error| Failure::Usage(error.to_string()))?;
    let mut out = io::stdout().lock();
    if out.is_terminal() {
        run_file(&heap, path, &mut out)
    } else {
        run_file(&heap, path, &mut BufWriter::new(out))
    }
}

fn run_file(heap: &Heap, path: &Path, out: &mut dyn Write) -> Result<(), Failure> {
    let bytes = fs::read(path).map_err(|error| {
        Failure::Io(format!(
            "Could not open file \"{}\": {error}.",
            path.display()
        ))
    })?;
    let result = interpret(heap, &decode(&bytes)?, out);
    result.and(out.flush().map_err(Failure::writing))
}

/// The text, with no byte order mark, and with `\n` for every kind of line ending.
fn decode(bytes: &[u8]) -> Result<String, Failure> {
    let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let source = (text.trim_start_matches('\u{feff}').replace("\r\n", "\n")).replace('\r', "\n");
    if text.len() < bytes.len() {
        let line = source.split('\n').count();
        return Err(Failure::Compile(format!(
            "[line {line}] Error: The file is not UTF-8."
        )));
    }
    Ok(source)
}

fn interpret(heap: &Heap, source: &str, out: &mut dyn Write) -> Result<(), Failure> {
    heap.attach(|thread| {
        let cx = thread.safepoint();
        let strings = cx.alloc(Strings::default());
        let script = compiler::compile(cx, strings, source).map_err(Failure::Compile)?;
        // The program's one handle. Everything else is reached from the machine's stack.
        let mut vm = cx.keep(Vm::new(cx, strings, script));
        loop {
            let cx = thread.safepoint();
            match vm
                .update(cx, |vm| vm.resume(cx))
                .map_err(Failure::Runtime)?
            {
                Pause::Yield => {}
                Pause::Print(line) => {
                    (thread.blocking(|| writeln!(out, "{line}"))).map_err(Failure::writing)?
                }
                Pause::Done => return Ok(()),
            }
        }
    })
}

/// Why a program did not run to its end, with the text for standard error.
#[derive(Debug)]
enum Failure {
    Usage(String),
    Compile(String),
    Runtime(String),
    Io(String),
}

impl Failure {
    fn writing(error: io::Error) -> Self {
        Self::Io(format!("Could not write output: {error}."))
    }

    /// The book's codes, which are those of `sysexits.h`.
    fn exit_code(&self) -> u8 {
        match self {
            Self::Usage(_) => 64,
            Self::Compile(_) => 65,
            Self::Runtime(_) => 70,
            Self::Io(_) => 74,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Usage(text) | Self::Compile(text) | Self::Runtime(text) | Self::Io(text)) = self;
        f.write_str(text)
    }
}
