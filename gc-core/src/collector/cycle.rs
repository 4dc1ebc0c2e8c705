//! The driver: moves the cycle on by one bounded step, and never waits.

use std::time::Duration;

use super::closing::Closing;
use super::stall::StallWatch;
use super::terminate::LONGEST_FULL_STOP_WAIT;
use super::{Local, Shared};
use crate::config::Collector;
use crate::pacer::Outcome;
use crate::process::warn;
use crate::protocol::{Phase, State, Work};
use crate::stats::{ActivityKind, CycleRecord};
use crate::sync::{AcqRel, Acquire, sized};

/// The most tracing that one step does, in pointers.
const STEP_WORK: usize = sized(1024, 16);

/// Whether the driving thread has a scope open. If so, the world cannot stop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Caller {
    Inside,
    Outside,
}

pub(super) struct Driver {
    pub closing: Closing,
    /// The running cycle's, as far as it is known.
    pub record: CycleRecord,
    pub stall: StallWatch,
    /// Whether every cursor from before the last cycle's end has been given back.
    pub reclaimed: bool,
    /// When the Mark and Close phases began.
    marking_began: Duration,
    closing_began: Duration,
    /// The heap's size when marking first ran dry.
    heap_at_close: Option<u64>,
    /// The baseline mode's back-off.
    pub next_full_stop: Duration,
    pub full_stop_wait: Duration,
}

impl Driver {
    pub fn new() -> Self {
        Self {
            closing: Closing::new(),
            record: CycleRecord::default(),
            stall: StallWatch::default(),
            reclaimed: true,
            marking_began: Duration::ZERO,
            closing_began: Duration::ZERO,
            heap_at_close: None,
            next_full_stop: Duration::ZERO,
            full_stop_wait: Duration::ZERO,
        }
    }
}

/// Rule 10: stops the driver for good if a step unwinds, since it may have been half done.
struct Wreck<'a>(&'a Shared);

impl Drop for Wreck<'_> {
    fn drop(&mut self) {
        // The driver's lock orders it.
        self.0.cycles.wrecked.set(1);
        self.0.rounds.open_gate();
        warn(vec![WRECKED.into()]);
    }
}

pub(super) const WRECKED: &str =
    "the collector panicked part way through a step, so this heap collects no more";

impl Shared {
    /// Takes the next step that is due, unless another thread is driving. Says whether it did.
    pub(super) fn drive(&self, caller: Caller, local: &Local) -> bool {
        let Some(mut driver) = self.driver.try_lock() else {
            return false;
        };
        if self.cycles.wrecked.get() != 0 {
            return false;
        }
        let wreck = Wreck(self);
        let state = self.rounds.load();
        let progressed = match state.phase() {
            Phase::Off => self.drive_off(&mut driver, state, caller, local),
            Phase::Prepare => {
                let settled = self.is_settled(state);
                if settled {
                    self.begin_marking(&mut driver);
                }
                settled
            }
            Phase::Close if driver.closing.pending => {
                self.is_settled(state)
                    && local.timed(ActivityKind::Gate, || {
                        self.judge_round(&mut driver, state, caller)
                    })
            }
            Phase::Mark | Phase::Close => self.close_if_dry(&mut driver, state),
        };
        let warnings = if progressed {
            Vec::new()
        } else {
            self.find_stalls(&mut driver.stall, state)
        };
        std::mem::forget(wreck);
        drop(driver);
        warn(warnings);
        progressed
    }

    /// Whether every open scope is in the current round.
    fn is_settled(&self, state: State) -> bool {
        self.rounds.begin_census();
        self.locals.lock().iter().all(|local| {
            local
                .presence
                .round()
                .is_none_or(|round| round == state.round())
        })
    }

    pub(super) fn wants_cycle(&self) -> bool {
        let (usage, plan) = (&self.space.usage, self.targets.plan());
        (usage.heap.balance()).saturating_sub(usage.set_aside.get().min(plan.spare)) >= plan.trigger
            || self.cycles.requested.get() > self.cycles.ended.get()
    }

    fn drive_off(&self, driver: &mut Driver, state: State, caller: Caller, local: &Local) -> bool {
        if self.cycles.sweeping.get() != 0 {
            return self.finish_sweep(driver, state);
        }
        if !self.wants_cycle() {
            return false;
        }
        // If the world will not stop, an open scope must be waiting for a thread at the gate.
        let collector = if driver.full_stop_wait > LONGEST_FULL_STOP_WAIT {
            Collector::Concurrent
        } else {
            self.settings.collector
        };
        match (collector, caller) {
            (Collector::Concurrent, _) => {
                let settled = self.is_settled(state);
                if settled {
                    self.begin_cycle(driver);
                }
                settled
            }
            (Collector::StopTheWorld, Caller::Outside) => {
                local.timed(ActivityKind::Gate, || self.collect_stopped(driver))
            }
            (Collector::StopTheWorld, Caller::Inside) => {
                local.must_yield.set(true);
                local.flag_exit();
                false
            }
        }
    }

    pub(super) fn advance(&self, phase: Phase) {
        self.rounds.advance(phase);
        self.round_changed();
    }

