//! Users' code that the collector runs: destructors, cleanups and reports (rule 12).
//!
//! It runs in order on a thread that no cycle waits for, or, in a heap with no threads, in `step`, in
//! `collect`, and between scopes once it has piled up. Every wait for it ends if it stops making
//! progress, since it may be waiting for us.

use std::cell::Cell;
use std::sync::Weak;
use std::time::Duration;

use super::{Crew, Look, Pool, Report, Shift, wait};
use crate::alloc::{Condemned, Space};
use crate::pacing::constants::FOR_STUCK_DESTRUCTOR;
use crate::pacing::{GaveUp, Patience};
use crate::process::fork::Pass;
use crate::process::{contain_panic, this_thread};
use crate::roots::Cleanup;
use crate::sync::{Acquire, AtomicU64, Clock, Gauge, PlainMutex, Queue, Release, Signal};

/// What a queued cleanup counts for in the backlog, in bytes.
const CLEANUP_WEIGHT: u64 = 64;

std::thread_local! {
    static RUNS_JOBS: Cell<bool> = const { Cell::new(false) };
    /// The queue whose job this thread is in.
    static RUNNING_FOR: Cell<usize> = const { Cell::new(0) };
}

pub(crate) enum Job {
    Destroy(Condemned),
    Cleanup(Cleanup),
    Report(Report),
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

pub(crate) struct Jobs<H: 'static> {
    queue: Queue<Job>,
    /// Those that a `step` ran out of time for, which come first.
    unfinished: PlainMutex<Vec<Job>>,
    counts: Counts,
    job_done: Signal,
    crew: Crew<H>,
}

#[derive(Default)]
struct Counts {
    submitted: Gauge,
    completed: AtomicU64,
    /// Bytes that wait for their destructors.
    backlog: Gauge,
    /// Bytes charged since the backlog was last empty. Dead objects are not traced, so this stands
    /// in for their `Charge`s.
    charged: Gauge,
    /// About the bytes that jobs have freed. Its value is kept when a wait gives up on a destructor.
    progress: Gauge,
    stuck_at: Gauge,
    /// The thread in the crew's seat, and one more than the weight of the job that is running.
    thread: Gauge,
    running: Gauge,
}

