//! Memory follows live data, and no step of the collector grows with the program.

#[cfg(target_os = "linux")]
mod container;
mod crates;
mod minor;
mod owned;
mod owned_limits;
mod pieces;
mod sparse;
mod spikes;
mod threads;
mod weak;

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use gc_core::{Gogc, Heap, Trace, Tracer};

use crate::bounds::until;
use crate::limits::load::threadless;

/// A heap that collects only when it is told to.
fn manual() -> Heap {
    threadless().gogc(Gogc::Off).build()
}

/// A count for one test's objects to add to.
#[derive(Clone, Copy, Trace)]
struct Counter(&'static AtomicUsize);

impl Counter {
    const fn new(count: &'static AtomicUsize) -> Self {
        Self(count)
    }

    fn add(self) {
        self.0.fetch_add(1, SeqCst);
    }

    fn get(self) -> usize {
        self.0.load(SeqCst)
    }
}

macro_rules! counter {
    () => {{
        static COUNT: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
        super::Counter::new(&COUNT)
    }};
}
use counter;

#[derive(Trace)]
struct CountsDrops(Counter);

impl Drop for CountsDrops {
    fn drop(&mut self) {
        self.0.add();
    }
}

struct CountsTraces<T>(Counter, T);

// SAFETY: it reports its one traced field.
unsafe impl<'gc, T: Trace<'gc>> Trace<'gc> for CountsTraces<T> {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.add();
        self.1.trace(tracer);
    }
}

/// Runs a cycle in small steps, and returns the most that `count` rose by in one of them.
#[track_caller]
fn most_in_a_step(heap: &Heap, count: impl Fn() -> usize) -> usize {
    heap.request_collection();
    let (mut last, mut most) = (count(), 0);
    let step = || {
        let has_more = heap.step_once(64);
        most = most.max(count() - last);
        last = count();
        !has_more
    };
    until(step).for_each(drop);
    most
}
