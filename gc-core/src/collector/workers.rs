//! Background threads. The first also watches the cycle, the clock and free memory.
//!
//! A quarter of the cores always work. The others work only while no mutator needs them: a worker
//! that is preempted with grey objects in hand stalls every thread, where an assist would not.

use std::cell::Cell;
use std::sync::{Once, OnceLock};
use std::thread::{self, JoinHandle, Thread};
use std::time::Duration;

use super::Shared;
use super::step::SLICE;
use crate::config::Settings;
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
    threads: Box<[OnceLock<Option<Thread>>]>,
    /// How many work even when every core is busy.
    dedicated: usize,
    started: Once,
    handles: PlainMutex<Vec<JoinHandle<()>>>,
    stopping: Gauge,
}

impl Workers {
    pub fn new(settings: &Settings, cores: usize) -> Self {
        let count = if cfg!(loom) {
            0
        } else {
            settings.workers.unwrap_or(cores)
        };
        Self {
            threads: (0..count).map(|_| OnceLock::new()).collect(),
            dedicated: settings.workers.unwrap_or(cores / 4),
            started: Once::new(),
            handles: PlainMutex::default(),
            stopping: Gauge::default(),
        }
    }

    /// Whether the heap may start threads.
    pub fn exist(&self) -> bool {
        !self.threads.is_empty()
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
        if let Some(Some(thread)) = self.threads.first().and_then(OnceLock::get) {
            thread.unpark();
        }
    }

    /// Tells the workers to stop, and waits for them.
    pub fn stop(&self) {
        self.stopping.set(1);
        // One worker may start another until it has stopped itself.
        while let Some(handle) = { self.handles.lock().pop() } {
            handle.thread().unpark();
            if handle.thread().id() != thread::current().id() {
                let _ = handle.join();
            }
        }
    }
}

impl Shared {
    /// Starts the first worker, so that a heap which never allocates has no thread.
    #[inline]
    pub(super) fn start_workers(&self) {
        self.workers.started.call_once(|| self.rouse_worker(0));
    }

    /// Wakes the worker after this one, if there is a core for it.
    pub(super) fn recruit_worker(&self) {
        if let Some(index) = WORKER_INDEX.get()
            && index + 1 < self.workers.threads.len()
            && self.grey.tally.markers.get() <= index as u64 + 1
            && self.has_core_for(index + 1)
        {
            self.rouse_worker(index + 1);
        }
    }

    /// If the system refuses a thread, assists do its work.
    fn rouse_worker(&self, index: usize) {
        let spawn = || {
            let heap = self.this.upgrade()?;
            let mut handles = self.workers.handles.lock();
            let handle = thread::Builder::new()
                .name(format!("gc-worker-{index}"))
                .spawn(move || heap.run_worker(index))
                .ok()?;
            let thread = handle.thread().clone();
            handles.push(handle);
            Some(thread)
        };
        if let Some(Some(thread)) = self
            .workers
            .threads
            .get(index)
            .map(|thread| thread.get_or_init(spawn))
        {
            thread.unpark();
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
            limit.map_or_else(thread::park, thread::park_timeout);
            nap = if self.rounds.glance().round() == state.round() {
                (nap * 2).min(LONGEST_NAP)
            } else {
                FIRST_NAP
            };
        }
    }
}