impl<H: Send + Sync + 'static> Jobs<H> {
    pub fn new(heap: &Weak<H>, has_thread: bool, cores: usize, pool: &'static Pool<H>) -> Self {
        Self {
            queue: Queue::default(),
            unfinished: PlainMutex::default(),
            counts: Counts::default(),
            job_done: Signal::default(),
            crew: Crew::new(heap, has_thread.into(), cores, pool),
        }
    }

    pub fn submit(&self, job: Job) {
        self.queue(job);
        self.crew.rouse(0);
    }

    /// Leaves it to someone else to `resume` the thread.
    pub fn queue(&self, job: Job) {
        if self.counts.backlog.get() == 0 {
            self.counts.charged.set(0);
        }
        self.counts.backlog.add(job.weight());
        self.counts.submitted.add(1);
        self.queue.push(job);
    }

    pub fn note_charge(&self, bytes: u64) {
        self.counts.charged.add_bytes(bytes);
    }

    /// About how many bytes the waiting jobs will free.
    pub fn backlog(&self) -> u64 {
        Some(self.counts.backlog.get())
            .filter(|&bytes| bytes > 0)
            .map_or(0, |bytes| bytes + self.counts.charged.get())
    }

    pub fn freed(&self) -> u64 {
        self.counts.progress.get()
    }

    pub fn submitted(&self) -> u64 {
        self.counts.submitted.get()
    }

    /// Whether this many have run.
    pub fn have_run(&self, count: u64) -> bool {
        // Pairs with `run_next`, so that we see what they did.
        self.counts.completed.load(Acquire) >= count
    }

    pub fn has_thread(&self) -> bool {
        self.crew.is_served()
    }

    /// Whether jobs wait, with no thread to run them. One that enters the heap must not start another.
    pub fn needs_caller(&self) -> bool {
        !self.have_run(self.submitted()) && !self.has_thread() && RUNNING_FOR.get() != self.id()
    }

    fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// Runs a job, or its destructors while `go_on`, and says whether there was one.
    pub fn run_next(
        &self,
        space: &Space,
        mut go_on: impl FnMut() -> bool,
        deliver: impl FnOnce(&Report),
    ) -> bool {
        let (_job, errand) = (Pass::for_job(), Pass::for_errand());
        let unfinished = self.unfinished.lock().pop();
        let Some(job) = unfinished.or_else(|| self.queue.pop()) else {
            return false;
        };
        let weight = job.weight();
        self.counts.running.set(weight + 1);
        drop(errand);
        let progressed = |bytes| self.counts.progress.set(self.freed() + bytes);
        let (outer, mut span, mut is_done) = (RUNNING_FOR.replace(self.id()), None, true);
        match job {
            Job::Destroy(condemned) => {
                let each = condemned.bytes_each();
                is_done = span.insert(condemned).run(&space.usage, || {
                    progressed(each);
                    go_on()
                });
            }
            Job::Cleanup(cleanup) => _ = contain_panic(cleanup),
            Job::Report(report) => _ = contain_panic(|| deliver(&report)),
        }
        RUNNING_FOR.set(outer);
        let _errand = Pass::for_errand();
        progressed(CLEANUP_WEIGHT);
        self.counts.running.set(0);
        if is_done {
            span.into_iter().for_each(|span| space.acquit(span));
            self.complete(weight);
        } else {
            self.unfinished.lock().extend(span.map(Job::Destroy));
        }
        true
    }

    fn complete(&self, weight: u64) {
        self.counts.backlog.sub(weight);
        self.counts.completed.fetch_add(1, Release);
        self.job_done.notify();
    }

    /// Works a shift in the crew's seat.
    pub fn serve(&self, shift: &Shift<H>, mut run_next: impl FnMut() -> bool) {
        RUNS_JOBS.set(true);
        self.counts.thread.set(this_thread());
        while !shift.is_over() && (run_next() || shift.sleep(None)) {}
        self.counts.thread.set(0);
    }

    /// Waits for the thread until `done`, and says whether that came true.
    pub fn wait(&self, clock: &Clock, patience: Patience, done: impl Fn() -> bool) -> bool {
        if done() || !self.has_thread() || self.counts.thread.get() == this_thread() {
            return done();
        }
        self.resume();
        // `collect` counts on the destructors, so it always tries again.
        let is_stuck =
            self.counts.stuck_at.get() == self.counts.progress.get() + 1 && patience.is_bounded();
        let patience = if is_stuck {
            FOR_STUCK_DESTRUCTOR
        } else {
            patience
        };
        let nap = |time: Duration| {
            let _errand = Pass::for_errand();
            self.job_done.wait(time);
        };
        let look = || {
            if done() {
                Look::Done
            } else {
                Look::Blocked(patience, self.counts.progress.get())
            }
        };
        let waited = wait(clock, nap, look);
        if waited == Err(GaveUp::Lull) {
            self.counts.stuck_at.set(self.counts.progress.get() + 1);
        }
        waited.is_ok()
    }

    /// Waits for the thread to leave, unless this is such a thread: two could wait for each other.
    pub fn stop(&self) {
        self.crew.stop(!RUNS_JOBS.get());
    }

    /// A fork has left only the `survivor`.
    pub fn follow_fork(&self, survivor: u64) {
        if self.counts.thread.get() != survivor {
            self.counts.thread.set(0);
            self.crew.follow_fork();
            // The fork gave up waiting for this job, so the rest of it is lost.
            self.counts
                .running
                .take()
                .checked_sub(1)
                .inspect(|&weight| self.complete(weight));
        }
    }

    /// Starts the thread if jobs wait for it.
    pub fn resume(&self) {
        if !self.have_run(self.submitted()) {
            self.crew.rouse(0);
        }
    }
}
