//! Starting the collector's threads, and telling threads apart.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::{Builder, JoinHandle};

use super::fork;
use crate::system::start_thread;

/// A number that no other thread of this process has or had. It is not zero, and can be read while
/// the thread exits.
pub(crate) fn this_thread() -> u64 {
    static THREADS: AtomicU64 = AtomicU64::new(0);
    thread_local!(static NUMBER: Cell<u64> = const { Cell::new(0) });
    if NUMBER.get() == 0 {
        // Relaxed, since only its being new matters.
        NUMBER.set(THREADS.fetch_add(1, Relaxed) + 1);
    }
    NUMBER.get()
}

/// Starts a thread of the collector's, unless the system refuses.
pub(crate) fn spawn(
    builder: Builder,
    body: impl FnOnce() + Send + 'static,
) -> Option<JoinHandle<()>> {
    let starting = fork::Starting::new();
    start_thread(builder, move || {
        drop(starting);
        body();
    })
}
