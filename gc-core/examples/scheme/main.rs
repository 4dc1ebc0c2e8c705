//! An interpreter for a small Scheme. It recurses on the Rust stack, and collects as it goes.
//!
//! `README.md` describes the language. Start with `interpret` below, and then `eval`.
#![forbid(unsafe_code)]

mod builtins;
mod env;
mod eval;
mod printer;
mod reader;
mod sorting;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, panic, thread};

use gc_core::Heap;

use env::{Env, Symbols};
use eval::Interpreter;

/// An error is its message.
type Fallible<T = ()> = Result<T, Box<str>>;

#[cold]
fn fail<T>(message: impl ToString) -> Fallible<T> {
    Err(message.to_string().into())
}

fn main() -> ExitCode {
    match run_command_line() {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            // There is nowhere to report a failure to report.
            _ = writeln!(io::stderr(), "{message}");
            ExitCode::FAILURE
        }
    }
}

fn run_command_line() -> Fallible {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [path] = &arguments[..] else {
        return fail("usage: scheme FILE");
    };
    run_file(&Heap::from_env().or_else(fail)?, path, &mut io::stdout())
}

fn run_file(heap: &Heap, path: &Path, out: &mut (impl Write + Send)) -> Fallible {
    (fs::read_to_string(path).or_else(fail))
        .and_then(|source| on_deep_stack(|| interpret(heap, &source, out)))
        .or_else(|message| fail(format_args!("{}: {message}", path.display())))
}

fn on_deep_stack(work: impl FnOnce() -> Fallible + Send) -> Fallible {
    thread::scope(|threads| {
        let builder = thread::Builder::new().stack_size(eval::STACK_BYTES);
        match builder.spawn_scoped(threads, work) {
            Ok(worker) => worker
                .join()
                .unwrap_or_else(|bug| panic::resume_unwind(bug)),
            Err(error) => fail(format_args!("cannot reserve a stack: {error}")),
        }
    })
}

fn interpret(heap: &Heap, source: &str, out: &mut dyn Write) -> Fallible {
    let forms = reader::read(source)?;
    heap.attach(|thread| {
        let cx = thread.safepoint();
        let symbols = cx.keep(Symbols::new(cx));
        builtins::define_all(cx, symbols.get(cx));

        forms.iter().try_for_each(|(line, form)| {
            let mut run = || {
                // The compiler passes no safepoint, so it holds plain pointers.
                let cx = thread.safepoint();
                let task = cx.keep((syntax::compile(cx, symbols.get(cx), form)?, Env::default()));
                Interpreter::new(thread, out).eval(task).map(drop)
            };
            run().or_else(|message| fail(format_args!("line {line}: {message}")))
        })
    })
}