    fn round_changed(&self) {
        self.cycles.round_began.set(self.nanos());
        self.progress.notify();
    }

    pub(super) fn begin_cycle(&self, driver: &mut Driver) {
        // Pairs with `request_cycle`: a request that counts on this cycle happened before its scan.
        let number = self.cycles.started.fetch_add(1, AcqRel) + 1;
        self.grey.reset();
        self.stamps.take();
        self.space.usage.black.set(0);
        let heap_start = self.space.usage.heap.balance();
        self.targets.heap_at_start.set(heap_start);
        driver.closing = driver.closing.for_next_cycle();
        driver.heap_at_close = None;
        driver.full_stop_wait = Duration::ZERO;
        let pauses = std::mem::take(&mut driver.record.pauses);
        driver.record = CycleRecord {
            number,
            start: self.clock.now(),
            heap_start,
            pauses,
            cores: self.cores,
            ..CycleRecord::default()
        };
        self.advance(Phase::Prepare);
        self.workers.wake();
    }

    /// Rule 2. A chunk made after this count holds only roots that the barrier saw.
    pub(super) fn begin_marking(&self, driver: &mut Driver) {
        self.grey
            .queue
            .push(Work::Roots(0..self.roots.chunk_count()));
        driver.marking_began = self.clock.now();
        driver.closing_began = driver.marking_began;
        self.advance(Phase::Mark);
        self.workers.wake();
    }

    fn close_if_dry(&self, driver: &mut Driver, state: State) -> bool {
        // The count may be stale, which loom cannot see, so the models must hold without it.
        let no_markers = cfg!(loom) || self.grey.tally.markers.get() == 0;
        let looks_dry = no_markers && self.grey.queue.is_empty();
        let began =
            looks_dry && self.is_settled(state) && self.begin_close_round(&mut driver.closing);
        if began && driver.heap_at_close.is_none() {
            driver.heap_at_close = Some(self.space.usage.heap.balance());
            driver.closing_began = self.clock.now();
        }
        began
    }

    /// Every older scope has ended.
    fn judge_round(&self, driver: &mut Driver, state: State, caller: Caller) -> bool {
        let closing = &mut driver.closing;
        if !self.trace_leftovers(closing, state, state.round(), STEP_WORK) {
            return true;
        }
        self.hand_over(&mut closing.marker);
        closing.pending = false;
        // A pause cannot help a spoiled round unless the world can stop.
        if caller == Caller::Outside || !self.rounds.load().has(State::SPOILED) {
            self.terminate(driver, state, caller);
        }
        true
    }

    /// The books of a cycle that has just ended. `before` is its last state, and `heap_end` the
    /// heap's balance shortly before the end.
    pub(super) fn end_cycle(&self, driver: &mut Driver, before: State, heap_end: u64) {
        let (usage, tally) = (&self.space.usage, &self.grey.tally);
        let now = self.clock.now();
        let black = usage.black.balance();
        let size = crate::sync::Gauge::as_balance(heap_end);
        let live = if before.has(State::INCOMPLETE) {
            size.saturating_sub(black)
        } else {
            tally.bytes.get()
        };
        usage.heap.add((live + black).wrapping_sub(heap_end));
        driver.reclaimed = false;
        self.cycles.sweeping.set(1);
        self.cycles.ended.set(self.cycles.started.load(Acquire));

        let mut record = std::mem::take(&mut driver.record);
        let heap_at_close = driver.heap_at_close.unwrap_or(size);
        let (in_spans, resident) = self
            .space
            .with_pages(|pages| (pages.used, pages.resident()));
        record.mark = now
            .saturating_sub(record.start)
            .saturating_sub(record.paused());
        record.heap_end = size;
        record.live = live;
        record.goal = self.targets.plan().goal;
        record.resident = resident as u64;
        record.root_bytes = self.roots.bytes();
        record.rounds = driver.closing.rounds;
        record.forced = self.cycles.forced.get() >= record.number;
        let phases = [
            record.start,
            driver.marking_began,
            driver.closing_began,
            now,
        ];
        let load = self.close_books(&mut record, phases);
        let demand = self.take_scope_demand();
        // A program that asks for a cycle, or has gone idle, may be done with its large scopes.
        let was_requested = self.cycles.requested.get() >= record.number;
        let outcome = Outcome {
            live,
            black,
            roots: record.root_bytes,
            scopes: if was_requested { 0 } else { demand },
            work: tally.work.get(),
            background_work: tally.background_work.get(),
            growth_marking: heap_at_close.saturating_sub(record.heap_start),
            growth_closing: size.saturating_sub(heap_at_close),
            growth_total: size.saturating_sub(self.targets.heap_at_end.get()),
            load,
            footprint: (in_spans as f64 / size.max(1) as f64).clamp(1.0, 2.0),
        };
        self.targets.heap_at_end.set(live + black);
        self.tune(|pacer| pacer.learn(outcome));
        record.next_goal = self.targets.plan().goal;
        self.second_mark.run(self, before);
        self.round_changed();
        self.submit_report(record);
    }
}
