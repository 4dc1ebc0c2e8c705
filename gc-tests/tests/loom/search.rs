//! Runs a model to the end of its search, and checks that the search was not idle.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

use loom::thread::JoinHandle;

/// In words. loom's default is too small to print a panic on.
const STACK: usize = 16 << 10;
/// An execution this long is spinning, which fails the model.
const LONGEST_EXECUTION: usize = 20_000;

// All of a model's threads run on the test's one real thread.
thread_local! {
    static EXECUTIONS: Cell<u64> = const { Cell::new(0) };
    /// Which thread of an `either_first` starts, and whether the model has one.
    static OTHER_STARTS: Cell<bool> = const { Cell::new(false) };
    static HAS_CHOICE: Cell<bool> = const { Cell::new(false) };
    static REACHED: RefCell<BTreeSet<&'static str>> = const { RefCell::new(BTreeSet::new()) };
}

/// Tries every schedule of `model` with at most this many preemptions, and every stale read in each.
/// `LOOM_EXTRA_PREEMPTIONS` is added to the bound. loom's own caps are ignored.
pub fn explore(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let extra = std::env::var("LOOM_EXTRA_PREEMPTIONS").map_or(0, |extra| {
        extra.parse().expect("LOOM_EXTRA_PREEMPTIONS is a number")
    });
    let bound = preemptions.saturating_add_signed(extra);
    let (model, mut executions) = (Arc::new(model), 0);
    // The lower bounds cost little, and find a simple failure long before a deep search would.
    for bound in 0..=bound {
        EXECUTIONS.set(0);
        search(bound, false, model.clone());
        if HAS_CHOICE.take() {
            search(bound, true, model.clone());
        }
        executions = EXECUTIONS.get();
    }
    println!("{executions} executions, bound {bound}");
}

fn search(bound: usize, other_starts: bool, model: Arc<impl Fn() + Send + Sync + 'static>) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(bound);
    builder.max_branches = LONGEST_EXECUTION;
    (builder.max_duration, builder.max_permutations) = (None, None);
    builder.checkpoint_file = None;
    OTHER_STARTS.set(other_starts);
    HAS_CHOICE.set(false);
    builder.check(move || {
        EXECUTIONS.set(EXECUTIONS.get() + 1);
        let model = model.clone();
        spawn(move || model());
    });
}

/// Runs one schedule, in which a thread goes on until it yields or blocks.
pub fn script(model: impl Fn() + Send + Sync + 'static) {
    explore(0, move || {
        loom::skip_branch();
        model();
    });
}

fn spawn(body: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    let builder = loom::thread::Builder::new().stack_size(STACK);
    builder.spawn(body).expect("loom spawns without fail")
}

/// loom has no scoped threads of its own.
///
/// # Safety
///
/// The thread is joined within `'a`, unless the model fails first.
pub unsafe fn spawn_borrowing<'a>(body: impl FnOnce() + Send + 'a) -> JoinHandle<()> {
    let body: Box<dyn FnOnce() + Send + 'a> = Box::new(body);
    // SAFETY: the caller's promise.
    let body: Box<dyn FnOnce() + Send> = unsafe { std::mem::transmute(body) };
    spawn(body)
}

/// Runs `other` on a new thread and `this` on this one, until both have returned.
pub fn both(other: impl FnOnce() + Send, this: impl FnOnce()) {
    // SAFETY: it is joined below.
    let other = unsafe { spawn_borrowing(other) };
    this();
    other.join().unwrap();
}

/// As `both`, but the search also lets `other` start, which would otherwise cost a preemption.
pub fn either_first(other: impl FnOnce() + Send, this: impl FnOnce()) {
    HAS_CHOICE.set(true);
    if !OTHER_STARTS.get() {
        return both(other, this);
    }
    // Unlike a yield, parking leaves this thread free to read stale values.
    let parked = loom::thread::current();
    let other = move || {
        parked.unpark();
        other();
    };
    both(other, || {
        loom::thread::park();
        this();
    });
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
