//! Loops and waits that fail with a message, where a fault would otherwise hang the run.
//!
//! The limits are far beyond what a busy machine needs, so no passing test depends on them.

use std::io::{self, Write};
use std::panic::Location;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{iter, process, thread};

use gc_core::Heap;

/// For one loop or wait.
pub const PATIENCE: Duration = Duration::from_secs(120);
/// For a whole test. It is longer, so that a loop's more exact message comes first.
pub const TEST_PATIENCE: Duration = Duration::from_secs(240);
/// Bytes at which a loop that allocates is stopped, before the system runs out.
pub const RUNAWAY: u64 = 1 << 30;

/// The turns of a loop that goes on until `done`.
#[track_caller]
pub fn until(mut done: impl FnMut() -> bool) -> impl Iterator<Item = ()> {
    let (place, start) = (Location::caller(), Instant::now());
    iter::from_fn(move || {
        let is_late = start.elapsed() > PATIENCE;
        (!done()).then(|| assert!(!is_late, "what {place} waits for never happened"))
    })
}

/// The turns of a loop that goes on until the heap has had this many cycles in all.
#[track_caller]
pub fn until_cycles(heap: &Heap, cycles: u64) -> impl Iterator<Item = ()> {
    let place = Location::caller();
    until(move || {
        let stats = heap.stats();
        assert!(
            stats.heap_bytes < RUNAWAY,
            "the heap ran away while {place} waited for cycle {cycles}: {stats:?}"
        );
        stats.cycles >= cycles
    })
}

/// Takes steps of this much work until none is left.
#[track_caller]
pub fn step_to_the_end(heap: &Heap, work: usize) {
    until(|| !heap.step_once(work)).for_each(drop);
}

#[track_caller]
pub fn receive<T>(receiver: &Receiver<T>) -> T {
    receiver.recv_timeout(PATIENCE).expect("nothing was sent")
}

/// Ends the whole run unless it is dropped in time, for a test that a fault would block inside the
/// library, where nothing can unwind it.
#[must_use]
pub struct Watchdog {
    _alive: Sender<()>,
}

impl Watchdog {
    #[track_caller]
    pub fn start() -> Self {
        let (place, test) = (Location::caller(), thread::current());
        let (_alive, dropped) = mpsc::channel();
        thread::spawn(move || {
            if dropped.recv_timeout(TEST_PATIENCE) == Err(RecvTimeoutError::Timeout) {
                // The harness would capture `eprintln!`, and never show it.
                let name = test.name().unwrap_or("a test");
                _ = writeln!(io::stderr(), "{name} is stuck, after {place}");
                process::exit(101);
            }
        });
        Self { _alive }
    }
}

pub fn whole_cycles(heap: &Heap) -> u64 {
    let stats = heap.stats();
    stats.cycles - stats.minor_cycles
}
