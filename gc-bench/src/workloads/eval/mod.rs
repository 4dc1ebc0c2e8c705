//! Runs a script on a tree-walking interpreter. The whole run is one recursive call, so the
//! collector must work beneath live stack frames.

mod script;
mod value;

use gc_core::{Gc, GcCell, Heap, Kept, Mutator, Thread, Untraced};

use super::Job;
use super::splitmix::SplitMix;
use crate::measure::{Meter, Stopwatch};
use script::{Expr, LIST_LENGTH, with_script};
use value::{Closure, Env, Pair, Value, bind, variable};

pub const PLACE_BYTES: usize = size_of::<Value<'_>>();
pub const LIST_BYTES: usize = LIST_LENGTH * size_of::<Pair<'_>>();

struct Machine<'meter, 'run> {
    table: Kept<Gc<'static, [GcCell<Value<'static>>]>>,
    random: SplitMix,
    stopwatch: Stopwatch<'meter, 'run>,
}

pub fn run(heap: &Heap, job: &Job, seed: u64, meter: &mut Meter<'_>) -> u64 {
    heap.attach(|thread| {
        let cx = thread.safepoint();
        let env = cx.keep(Env::None);
        let mut machine = Machine {
            table: cx.keep(cx.alloc_slice_fn(job.size, |_| GcCell::new(Value::Number(0)))),
            random: SplitMix(seed),
            stopwatch: meter.start(),
        };
        with_script(job.ops, |script| machine.number(thread, script, &env))
    })
}

impl Machine<'_, '_> {
    /// Returns the value with the scope that it is good in, so a caller keeps it only if it must
    /// evaluate something else first.
    ///
    /// The leaves are inlined, since a call would save six registers that they have no use for.
    #[inline(always)]
    fn eval<'gc>(
        &mut self,
        thread: &'gc mut Thread<'_>,
        expr: &Expr<'_>,
        env: &Kept<Env<'static>>,
    ) -> (&'gc Mutator<'gc>, Value<'gc>) {
        match *expr {
            Expr::Number(number) => (thread.safepoint(), Value::Number(number)),
            Expr::Variable(levels) => {
                let cx = thread.safepoint();
                (cx, variable(env.get(cx), levels).get())
            }
            _ => self.eval_compound(thread, expr, env),
        }
    }

    fn eval_compound<'gc>(
        &mut self,
        thread: &'gc mut Thread<'_>,
        expr: &Expr<'_>,
        env: &Kept<Env<'static>>,
    ) -> (&'gc Mutator<'gc>, Value<'gc>) {
        match *expr {
            Expr::Number(_) | Expr::Variable(_) => unreachable!("`eval` takes the leaves"),
            Expr::Assign(levels, value) => {
                let (cx, value) = self.eval(thread, value, env);
                variable(env.get(cx), levels).set(cx, value);
                (cx, Value::Number(0))
            }
            Expr::Add(left, right) => {
                let left = self.number(thread, left, env);
                let (cx, right) = self.eval(thread, right, env);
                (cx, Value::Number(left.wrapping_add(right.number())))
            }
            Expr::Less(left, right) => {
                let left = self.number(thread, left, env);
                let (cx, right) = self.eval(thread, right, env);
                (cx, Value::Number((left < right.number()).into()))
            }
            Expr::If(condition, yes, no) => {
                let holds = self.number(thread, condition, env) != 0;
                self.eval(thread, if holds { yes } else { no }, env)
            }
            Expr::Lambda(body) => {
                let cx = thread.safepoint();
                let (body, env) = (Untraced(body), env.get(cx));
                (cx, Value::Closure(cx.alloc(Closure { body, env })))
            }
            Expr::Call(callee, argument) => {
                let (cx, callee) = self.eval(thread, callee, env);
                let callee = callee.closure();
                let (body, mut inner) = (callee.body.0, cx.keep(callee.env));
                let (cx, argument) = self.eval(thread, argument, env);
                inner.set(cx, bind(cx, argument, inner.get(cx)));
                self.eval(thread, body, &inner)
            }
            Expr::Let(value, body) => {
                let (cx, value) = self.eval(thread, value, env);
                let inner = cx.keep(bind(cx, value, env.get(cx)));
                self.eval(thread, body, &inner)
            }
            Expr::Then(first, second) => {
                self.eval(thread, first, env);
                self.eval(thread, second, env)
            }
            Expr::While(condition, body) => {
                while self.number(thread, condition, env) != 0 {
                    self.eval(thread, body, env);
                }
                (thread.safepoint(), Value::Number(0))
            }
            Expr::Cons(head, tail) => {
                let (cx, head) = self.eval(thread, head, env);
                let head = cx.keep(head);
                let (cx, tail) = self.eval(thread, tail, env);
                let head = head.get(cx);
                (cx, Value::Pair(cx.alloc(Pair { head, tail })))
            }
            Expr::Head(list) => {
                let (cx, list) = self.eval(thread, list, env);
                (cx, list.pair().head)
            }
            Expr::Tail(list) => {
                let (cx, list) = self.eval(thread, list, env);
                (cx, list.pair().tail)
            }
            Expr::IsPair(value) => {
                let (cx, value) = self.eval(thread, value, env);
                (cx, Value::Number(matches!(value, Value::Pair(_)).into()))
            }
            Expr::Exchange(fresh) => {
                let (cx, fresh) = self.eval(thread, fresh, env);
                let table = self.table.get(cx);
                let place = &table[self.random.below(table.len())];
                let old = place.get();
                place.set(cx, fresh);
                self.stopwatch.lap();
                (cx, old)
            }
        }
    }

    #[inline(always)]
    fn number(
        &mut self,
        thread: &mut Thread<'_>,
        expr: &Expr<'_>,
        env: &Kept<Env<'static>>,
    ) -> u64 {
        self.eval(thread, expr, env).1.number()
    }
}
