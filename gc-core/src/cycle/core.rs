//! The parts of one heap, and the few things that take several of them.

use std::any::Any;
use std::sync::{Arc, Weak};

use super::{Kind, Status, Ticket};
use crate::alloc::{Space, Sweep};
use crate::config::Settings;
use crate::marking::{Grey, Marking, revive_some};
use crate::memory::Pages;
use crate::pacing::{Pacer, Plan};
use crate::process::contain_panic;
use crate::process::fork::Pass;
use crate::protocol::{Phase, Round, Rounds, State};
use crate::roots::{RootTable, WeakTable};
use crate::services::{
    Crew, Job, Jobs, Ledger, Observer, Pool, Report, Reports, Scavenger, Targets,
};
use crate::stats::Stats;
use crate::sync::{Clock, Relaxed};
use crate::system::HAS_THREADS;
use crate::threads::Registry;
use crate::trace::Tracer;

/// It has no state of its own: each part guards its own, and no one can replace a part.
pub(crate) struct Core {
    pub rounds: Rounds,
    pub settings: Settings,
    pub space: Space,
    pub roots: RootTable,
    pub weaks: WeakTable,
    pub threads: Registry,
    pub grey: Grey,
    pub targets: Targets,
    pub cycle: Status,
    pub ledger: Ledger,
    pub jobs: Jobs<Self>,
    pub reports: Reports,
    pub workers: Crew<Self>,
    pub scavenger: Scavenger,
}

impl Core {
    /// The `pools` have the workers, and the threads for jobs.
    pub fn new(
        settings: Settings,
        observer: Option<Observer>,
        owner: Weak<dyn Any + Send + Sync>,
        pools: [&'static Pool<Self>; 2],
    ) -> Arc<Self> {
        static HEAPS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
        // Relaxed, since only its being new matters.
        let id = HEAPS.fetch_add(1, Relaxed) + 1;
        let workers = if cfg!(loom) || !HAS_THREADS {
            0
        } else {
            settings.workers.unwrap_or(settings.cores)
        };
        let heap = Arc::new_cyclic(|this| Self {
            rounds: Rounds::new(),
            space: Space::new(Pages::new(settings.hard_limit, settings.huge_pages)),
            roots: RootTable::new(id, owner),
            weaks: WeakTable::default(),
            threads: Registry::new(),
            grey: Grey::default(),
            targets: Targets::default(),
            cycle: Status::default(),
            ledger: Ledger::new(settings.record_activity && observer.is_some()),
            jobs: Jobs::new(this, workers > 0, settings.cores, pools[1]),
            reports: Reports::new(id, observer, settings.gctrace, workers > 0),
            workers: Crew::new(this, workers, settings.cores, pools[0]),
            scavenger: Scavenger::default(),
            settings,
        });
        heap.tune(|pacer| *pacer = Pacer::new(&heap.settings));
        heap
    }

    /// Never reused, unlike an address.
    #[inline(always)]
    pub fn id(&self) -> u64 {
        self.roots.heap_id()
    }

    #[inline]
    pub fn clock(&self) -> &Clock {
        self.ledger.clock()
    }

    /// Changes the pacer, and acts on its new plan.
    pub fn tune<R>(&self, change: impl FnOnce(&mut Pacer) -> R) -> R {
        let _errand = self.errand();
        let result = self.targets.change(change);
        let ceiling = self.targets.read(Pacer::lower_limit);
        self.space.with_pages(|pages| pages.set_ceiling(ceiling));
        let plan = self.targets.plan();
        self.space
            .set_budget(if plan.is_minor { plan.goal } else { 0 });
        self.call_worker();
        result
    }

    /// Has the first worker look at the heap. Waking it would cost more than its help with a brief
    /// cycle is worth, so it polls while those come, in case the mutators leave one unfinished.
    pub(super) fn call_worker(&self) {
        if !(self.targets.plan().is_brief() && self.workers.is_polling()) {
            self.workers.wake();
        }
    }

    /// For a thread that will take no step itself.
    pub fn wake_worker_if_due(&self) {
        if self.wants_cycle() {
            self.workers.wake();
        }
    }

    /// Asks for a cycle that starts after this call.
    pub fn request_cycle(&self, kind: Kind, is_forced: bool) -> Ticket {
        let _errand = self.errand();
        let ticket = self.cycle.request(kind, is_forced);
        self.workers.wake();
        ticket
    }

    pub(super) fn is_due(&self) -> bool {
        let usage = &self.space.usage;
        self.targets.plan().is_due(usage.heap(), usage.set_aside())
    }

    pub fn wants_cycle(&self) -> bool {
        self.is_due() || self.cycle.is_requested(Kind::Whole) || self.cycle.is_requested(Kind::Any)
    }

    /// Whether a minor cycle might follow the one that is ending.
    pub(super) fn may_remember(&self) -> bool {
        self.settings.has_minor_cycles()
            && (self.targets.plan() != Plan::NEVER || self.cycle.takes_minor_requests())
    }

    /// Whether a cycle or its sweep is unfinished or due.
    pub fn is_collecting(&self) -> bool {
        self.rounds.glance().phase() != Phase::Off || self.cycle.is_sweeping() || self.wants_cycle()
    }

    /// Warnings for the scopes that have been in the way for too long, going by their rounds.
    pub(super) fn find_hold_ups(&self, is_in_the_way: impl Fn(Round) -> bool) -> Vec<String> {
        let (now, patience) = (self.clock().now(), self.settings.periods.stall_warning);
        (self.ledger.hold_ups()).look(&self.threads, is_in_the_way, now, patience)
    }

    /// # Safety
    ///
    /// Rule 4: while the result is in use, the thread is the driver and this is the heap's state, or
    /// it is in a scope and this is its view.
    pub unsafe fn marking(&self, state: State) -> Option<Marking<'_>> {
        // SAFETY: the caller's promise.
        let marking =
            || unsafe { Marking::new(&self.grey, &self.rounds, &self.roots, state.epoch()) };
        (state.phase() >= Phase::Mark).then(marking)
    }

