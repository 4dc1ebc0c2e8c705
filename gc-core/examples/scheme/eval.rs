//! Evaluation, by plain recursion.
//!
//! A call that takes `self` may pass a safepoint, so the borrow checker ends `cx` and every pointer
//! there. What is needed afterwards goes in a `Kept` first, and comes back out under the next `cx`.

use std::io::Write;

use gc_core::{Kept, Mutator, Thread};

use crate::builtins::Body;
use crate::env::Env;
use crate::sorting::try_sort_by;
use crate::syntax::{Code, Expr, Then};
use crate::value::Value;
use crate::{Fallible, fail, printer};

/// How many evaluations may be waiting for another. A tail call adds none.
pub const MAX_DEPTH: usize = 250_000;

/// Twice what an optimised build takes. Only the pages that are reached cost memory.
pub const STACK_BYTES: usize = MAX_DEPTH * 2048;

/// Left for the printer, should the frames of an unoptimised build fill the stack first.
const SPARE_BYTES: usize = 64 << 20;

/// The levels that a sort counts as, since `sort_by` has buffers on the stack.
const SORT_LEVELS: usize = 16;

pub type Handle = Kept<Value<'static>>;
pub type Args = Kept<Vec<Value<'static>>>;
type Task = Kept<(Code<'static>, Env<'static>)>;

pub struct Interpreter<'a, 'heap> {
    thread: &'a mut Thread<'heap>,
    out: &'a mut dyn Write,
    depth: usize,
    stack_base: usize,
}

impl<'a, 'heap> Interpreter<'a, 'heap> {
    pub fn new(thread: &'a mut Thread<'heap>, out: &'a mut dyn Write) -> Self {
        Self {
            thread,
            out,
            depth: 0,
            stack_base: stack_position(),
        }
    }

    /// Each turn of the loop is a tail call.
    pub fn eval(&mut self, mut task: Task) -> Fallible<Handle> {
        loop {
            let cx = self.thread.safepoint();
            let (code, env) = task.get(cx);
            match *code {
                Expr::Constant(value) => return Ok(cx.keep(value)),
                Expr::Variable(name) => return Ok(cx.keep(env.get(name)?)),
                Expr::Lambda(lambda) => return Ok(cx.keep(Value::closure(cx, lambda, env))),
                Expr::After(first, then) => {
                    let (first, then) = (cx.keep((first, env)), cx.keep(then));
                    let value = self.deeper(1, |this| this.eval(first))?;
                    let cx = self.thread.safepoint();
                    let (value, (_, env)) = (value.get(cx), task.get(cx));
                    match then.get(cx) {
                        Then::Choose(_, no) if value == Value::False => task.set(cx, (no, env)),
                        Then::Choose(next, _) | Then::Discard(next) => task.set(cx, (next, env)),
                        Then::Bind(name, body) => task.set(cx, (body, env.bind(cx, name, value))),
                        Then::Assign(name) => {
                            env.set(cx, name, value);
                            return Ok(cx.keep(Value::Nil));
                        }
                    }
                }
                Expr::Call(call) => {
                    let (count, callee) = (call.len(), cx.keep((*call.header(), env)));
                    let call = cx.keep((call, env));
                    let mut args: Args = cx.keep(Vec::with_capacity(count));
                    let callee = self.deeper(1, |this| this.eval(callee))?;
                    for index in 0..count {
                        let cx = self.thread.safepoint();
                        let (call, env) = call.get(cx);
                        let arg = cx.keep((call[index], env));
                        let arg = self.deeper(1, |this| this.eval(arg))?;
                        let cx = self.thread.safepoint();
                        args.update(cx, |args| args.push(arg.get(cx)));
                    }
                    let cx = self.thread.safepoint();
                    match callee.get(cx) {
                        Value::Closure(closure) => task.set(cx, closure.bind(cx, args.borrow(cx))?),
                        _ => return self.apply(&callee, args),
                    }
                }
            }
        }
    }

    fn apply(&mut self, callee: &Handle, args: Args) -> Fallible<Handle> {
        let cx = self.thread.safepoint();
        match callee.get(cx) {
            Value::Closure(closure) => {
                let task = cx.keep(closure.bind(cx, args.borrow(cx))?);
                self.deeper(1, |this| this.eval(task))
            }
            Value::Builtin(builtin) => match builtin.body_for(args.borrow(cx).len())? {
                Body::Leaf(run) => match run(cx, args.borrow(cx)) {
                    Ok(value) => Ok(cx.keep(value)),
                    Err(message) => fail(format_args!("{}: {message}", builtin.name)),
                },
                Body::Control(run) => self.deeper(1, |this| run(this, args)),
            },
            other => other.mismatch("a procedure"),
        }
    }

    pub fn map(&mut self, args: Args) -> Fallible<Handle> {
        let (callee, mut items) = callee_and_items(self.thread.safepoint(), args)?;
        for item in &mut items {
            let cx = self.thread.safepoint();
            let args = cx.keep(vec![item.get(cx)]);
            *item = self.apply(&callee, args)?;
        }
        Ok(list_of(self.thread.safepoint(), &items))
    }

    /// Cycles begin and end beneath `sort_by`, which sees only handles.
    pub fn sort(&mut self, args: Args) -> Fallible<Handle> {
        let (callee, mut items) = callee_and_items(self.thread.safepoint(), args)?;
        try_sort_by(&mut items, |a, b| {
            let cx = self.thread.safepoint();
            let args = cx.keep(vec![a.get(cx), b.get(cx)]);
            let order = self.deeper(SORT_LEVELS, |this| this.apply(&callee, args))?;
            Ok(order.get(self.thread.safepoint()).int()?.cmp(&0))
        })?;
        Ok(list_of(self.thread.safepoint(), &items))
    }

    /// The language's `apply`.
    pub fn spread(&mut self, args: Args) -> Fallible<Handle> {
        let cx = self.thread.safepoint();
        let args = args.into_inner(cx);
        let (callee, items) = (cx.keep(args[0]), cx.keep(Vec::from_iter(args[1].items()?)));
        self.apply(&callee, items)
    }

    pub fn display(&mut self, args: Args) -> Fallible<Handle> {
        let line = printer::show(args.borrow(self.thread.safepoint()))?;
        // A full pipe must not hold up the collector.
        let written = self.thread.blocking(|| writeln!(self.out, "{line}"));
        written.or_else(|error| fail(format_args!("cannot write: {error}")))?;
        Ok(self.thread.safepoint().keep(Value::Nil))
    }

    fn deeper<T>(&mut self, by: usize, run: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        if self.depth + by > MAX_DEPTH {
            return fail(format_args!("recursion is more than {MAX_DEPTH} deep"));
        }
        if self.stack_base.abs_diff(stack_position()) > STACK_BYTES - SPARE_BYTES {
            return fail("recursion has filled the stack");
        }
        self.depth += by;
        let result = run(self);
        self.depth -= by;
        result
    }
}

fn stack_position() -> usize {
    let local = 0u8;
    (&raw const local).addr()
}

fn callee_and_items(cx: &Mutator<'_>, args: Args) -> Fallible<(Handle, Vec<Handle>)> {
    let args = args.into_inner(cx);
    let items = args[1].items()?.map(|item| cx.keep(item));
    Ok((cx.keep(args[0]), items.collect()))
}

fn list_of(cx: &Mutator<'_>, items: &[Handle]) -> Handle {
    cx.keep(Value::list(cx, items.iter().map(|item| item.get(cx))))
}
