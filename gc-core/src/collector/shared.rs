//! Everything that one heap's threads share.

use std::any::Any;
use std::num::NonZero;
use std::sync::{Arc, Weak};

use super::admission::Admission;
use super::cycle::Driver;
use super::finalizer::Finalizer;
use super::ledger::Ledger;
use super::scavenge::Scavenger;
use super::workers::Workers;
use super::{Local, Owner};
use crate::alloc::Space;
use crate::config::Settings;
use crate::memory::Pages;
use crate::pacer::{Pacer, Plan};
use crate::process::fork;
use crate::protocol::{Grey, Rounds, Stamps};
use crate::roots::{RootTable, WeakTable};
use crate::stats::CycleRecord;
use crate::sync::{AtomicU64, Clock, Gauge, Mutex, PlainMutex, Relaxed, Signal};
use crate::verify::SecondMark;

pub(crate) type Observer = Box<dyn Fn(&CycleRecord) + Send + Sync>;

pub(crate) struct Shared {
    pub rounds: Rounds,
    /// Never reused, unlike an address.
    pub id: u64,
    pub settings: Settings,
    pub space: Space,
    pub roots: RootTable,
    pub weaks: WeakTable,
    pub owner: Weak<Owner>,
    pub(super) this: Weak<Self>,
    pub(super) cores: usize,
    pub(super) clock: Clock,
    pub(super) locals: Mutex<Vec<Arc<Local>>>,
    pub(super) grey: Grey,
    pub(super) stamps: Stamps,
    pub(super) driver: Mutex<Driver>,
    pub(super) pacer: PlainMutex<Pacer>,
    pub(super) targets: Targets,
    pub(super) cycles: Cycles,
    pub(super) admission: Admission,
    /// Notified when the round changes or the gate opens.
    pub(super) progress: Signal,
    pub(super) workers: Workers,
    pub(super) finalizer: Finalizer,
    pub(super) scavenger: Scavenger,
    pub(super) ledger: PlainMutex<Ledger>,
    pub(super) observer: Option<Observer>,
    pub(super) second_mark: SecondMark,
    pub(super) lineage: super::forked::Lineage,
}

/// The pacer's plan, where a refill can read it with no lock.
#[derive(Default)]
pub(super) struct Targets {
    trigger: Gauge,
    deadline: Gauge,
    goal: Gauge,
    spare: Gauge,
    expected_work: Gauge,
    footprint: Gauge,
    /// The heap's size when the running cycle began, and when the last one ended.
    pub heap_at_start: Gauge,
    pub heap_at_end: Gauge,
}

impl Targets {
    #[inline]
    pub fn plan(&self) -> Plan {
        Plan {
            trigger: self.trigger.get(),
            deadline: self.deadline.get(),
            goal: self.goal.get(),
            spare: self.spare.get(),
            expected_work: self.expected_work.get(),
        }
    }

    /// Memory in spans for each byte of heap, as the last cycle ended.
    pub fn footprint(&self) -> f64 {
        f64::from_bits(self.footprint.get())
    }

    fn set(&self, pacer: &Pacer) {
        let plan = pacer.plan();
        self.footprint.set(pacer.footprint().to_bits());
        self.trigger.set(plan.trigger);
        self.deadline.set(plan.deadline);
        self.goal.set(plan.goal);
        self.spare.set(plan.spare);
        self.expected_work.set(plan.expected_work);
    }
}

/// Cycles are numbered from 1. Each field is the latest to have got that far.
pub(super) struct Cycles {
    pub requested: Gauge,
    /// Requested by a user, rather than by the idle timer.
    pub forced: Gauge,
    pub started: AtomicU64,
    pub ended: Gauge,
    pub swept: AtomicU64,
    /// Nonzero from a cycle's end until its sweep is over.
    pub sweeping: Gauge,
    /// In nanoseconds on the heap's clock: the start of this round, and the last time that a held
    /// thread reopened the gate.
    pub round_began: Gauge,
    pub gate_forced: Gauge,
    /// Nonzero if a weak upgrade has spoiled this round.
    pub weak_spoiled: Gauge,
    /// Nonzero once the driver has unwound.
    pub wrecked: Gauge,
}

impl Shared {
    pub(super) fn new(
        settings: Settings,
        observer: Option<Observer>,
        owner: Weak<Owner>,
    ) -> Arc<Self> {
        static HEAPS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
        // Relaxed, since only its being new matters.
        let id = HEAPS.fetch_add(1, Relaxed) + 1;
        fork::watch(super::attach::forget_last_used);
        let cores = available_cores();
        let mut pages = Pages::default();
        pages.hard_limit = settings.hard_limit;
        pages.huge = settings.huge_pages;
        let heap = Arc::new_cyclic(|this| Self {
            rounds: Rounds::new(),
            id,
            space: Space::new(pages),
            roots: RootTable::new(id, owner.clone() as Weak<dyn Any + Send + Sync>),
            weaks: WeakTable::new(),
            owner,
            this: this.clone(),
            cores,
            clock: Clock::start(),
            locals: Mutex::default(),
            grey: Grey::default(),
            stamps: Stamps::default(),
            driver: Mutex::new(Driver::new()),
            pacer: PlainMutex::new(Pacer::new(&settings)),
            targets: Targets::default(),
            cycles: Cycles {
                requested: Gauge::default(),
                forced: Gauge::default(),
                started: AtomicU64::new(0),
                ended: Gauge::default(),
                swept: AtomicU64::new(0),
                sweeping: Gauge::default(),
                round_began: Gauge::default(),
                gate_forced: Gauge::default(),
                weak_spoiled: Gauge::default(),
                wrecked: Gauge::default(),
            },
            admission: Admission::default(),
            progress: Signal::default(),
            workers: Workers::new(&settings, cores),
            finalizer: Finalizer::new(),
            scavenger: Scavenger::default(),
            ledger: PlainMutex::default(),
            second_mark: SecondMark::new(),
            lineage: super::forked::Lineage::new(),
            observer,
            settings,
        });
        heap.tune(|_| ());
        heap
    }

    /// Changes the pacer, and acts on its new plan.
    pub fn tune<R>(&self, change: impl FnOnce(&mut Pacer) -> R) -> R {
        let _errand = self.errand();
        let mut pacer = self.pacer.lock();
        let result = change(&mut pacer);
        self.targets.set(&pacer);
        let ceiling = pacer
            .memory_limit
            .into_iter()
            .chain(self.settings.hard_limit)
            .min();
        drop(pacer);
        self.space.with_pages(|pages| pages.ceiling = ceiling);
        self.workers.wake();
        result
    }

    pub(super) fn nanos(&self) -> u64 {
        self.clock.now().as_nanos() as u64
    }
}

/// The cores that this process may use, affinity and quotas included.
fn available_cores() -> usize {
    if cfg!(loom) {
        1
    } else {
        std::thread::available_parallelism().map_or(1, NonZero::get)
    }
}
