//! Background threads. The first also watches the cycle, the clock and free memory.
//!
//! A quarter of the cores always work. The others work only while no mutator needs them: a worker
//! that is preempted with grey objects in hand stalls every thread, where an assist would not.

use std::cell::Cell;
use std::sync::Arc;
use std::thread::{self, Builder, JoinHandle};
use std::time::Duration;

use super::Shared;
use super::step::SLICE;
use crate::config::Settings;
use crate::process::{fork::Pass, spawn};
use crate::protocol::Phase;
use crate::sync::{Gauge, PlainMutex};

/// A thread that has allocated a stride this recently is taken to be using a core.
const BUSY_WINDOW: Duration = Duration::from_micros(1500);
/// During a cycle a worker looks for work this long before it sleeps, and sleeps ever longer.
const SPIN: Duration = Duration::from_micros(20);
const FIRST_NAP: Duration = Duration::from_micros(50);
const LONGEST_NAP: Duration = Duration::from_millis(100);
const CROWDED_NAP: Duration = Duration::from_millis(4);
/// Slices between looks at how busy the cores are.
const SLICES_PER_LOOK: u32 = 32;

std::thread_local! {
    static WORKER_INDEX: Cell<Option<usize>> = const { Cell::new(None) };
}

pub(super) fn is_worker() -> bool {
    WORKER_INDEX.get().is_some()
}

pub(super) struct Workers {
    /// By index, as far as they have been started. `None` if the system refused one.
    threads: PlainMutex<Vec<Option<JoinHandle<()>>>>,
    count: usize,
    /// How many work even when every core is busy.
    dedicated: usize,
    started: Gauge,
    stopping: Gauge,
}

impl Workers {
    pub fn new(settings: &Settings, cores: usize) -> Self {
        Self {
            threads: PlainMutex::default(),
            count: if cfg!(loom) {
                0
            } else {
                settings.workers.unwrap_or(cores)
            },
            dedicated: settings.workers.unwrap_or(cores / 4),
            started: Gauge::default(),
            stopping: Gauge::default(),
        }
    }

    /// Whether the heap may start threads.
    pub fn exist(&self) -> bool {
        self.count > 0
    }

    /// After a fork: forgets the threads, and says how many there were.
    pub fn forget(&self) -> usize {
        self.started.set(0);
        let threads = std::mem::take(&mut *self.threads.lock());
        threads.into_iter().flatten().map(std::mem::forget).count()
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.get() != 0
    }

    pub fn is_on_idle_core(&self) -> bool {
        WORKER_INDEX
            .get()
            .is_some_and(|index| index >= self.dedicated)
    }

    pub fn wake(&self) {
        if let Some(Some(thread)) = self.threads.lock().first() {
            thread.thread().unpark();
        }
    }

    /// Tells the workers to stop, and waits for them.
    pub fn stop(&self) {
        let threads = {
            let _errand = Pass::for_errand();
            let mut threads = self.threads.lock();
            self.stopping.set(1);
            std::mem::take(&mut *threads)
        };
        for handle in threads.into_iter().flatten() {
            handle.thread().unpark();
            let _ = handle.join();
        }
    }
}

impl Shared {
    /// Starts the first worker, so that a heap which never allocates has no thread.
    #[inline]
    pub(super) fn start_workers(&self) {
        if self.workers.started.get() == 0 && self.workers.exist() {
            self.workers.started.set(1);
            self.rouse_worker(0);
        }
    }

    /// Wakes the worker after this one, if there is a core for it.
    pub(super) fn recruit_worker(&self) {
        if let Some(index) = WORKER_INDEX.get()
            && index + 1 < self.workers.count
            && self.grey.tally.markers.get() <= index as u64 + 1
            && self.has_core_for(index + 1)
        {
            self.rouse_worker(index + 1);
        }
    }

    /// If the system refuses a thread, assists do its work.
    fn rouse_worker(&self, index: usize) {
        let mut threads = self.workers.threads.lock();
        if threads.len() == index && !self.workers.is_stopping() {
            let builder = Builder::new().name(format!("gc-worker-{index}"));
            let start = |heap: Arc<Self>| spawn(builder, move || heap.run_worker(index));
            threads.push(self.this.upgrade().and_then(start));
        }
        if let Some(Some(handle)) = threads.get(index) {
            handle.thread().unpark();
        }
    }

    pub(super) fn busy_mutators(&self) -> usize {
        let since = self.nanos().saturating_sub(BUSY_WINDOW.as_nanos() as u64);
        self.locals
            .lock()
            .iter()
            .filter(|local| local.last_paced.get() > since)
            .count()
    }

    fn has_core_for(&self, index: usize) -> bool {
        if index < self.workers.dedicated {
            return true;
        }
        // The first worker is exempt, since threads may sleep in their scopes and someone must mark.
        if index > 0 {
            self.note_open_scopes();
        }
        index + self.busy_mutators() < self.cores
    }

    /// Counts threads as busy that seldom allocate, but are found in a scope.
    fn note_open_scopes(&self) {
        let now = self.nanos();
        for local in self.locals.lock().iter() {
            if local.is_worker.get() == 0 && local.presence.round().is_some() {
                local.last_paced.raise(now);
            }
        }
    }

    fn run_worker(&self, index: usize) {
        WORKER_INDEX.set(Some(index));
        self.local().is_worker.set(1);
        let mut nap = FIRST_NAP;
        while !self.workers.is_stopping() {
            let errand = self.errand();
            let crowded = !self.has_core_for(index);
            let mut slices = 0;
            let go_on = || {
                slices += 1;
                !self.workers.is_stopping()
                    && (slices % SLICES_PER_LOOK != 0
                        || self.has_core_for(index) && !self.scavenger.is_growing())
            };
            if index == 0 && self.fault_in_ahead()
                || !crowded && self.work(SLICE, go_on)
                || index == 0 && self.scavenge_some()
            {
                nap = FIRST_NAP;
                continue;
            }
            let state = self.rounds.glance();
            let has_news = || {
                self.rounds.glance().round() != state.round()
                    || state.phase() >= Phase::Mark && !self.grey.queue.is_empty()
            };
            if !crowded
                && state.phase() != Phase::Off
                && nap == FIRST_NAP
                && self.clock.spin_until(SPIN, has_news)
            {
                continue;
            }
            let limit = match index {
                0 if self.is_collecting() => Some(if crowded { nap.max(CROWDED_NAP) } else { nap }),
                0 => self
                    .request_if_idle()
                    .into_iter()
                    .chain(self.next_scavenge())
                    .min(),
                _ => None,
            };
            drop(errand);
            limit.map_or_else(thread::park, thread::park_timeout);
            nap = if self.rounds.glance().round() == state.round() {
                (nap * 2).min(LONGEST_NAP)
            } else {
                FIRST_NAP
            };
        }
    }
}
