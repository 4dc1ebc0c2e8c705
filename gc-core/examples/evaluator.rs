//! A recursive evaluator that yields to the collector.
//!
//! Its state is on the Rust stack, which cannot outlive a scope. So when `should_yield` says so it
//! unwinds, and each call saves what it had left to do. The next scope picks those up in order.
#![forbid(unsafe_code)]

use gc_core::{Gc, GcMutex, Heap, Mutator, Trace};

type Link<'gc> = Gc<'gc, Expr<'gc>>;

#[derive(Trace)]
enum Expr<'gc> {
    Number(u64),
    Add(Link<'gc>, Link<'gc>),
    /// Evaluated by rewriting it, which makes garbage.
    Fibonacci(u64),
}

/// What an interrupted call had left to do.
#[derive(Trace)]
enum Frame<'gc> {
    Evaluate(Link<'gc>),
    /// It waits for its left operand, and has not begun this one.
    ThenRight(Link<'gc>),
    /// It waits for its right operand, and has this one.
    ThenAdd(u64),
}

/// The frames of an unwinding evaluation, innermost first.
type Unwound<'gc> = Vec<Frame<'gc>>;

fn saving<'gc>(frame: Frame<'gc>) -> impl FnOnce(Unwound<'gc>) -> Unwound<'gc> {
    move |mut frames| {
        frames.push(frame);
        frames
    }
}

fn evaluate<'gc>(cx: &Mutator<'gc>, expr: Link<'gc>) -> Result<u64, Unwound<'gc>> {
    match *expr {
        Expr::Number(number) | Expr::Fibonacci(number @ ..2) => Ok(number),
        Expr::Add(left, right) => {
            let left = evaluate(cx, left).map_err(saving(Frame::ThenRight(right)))?;
            add_right(cx, left, right)
        }
        Expr::Fibonacci(n) => {
            let [left, right] = [n - 1, n - 2].map(|n| cx.alloc(Expr::Fibonacci(n)));
            let sum = cx.alloc(Expr::Add(left, right));
            // It asks after a step, not before, so that every scope makes progress.
            if cx.should_yield() {
                return Err(vec![Frame::Evaluate(sum)]);
            }
            evaluate(cx, sum)
        }
    }
}

fn add_right<'gc>(cx: &Mutator<'gc>, left: u64, right: Link<'gc>) -> Result<u64, Unwound<'gc>> {
    Ok(left + evaluate(cx, right).map_err(saving(Frame::ThenAdd(left)))?)
}

/// Runs the saved frames, whose innermost is last. It is `None` if it had to yield again.
fn resume<'gc>(cx: &Mutator<'gc>, frames: &mut Vec<Frame<'gc>>) -> Option<u64> {
    let mut value = 0;
    while let Some(frame) = frames.pop() {
        let result = match frame {
            Frame::Evaluate(expr) => evaluate(cx, expr),
            Frame::ThenRight(right) => add_right(cx, value, right),
            Frame::ThenAdd(left) => Ok(left + value),
        };
        value = result
            .map_err(|unwound| frames.extend(unwound.into_iter().rev()))
            .ok()?;
    }
    Some(value)
}

/// Returns `fibonacci(n) + 1`, and how many times it yielded.
fn run(heap: &Heap, n: u64) -> (u64, usize) {
    let frames = heap.enter(|cx| {
        let sum = Expr::Add(cx.alloc(Expr::Fibonacci(n)), cx.alloc(Expr::Number(1)));
        cx.stash(GcMutex::new(cx, vec![Frame::Evaluate(cx.alloc(sum))]))
    });
    let mut yields = 0;
    loop {
        match heap.enter(|cx| resume(cx, &mut frames.get(cx).lock(cx))) {
            Some(value) => return (value, yields),
            None => yields += 1,
        }
    }
}

fn main() {
    let heap = Heap::new();
    let (value, yields) = run(&heap, 35);
    let cycles = heap.stats().cycles;
    println!("fibonacci(35) + 1 = {value}, after {yields} yields and {cycles} cycles");
}

#[test]
fn yielding_keeps_the_result_and_lets_cycles_end() {
    // With no background thread, the cycles do not depend on the scheduler.
    let heap = Heap::builder().workers(0).min_heap(64 << 10).build();
    let (value, yields) = run(&heap, 27);
    assert_eq!(value, 196_419);
    assert!(yields > 0 && heap.stats().cycles > 0);
}
