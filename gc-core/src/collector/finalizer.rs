//! Users' code that the collector runs: destructors, cleanups and observers (rule 12).
//!
//! It all runs on one thread that no cycle waits for, or, in a heap with no threads, in `step` and
//! `collect`. Every wait for it ends if it stops making progress, since it may be waiting for us.

use std::cell::Cell;
use std::io::Write;
use std::sync::{Once, OnceLock};
use std::thread::{self, JoinHandle, Thread};
use std::time::Duration;

use super::Shared;
use crate::alloc::{Condemned, contain_panic};
use crate::roots::Cleanup;
use crate::stats::CycleRecord;
use crate::sync::{Acquire, AtomicU64, Gauge, PlainMutex, Queue, Release, Signal};

/// What a queued cleanup counts for in the backlog, in bytes.
const CLEANUP_WEIGHT: u64 = 64;
const LEAST_BACKLOG: u64 = 1 << 20;
/// How long `collect`, and a scope that is about to open, wait on one destructor.
const COLLECT_PATIENCE: Duration = Duration::from_secs(10);
const ENTRY_PATIENCE: Duration = Duration::from_millis(50);
/// A destructor that seems stuck may only be slow or short of a core, so it still slows allocation.
const STUCK_NAP: Duration = Duration::from_micros(200);
/// The longest that a scope is kept from opening.
const LONGEST_BACK_PRESSURE: Duration = Duration::from_secs(1);
/// With no thread to run it, a backlog that has lasted this many cycles gets a warning.
const NEGLECTED_CYCLES: u64 = 3;

std::thread_local! {
    static IS_FINALIZER: Cell<bool> = const { Cell::new(false) };
}

pub(super) enum Job {
    Destroy(Condemned),
    Cleanup(Cleanup),
    Report(Box<CycleRecord>),
}

impl Job {
    fn weight(&self) -> u64 {
        match self {
            Self::Destroy(condemned) => condemned.bytes(),
            Self::Cleanup(_) => CLEANUP_WEIGHT,
            Self::Report(_) => 0,
        }
    }
}

pub(super) struct Finalizer {
    jobs: Queue<Job>,
    submitted: Gauge,
    completed: AtomicU64,
    /// Bytes that wait for their destructors.
    backlog: Gauge,
    /// All bytes ever charged. Dead objects are not traced, so what they own outside the heap is
    /// unknown, and what has been charged while they wait stands in for it.
    charged: Gauge,
    /// `charged`, and the cycles that had ended, when the backlog was last empty.
    charged_before: Gauge,
    cycles_before: Gauge,
    neglect_reported: Once,
    /// Changes with each destructor, and is remembered when a wait gives up on one.
    progress: Gauge,
    stuck_at: Gauge,
    job_done: Signal,
    thread: OnceLock<Option<Thread>>,
    handle: PlainMutex<Option<JoinHandle<()>>>,
}

impl Finalizer {
    pub fn new() -> Self {
        let stuck_at = Gauge::default();
        stuck_at.set(u64::MAX);
        Self {
            jobs: Queue::default(),
            submitted: Gauge::default(),
            completed: AtomicU64::new(0),
            backlog: Gauge::default(),
            charged: Gauge::default(),
            charged_before: Gauge::default(),
            cycles_before: Gauge::default(),
            neglect_reported: Once::new(),
            progress: Gauge::default(),
            stuck_at,
            job_done: Signal::default(),
            thread: OnceLock::new(),
            handle: PlainMutex::default(),
        }
    }

    pub fn has_jobs(&self) -> bool {
        self.completed.load(Acquire) < self.submitted.get()
    }

    fn thread(&self) -> Option<&Thread> {
        self.thread.get()?.as_ref()
    }

    /// Waits for the thread to exit, unless this is such a thread: two could wait for each other.
    pub fn stop(&self) {
        if let Some(handle) = self.handle.lock().take() {
            handle.thread().unpark();
            if !IS_FINALIZER.get() {
                let _ = handle.join();
            }
        }
    }
}

impl Shared {
    pub(super) fn submit(&self, job: Job) {
        let finalizer = &self.finalizer;
        if finalizer.backlog.get() == 0 {
            finalizer.charged_before.set(finalizer.charged.get());
            finalizer.cycles_before.set(self.cycles.ended.get());
        }
        finalizer.backlog.add(job.weight());
        finalizer.submitted.add(1);
        finalizer.jobs.push(job);
        let spawn = || {
            let heap = self.this.upgrade().filter(|_| self.workers.exist())?;
            let handle = thread::Builder::new()
                .name("gc-finalizer".into())
                .spawn(move || heap.run_finalizer())
                .ok()?;
            Some(finalizer.handle.lock().insert(handle).thread().clone())
        };
        if let Some(thread) = finalizer.thread.get_or_init(spawn) {
            thread.unpark();
        }
    }

