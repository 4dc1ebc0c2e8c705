//! Living with async runtimes, thread pools and foreign code.

mod foreign;
mod safepoints;
mod shutdown;
mod tasks;
mod threads;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use gc_core::{Gc, Heap, Mutator, Trace};

use crate::bounds::Watchdog;

#[derive(Trace)]
struct Link<'gc> {
    value: u64,
    next: List<'gc>,
}

type List<'gc> = Option<Gc<'gc, Link<'gc>>>;

fn push<'gc>(cx: &Mutator<'gc>, value: u64, next: List<'gc>) -> Gc<'gc, Link<'gc>> {
    cx.alloc(Link { value, next })
}

fn values(list: List<'_>) -> Vec<u64> {
    let links = std::iter::successors(list, |link| link.next);
    links.map(|link| link.value).collect()
}

/// Collects, and then writes over the links that were freed, so that a wrong free shows.
fn collect_and_overwrite(heap: &Heap) {
    heap.collect();
    heap.enter(|cx| (0..50_000).for_each(|_| _ = push(cx, u64::MAX, None)));
}

/// Runs `work` while another thread collects over and over.
fn while_collecting<R>(heap: &Heap, work: impl FnOnce() -> R) -> R {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Relaxed);
        }
    }

    let _watchdog = Watchdog::start();
    let stopped = AtomicBool::new(false);
    thread::scope(|threads| {
        threads.spawn(|| {
            while !stopped.load(Relaxed) {
                collect_and_overwrite(heap);
            }
        });
        let _stop = Stop(&stopped);
        work()
    })
}
