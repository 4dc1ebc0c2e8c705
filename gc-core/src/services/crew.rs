//! Threads of the collector's own, each started when it is first wanted.

use std::sync::{Arc, Weak};
use std::thread::{Builder, JoinHandle};

use crate::process::fork::Pass;
use crate::process::spawn;
use crate::sync::{Flag, PlainMutex};

/// Each thread owns a count of the heap `H`, which it runs `body` on.
pub(crate) struct Crew<H> {
    heap: Weak<H>,
    body: fn(&H, usize),
    builder: fn(usize) -> Builder,
    size: usize,
    /// By index, as far as they have been started. `None` if the system refused one.
    threads: PlainMutex<Vec<Option<JoinHandle<()>>>>,
    is_started: Flag,
    is_stopping: Flag,
}

impl<H: Send + Sync + 'static> Crew<H> {
    pub fn new(
        heap: Weak<H>,
        size: usize,
        builder: fn(usize) -> Builder,
        body: fn(&H, usize),
    ) -> Self {
        let (threads, is_started, is_stopping) = Default::default();
        Self {
            heap,
            body,
            builder,
            size,
            threads,
            is_started,
            is_stopping,
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping.get()
    }

    /// Whether the first thread runs.
    pub fn is_running(&self) -> bool {
        let _errand = Pass::for_errand();
        matches!(self.threads.lock().first(), Some(Some(_)))
    }

    /// Starts the first thread, unless that has been tried.
    #[inline]
    pub fn start(&self) {
        if !self.is_started.get() {
            self.rouse(0);
        }
    }

    /// Wakes the first thread, if it runs.
    pub fn wake(&self) {
        if self.is_started.get() {
            self.rouse(0);
        }
    }

    /// Wakes a thread, or starts it if it is the next.
    pub fn rouse(&self, index: usize) {
        self.is_started.set(true);
        let mut threads = self.threads.lock();
        if threads.len() == index && index < self.size && !self.is_stopping() {
            let body = self.body;
            let start = |heap: Arc<H>| spawn((self.builder)(index), move || body(&heap, index));
            threads.push(self.heap.upgrade().and_then(start));
        }
        if let Some(Some(handle)) = threads.get(index) {
            handle.thread().unpark();
        }
    }

    /// Tells the threads to stop, and waits for them if `joins`.
    pub fn stop(&self, joins: bool) {
        let threads = {
            let (_errand, mut threads) = (Pass::for_errand(), self.threads.lock());
            self.is_stopping.set(true);
            std::mem::take(&mut *threads)
        };
        for handle in threads.into_iter().flatten() {
            handle.thread().unpark();
            if joins {
                let _ = handle.join();
            }
        }
    }

    /// # Safety
    ///
    /// A fork has left every one of the threads behind, and the caller has a count of the heap.
    pub unsafe fn forget(&self) {
        self.is_started.set(false);
        for handle in self.threads.lock().drain(..).flatten() {
            std::mem::forget(handle);
            // SAFETY: that thread owned a count, and it is not the last.
            unsafe { Arc::decrement_strong_count(self.heap.as_ptr()) };
        }
    }
}