    fn run_finalizer(&self) {
        IS_FINALIZER.set(true);
        while !self.workers.is_stopping() {
            // A user's code may take the wake-up, so the flag is read again after each job.
            if !self.run_job() {
                thread::park();
            }
        }
    }

    /// Says whether there was a job.
    pub(super) fn run_job(&self) -> bool {
        let finalizer = &self.finalizer;
        let Some(job) = finalizer.jobs.pop() else {
            return false;
        };
        let weight = job.weight();
        let progressed = || finalizer.progress.set(finalizer.progress.get() + 1);
        match job {
            Job::Destroy(mut condemned) => {
                condemned.run(progressed);
                self.space.acquit(condemned);
            }
            Job::Cleanup(cleanup) => _ = contain_panic(cleanup),
            Job::Report(record) => _ = contain_panic(|| self.report(&record)),
        }
        progressed();
        finalizer.backlog.sub(weight);
        // Releases the job's effects to whoever waits for it.
        finalizer.completed.fetch_add(1, Release);
        finalizer.job_done.notify();
        if weight > 0 && finalizer.backlog.get() == 0 {
            // The pages that it freed may be due back to the system.
            self.workers.wake();
        }
        true
    }

    fn report(&self, record: &CycleRecord) {
        if self.settings.gctrace {
            // One write, so that other threads' output cannot split the line.
            let _ = std::io::stderr().write_all(format!("{record}\n").as_bytes());
        }
        crate::stats::publish(record, || self.stats());
        if let Some(observer) = &self.observer {
            observer(record);
        }
    }

    pub(super) fn run_job_if_threadless(&self) -> bool {
        self.finalizer.thread().is_none() && self.finalizer.submitted.get() > 0 && self.run_job()
    }

    /// Returns once the jobs submitted so far have run, or with `false` if one of them seems stuck.
    pub fn wait_for_jobs(&self) -> bool {
        let submitted = self.finalizer.submitted.get();
        let done = || self.finalizer.completed.load(Acquire) >= submitted;
        while !done() && self.run_job_if_threadless() {}
        !self.wait_while_progressing(COLLECT_PATIENCE, done) || done()
    }

    /// As `wait_for_jobs`, for a caller that may hold any lock: it runs no job, and soon gives up.
    pub(super) fn wait_for_finalizer(&self) {
        let submitted = self.finalizer.submitted.get();
        self.wait_while_progressing(ENTRY_PATIENCE, || {
            self.finalizer.completed.load(Acquire) >= submitted
        });
    }

    pub fn note_charge(&self, bytes: u64) {
        self.finalizer.charged.add(bytes);
    }

    /// Whether destructors are more than a heap behind.
    pub(super) fn has_backlog(&self) -> bool {
        let finalizer = &self.finalizer;
        let backlog = finalizer.backlog.get();
        backlog > 0 && {
            let before = finalizer.charged_before.get();
            let outside = finalizer.charged.get().wrapping_sub(before);
            backlog.saturating_add(outside) > self.targets.plan().goal.max(LEAST_BACKLOG)
        }
    }

    fn warn_if_neglected(&self) {
        let finalizer = &self.finalizer;
        let mut is_first = false;
        if finalizer.thread.get().is_some_and(Option::is_none)
            && self.cycles.ended.get() >= finalizer.cycles_before.get() + NEGLECTED_CYCLES
        {
            finalizer.neglect_reported.call_once(|| is_first = true);
        }
        if is_first {
            contain_panic(|| {
                log::warn!(
                    "dead objects are piling up: this heap has no thread to run their destructors, \
                     so call `Heap::step` or `Heap::collect` more often"
                );
            });
        }
    }

    /// Back-pressure. Says whether it waited.
    pub(super) fn wait_for_backlog(&self) -> bool {
        self.warn_if_neglected();
        let start = self.clock.now();
        self.wait_while_progressing(ENTRY_PATIENCE, || {
            !self.has_backlog() || self.clock.now() - start > LONGEST_BACK_PRESSURE
        })
    }

    fn wait_while_progressing(&self, patience: Duration, done: impl Fn() -> bool) -> bool {
        let finalizer = &self.finalizer;
        let mut seen = (finalizer.progress.get(), self.clock.now());
        if done()
            || finalizer
                .thread()
                .is_none_or(|thread| thread.id() == thread::current().id())
        {
            return false;
        }
        if patience == ENTRY_PATIENCE && finalizer.stuck_at.get() == seen.0 {
            finalizer.job_done.wait(STUCK_NAP);
            return true;
        }
        while !done() {
            finalizer.job_done.wait(Duration::from_millis(1));
            let (progress, now) = (finalizer.progress.get(), self.clock.now());
            if progress != seen.0 {
                seen = (progress, now);
            } else if now - seen.1 > patience {
                finalizer.stuck_at.set(progress);
                break;
            }
        }
        true
    }
}
