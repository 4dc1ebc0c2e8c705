//! Users' code that the collector runs: destructors, cleanups and observers (rule 12).
//!
//! It all runs on one thread that no cycle waits for, or, in a heap with no threads, in `step` and
//! `collect`. Every wait for it ends if it stops making progress, since it may be waiting for us.

use std::cell::Cell;
use std::collections::VecDeque;
use std::io::Write;
use std::sync::{Arc, Once};
use std::thread::{self, Builder, JoinHandle};
use std::time::Duration;

use super::Shared;
use crate::alloc::{Condemned, contain_panic};
use crate::process::{fork::Pass, main_stack_size, spawn, this_thread, warn};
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
/// With no thread to publish them, this many of the latest records wait for `tracing` and `metrics`.
const UNPUBLISHED: usize = 64;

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
    handle: PlainMutex<Option<JoinHandle<()>>>,
    /// That thread, once it runs.
    thread: Gauge,
    /// One more than the weight of the job that it is running, or 0.
    running: Gauge,
    unpublished: PlainMutex<VecDeque<CycleRecord>>,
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
            thread: Gauge::default(),
            running: Gauge::default(),
            unpublished: PlainMutex::default(),
            handle: PlainMutex::default(),
        }
    }

    pub fn has_jobs(&self) -> bool {
        self.completed.load(Acquire) < self.submitted.get()
    }

    fn has_thread(&self) -> bool {
        let _errand = Pass::for_errand();
        self.handle.lock().is_some()
    }

    /// After a fork: forgets the thread unless it is the `survivor`, and says how many it forgot.
    pub fn forget(&self, survivor: u64) -> usize {
        if self.thread.get() == survivor {
            return 0;
        }
        // The fork gave up waiting for this job, so the rest of it is lost.
        if let Some(weight) = self.running.take().checked_sub(1) {
            self.backlog.sub(weight);
            self.completed.fetch_add(1, Release);
        }
        self.handle
            .lock()
            .take()
            .map(std::mem::forget)
            .iter()
            .count()
    }

    /// Waits for the thread to exit, unless this is such a thread: two could wait for each other.
    pub fn stop(&self) {
        let errand = Pass::for_errand();
        let handle = self.handle.lock().take();
        drop(errand);
        if let Some(handle) = handle {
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
        self.rouse_finalizer();
    }

    pub(super) fn rouse_finalizer(&self) {
        if !self.workers.exist() || self.workers.is_stopping() || !self.finalizer.has_jobs() {
            return;
        }
        let mut handle = self.finalizer.handle.lock();
        if handle.is_none() {
            // With room to spare, so that it can drop whatever the main thread can.
            let stack = main_stack_size() / 8 * 9;
            let builder = Builder::new().name("gc-finalizer".into()).stack_size(stack);
            let start = |heap: Arc<Self>| spawn(builder, move || heap.run_finalizer());
            *handle = self.this.upgrade().and_then(start);
        }
        handle.iter().for_each(|handle| handle.thread().unpark());
    }

    pub(super) fn submit_report(&self, record: CycleRecord) {
        let has_features = cfg!(any(feature = "tracing", feature = "metrics"));
        if self.observer.is_some() || self.settings.gctrace || has_features && self.workers.exist()
        {
            self.submit(Job::Report(Box::new(record)));
        } else if has_features {
            // The program may not know of the features, and so never take a step for them.
            let mut records = self.finalizer.unpublished.lock();
            if records.len() == UNPUBLISHED {
                records.pop_front();
            }
            records.push_back(record);
        }
    }

    pub(super) fn publish_if_threadless(&self) {
        if cfg!(any(feature = "tracing", feature = "metrics")) {
            let errand = self.errand();
            let records = std::mem::take(&mut *self.finalizer.unpublished.lock());
            drop(errand);
            records
                .iter()
                .for_each(|record| _ = contain_panic(|| self.report(record)));
        }
    }

    fn run_finalizer(&self) {
        IS_FINALIZER.set(true);
        self.finalizer.thread.set(this_thread());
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
        let (_job, errand) = (Pass::for_job(), self.errand());
        let Some(job) = finalizer.jobs.pop() else {
            return false;
        };
        let weight = job.weight();
        finalizer.running.set(weight + 1);
        drop(errand);
        let mut emptied = None;
        let progressed = || finalizer.progress.set(finalizer.progress.get() + 1);
        match job {
            Job::Destroy(mut condemned) => {
                condemned.run(progressed);
                emptied = Some(condemned);
            }
            Job::Cleanup(cleanup) => _ = contain_panic(cleanup),
            Job::Report(record) => _ = contain_panic(|| self.report(&record)),
        }
        let _errand = self.errand();
        emptied
            .into_iter()
            .for_each(|condemned| self.space.acquit(condemned));
        progressed();
        finalizer.running.set(0);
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
        self.finalizer.submitted.get() > 0 && !self.finalizer.has_thread() && self.run_job()
    }

    /// Returns once the jobs submitted so far have run, or with `false` if one of them seems stuck.
    pub fn wait_for_jobs(&self) -> bool {
        self.follow_fork();
        self.publish_if_threadless();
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
        if !finalizer.has_thread()
            && self.cycles.ended.get() >= finalizer.cycles_before.get() + NEGLECTED_CYCLES
        {
            finalizer.neglect_reported.call_once(|| is_first = true);
        }
        if is_first {
            let message = "dead objects are piling up: this heap has no thread to run their \
                           destructors, so call `Heap::step` or `Heap::collect` more often";
            warn(vec![message.into()]);
        }
    }

    /// Back-pressure. Says whether it waited.
    pub(super) fn wait_for_backlog(&self) -> bool {
        self.warn_if_neglected();
        let start = self.clock.now();
        self.wait_while_progressing(ENTRY_PATIENCE, || {
            !self.has_backlog() || self.clock.since(start) > LONGEST_BACK_PRESSURE
        })
    }

    fn wait_while_progressing(&self, patience: Duration, done: impl Fn() -> bool) -> bool {
        let finalizer = &self.finalizer;
        let mut seen = (finalizer.progress.get(), self.clock.now());
        if done() || !finalizer.has_thread() || finalizer.thread.get() == this_thread() {
            return false;
        }
        if patience == ENTRY_PATIENCE && finalizer.stuck_at.get() == seen.0 {
            finalizer.job_done.wait(STUCK_NAP);
            return true;
        }
        while !done() {
            let _errand = self.errand();
            finalizer.job_done.wait(Duration::from_millis(1));
            let (progress, now) = (finalizer.progress.get(), self.clock.now());
            if progress != seen.0 {
                seen = (progress, now);
            } else if now.saturating_sub(seen.1) > patience {
                finalizer.stuck_at.set(progress);
                break;
            }
        }
        true
    }
}
