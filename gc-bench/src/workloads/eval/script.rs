//! The language, and the one script that is run in it.

use Expr::*;

/// Expressions are outside the heap: only values and environments are collected.
pub enum Expr<'a> {
    Number(u64),
    /// The binding so many levels up.
    Variable(usize),
    Assign(usize, &'a Self),
    Add(&'a Self, &'a Self),
    Less(&'a Self, &'a Self),
    If(&'a Self, &'a Self, &'a Self),
    Lambda(Body),
    Call(&'a Self, &'a Self),
    /// Binds the first, for the second.
    Let(&'a Self, &'a Self),
    Then(&'a Self, &'a Self),
    While(&'a Self, &'a Self),
    Cons(&'a Self, &'a Self),
    Head(&'a Self),
    Tail(&'a Self),
    IsPair(&'a Self),
    /// Puts a value in a random place of the table, and gives what was there.
    Exchange(&'a Self),
}

/// A closure in the heap points to it, so it cannot be borrowed.
pub type Body = &'static Expr<'static>;

pub const LIST_LENGTH: usize = 16;

const ZERO: Body = &Number(0);

/// `build = n => if 0 < n then cons(n, build(n - 1)) else 0`
const BUILD: Body = {
    const N: Body = &Variable(0);
    const REST: Body = &Call(&Variable(1), &Add(N, &Number(u64::MAX)));
    &Lambda(&If(&Less(ZERO, N), &Cons(N, REST), ZERO))
};

/// `map = f => list => if is_pair(list) then cons(f(head(list)), map(f)(tail(list))) else 0`
const MAP: Body = {
    const LIST: Body = &Variable(0);
    const F: Body = &Variable(1);
    const FIRST: Body = &Call(F, &Head(LIST));
    const REST: Body = &Call(&Call(&Variable(2), F), &Tail(LIST));
    &Lambda(&Lambda(&If(&IsPair(LIST), &Cons(FIRST, REST), ZERO)))
};

/// `sum = list => if is_pair(list) then head(list) + sum(tail(list)) else 0`
const SUM: Body = {
    const LIST: Body = &Variable(0);
    const REST: Body = &Call(&Variable(1), &Tail(LIST));
    &Lambda(&If(&IsPair(LIST), &Add(&Head(LIST), REST), ZERO))
};

/// Lends this script to `run`:
///
/// ```text
/// total = 0; i = 0
/// while i < ops { total = total + sum(exchange(map(x => x + i)(build(16)))); i = i + 1 }
/// total
/// ```
pub fn with_script<R>(ops: usize, run: impl FnOnce(&Expr<'_>) -> R) -> R {
    let [i, total, sum, map, build] = &[0, 1, 2, 3, 4].map(Variable);
    let add_i = &Lambda(&Add(&Variable(0), &Variable(1)));
    let list = &Call(&Call(map, add_i), &Call(build, &Number(LIST_LENGTH as u64)));
    let tally = &Assign(1, &Add(total, &Call(sum, &Exchange(list))));
    let step = &Then(tally, &Assign(0, &Add(i, &Number(1))));
    let repeat = &While(&Less(i, &Number(ops as u64)), step);
    let script = &Let(ZERO, &Let(ZERO, &Then(repeat, total)));
    // Each function is bound and then assigned, so that it can name itself.
    let script = &Let(ZERO, &Then(&Assign(0, SUM), script));
    let script = &Let(ZERO, &Then(&Assign(0, MAP), script));
    run(&Let(ZERO, &Then(&Assign(0, BUILD), script)))
}
