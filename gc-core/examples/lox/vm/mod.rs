//! The machine's state, all of which is traced, so that it can stop between any two instructions.

mod call;
mod execute;
mod objects;
mod operands;
mod upvalues;

use gc_core::{Gc, Mutator, Trace};

use crate::code::Function;
use crate::strings::{Str, Strings};
use crate::value::{Closure, Upvalue, Value};

/// A stack trace shows no more frames than this.
const LONGEST_TRACE: usize = 64;

/// It lives in a `Kept`, so these are ordinary vectors, written with no barrier.
#[derive(Trace)]
pub struct Vm<'gc> {
    stack: Vec<Value<'gc>>,
    frames: Vec<Frame<'gc>>,
    /// Captured variables that are still on the stack, in the order of their slots.
    open_upvalues: Vec<(usize, Upvalue<'gc>)>,
    strings: Gc<'gc, Strings<'gc>>,
    /// Where strings are joined before they are interned.
    scratch: String,
}

#[derive(Clone, Copy, Trace)]
struct Frame<'gc> {
    closure: Closure<'gc>,
    /// The index of the next instruction.
    next: usize,
    /// The slot of the callee or the receiver, which the arguments and locals follow.
    base: usize,
}

/// Why the machine has stopped.
pub enum Pause {
    /// The collector is waiting for a safepoint.
    Yield,
    Print(String),
    Done,
}

/// The message of a runtime error.
type Fallible<T = ()> = Result<T, Box<str>>;

#[inline(always)]
fn fail<T>(message: &str) -> Fallible<T> {
    std::hint::cold_path();
    Err(message.into())
}

#[inline(always)]
fn undefined<T>(what: &str, name: Str<'_>) -> Fallible<T> {
    fail(&format!("Undefined {what} '{name}'."))
}

impl<'gc> Vm<'gc> {
    pub fn new(
        cx: &Mutator<'gc>,
        strings: Gc<'gc, Strings<'gc>>,
        script: Gc<'gc, Function<'gc>>,
    ) -> Self {
        let closure = cx.alloc_with_header(script, []);
        Self {
            stack: vec![Value::Closure(closure)],
            frames: vec![Frame {
                closure,
                next: 0,
                base: 0,
            }],
            open_upvalues: Vec::new(),
            strings,
            scratch: String::new(),
        }
    }

    /// Runs until the next pause. An error is its message and then the stack trace.
    pub fn resume(&mut self, cx: &Mutator<'gc>) -> Result<Pause, String> {
        self.execute(cx).map_err(|message| self.report(&message))
    }

    fn report(&self, message: &str) -> String {
        let mut lines = vec![message.to_owned()];
        let innermost_first = self.frames.iter().enumerate().rev();
        lines.extend(innermost_first.take(LONGEST_TRACE).map(|(depth, frame)| {
            let function = frame.closure.header();
            let line = function.lines[frame.next - 1];
            match depth {
                0 => format!("[line {line}] in script"),
                _ => format!("[line {line}] in {}()", function.name),
            }
        }));
        if let hidden @ 1.. = self.frames.len().saturating_sub(LONGEST_TRACE) {
            lines.push(format!("... and {hidden} more"));
        }
        lines.join("\n")
    }
}