    /// Does a bounded piece of the sweep, and says whether there was one.
    ///
    /// # Safety
    ///
    /// `sweep` came from a state as for `marking`, so the next cycle cannot get far meanwhile.
    pub unsafe fn sweep_some(&self, sweep: Sweep) -> bool {
        let cleanup = |cleanup| self.jobs.submit(Job::Cleanup(cleanup));
        let destroy = |condemned| self.jobs.submit(Job::Destroy(condemned));
        let revive = |tracer: &mut Tracer| {
            self.rounds.forget();
            // SAFETY: the weak table asks only then, and no minor cycle can now follow.
            let bytes = unsafe { revive_some(&self.grey, sweep.of.epoch, tracer) };
            bytes.map(|bytes| self.space.usage.revive(bytes)).is_some()
        };
        // SAFETY: rule 7. The cycle has ended, and spans are swept once no weak pointer is pending.
        unsafe {
            (self.weaks.clear_some(sweep, cleanup, revive))
                .is_none_or(|verdict| self.space.sweep_some(verdict, destroy))
        }
    }

    /// Runs a job, and says whether there was one. The thread has no scope open (rule 12).
    pub fn run_job(&self, go_on: impl FnMut() -> bool) -> bool {
        self.follow_fork();
        (self.jobs).run_next(&self.space, go_on, |report| self.deliver(report))
    }

    fn deliver(&self, report: &Report) {
        self.reports.deliver(report, self.clock(), || self.stats());
    }

    /// Queues an interim report if one is due. With no threads, `export_kept` makes them.
    pub fn report_interim(&self, is_collecting: bool) {
        if self.workers.size() > 0
            && let Some(report) = self.reports.interim(self.clock(), is_collecting)
        {
            self.jobs.submit(Job::Report(report));
        }
    }

    /// Queues a report of the figures as they stand, since no more cycles may end.
    pub fn report_final(&self) {
        if self.reports.wants_figures() {
            let _errand = self.errand();
            self.jobs.submit(Job::Report(Report::Final));
        }
    }

    /// Hands the features the reports that had no thread to go to, on the same terms.
    pub fn export_kept(&self) {
        self.follow_fork();
        // An interim report must not overtake the lines of cycles that have ended.
        let is_ours = self.reports.wants_figures()
            && self.workers.size() == 0
            && self.jobs.have_run(self.jobs.submitted());
        let interim = is_ours.then(|| self.reports.interim(self.clock(), self.is_collecting()));
        for report in self.reports.take_kept().iter().chain(&interim.flatten()) {
            contain_panic(|| self.deliver(report));
        }
    }

    pub fn stats(&self) -> Stats {
        let _errand = self.errand();
        let mut stats = self.ledger.totals();
        self.space.usage.fill_in(&mut stats);
        let in_bytes = |pages: &mut Pages| (pages.resident() as u64, pages.mapped() as u64);
        (stats.resident_bytes, stats.mapped_bytes) = self.space.with_pages(in_bytes);
        (stats.gogc, stats.memory_limit) = self
            .targets
            .read(|pacer| (pacer.gogc(), pacer.memory_limit()));
        stats.goal_bytes = self.targets.plan().goal;
        if let Some(since) = self.ledger.hold_ups().oldest(&self.threads) {
            stats.oldest_scope = self.clock().since(since);
        }
        stats
    }

    /// Lets a thread use the heap's locks with no scope open.
    #[track_caller]
    pub fn errand(&self) -> Pass {
        let pass = Pass::for_errand();
        self.follow_fork();
        pass
    }

    /// Mends the heap if the process has forked, or panics if it cannot be.
    #[inline]
    #[track_caller]
    pub fn follow_fork(&self) {
        assert!(
            self.is_whole(),
            "this heap cannot be used in this process, which was forked while another thread was in \
             one of its scopes: fork while no other thread is inside `enter`, or make a new heap"
        );
    }

    #[inline]
    pub fn is_whole(&self) -> bool {
        self.threads.is_current() || self.mend()
    }

    #[cold]
    fn mend(&self) -> bool {
        static MENDING: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let (_errand, _alone) = (Pass::for_errand(), MENDING.lock());
        let forget_threads = |survivor| {
            self.workers.follow_fork();
            self.jobs.follow_fork(survivor);
        };
        let is_whole = self.threads.is_current() || self.threads.follow_fork(forget_threads);
        if is_whole {
            self.jobs.resume();
        }
        is_whole
    }
}

/// Whoever lets go of the heap last drops every object.
impl Drop for Core {
    fn drop(&mut self) {
        // SAFETY: a scope borrows a handle, and none is left.
        unsafe { self.threads.clear(&self.space) };
        self.report_final();
        while self.run_job(|| true) {}
        self.export_kept();
        let cleanups = self.weaks.take_cleanups();
        // SAFETY: as above. The cursors and the jobs have given back their spans.
        unsafe { self.space.destroy_all() };
        cleanups
            .into_iter()
            .for_each(|cleanup| _ = contain_panic(cleanup));
    }
}
