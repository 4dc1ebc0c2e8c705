//! Runs a model to the end of its search, and checks that the search was not idle.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

/// In words. loom's default is too small to print a panic on.
const STACK: usize = 16 << 10;
/// An execution this long is spinning, which fails the model.
const LONGEST_EXECUTION: usize = 20_000;

// All of a model's threads run on the test's one real thread.
thread_local! {
    static EXECUTIONS: Cell<u64> = const { Cell::new(0) };
    static REACHED: RefCell<BTreeSet<&'static str>> = const { RefCell::new(BTreeSet::new()) };
}

/// Tries every schedule of `model` with at most this many preemptions, and every stale read in each.
/// `LOOM_EXTRA_PREEMPTIONS` raises the bound, and no variable can cut the search short.
pub fn explore(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let extra = std::env::var("LOOM_EXTRA_PREEMPTIONS").map_or(0, |extra| {
        extra.parse().expect("LOOM_EXTRA_PREEMPTIONS is a number")
    });
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions + extra);
    builder.max_branches = LONGEST_EXECUTION;
    (builder.max_duration, builder.max_permutations) = (None, None);
    builder.checkpoint_file = None;

    let (model, before) = (Arc::new(model), EXECUTIONS.get());
    builder.check(move || {
        EXECUTIONS.set(EXECUTIONS.get() + 1);
        let model = model.clone();
        spawn(move || model());
    });
    let executions = EXECUTIONS.get() - before;
    println!("{executions} executions, bound {}", preemptions + extra);
}

pub fn spawn<T: Send + 'static>(
    body: impl FnOnce() -> T + Send + 'static,
) -> loom::thread::JoinHandle<T> {
    let builder = loom::thread::Builder::new().stack_size(STACK);
    builder.spawn(body).expect("loom spawns without fail")
}

/// Lets the other threads run until `done`. That costs no preemption.
pub fn wait_until(mut done: impl FnMut() -> bool) {
    while !done() {
        loom::thread::yield_now();
    }
}

/// Notes that this execution got into a situation that the model is about.
pub fn reach(situation: &'static str) {
    REACHED.with_borrow_mut(|reached| reached.insert(situation));
}

/// Fails unless each situation arose in some execution of this test.
#[track_caller]
pub fn assert_reached(situations: &[&str]) {
    let reached = REACHED.take();
    for situation in situations {
        assert!(
            reached.contains(situation),
            "no execution reached {situation:?}, only {reached:?}"
        );
    }
}
