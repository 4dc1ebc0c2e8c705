//! The driver: takes the cycle one bounded step on, and never waits for long.

use super::books::Books;
use super::closing::{Closing, Leftovers};
use super::pause::{FullStop, pause};
use super::{Core, Kind, WRECKED};
use crate::alloc::{Colour, Reading};
use crate::config::Collector;
use crate::marking::Marking;
use crate::pacing::constants::DRIVER_WORK;
use crate::process::warn;
use crate::protocol::{Phase, Round, State};
use crate::services::{Actor, Job};
use crate::stats::ActivityKind;

/// The steps that `cycle/mod.rs` lists.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum Stage {
    #[default]
    Idle,
    Prepare,
    Mark,
    Judge,
    Reclaim,
    Sweep,
}

/// Whether the driving thread has a scope open. If so, the world cannot stop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Caller {
    Inside,
    Outside,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Taken,
    /// None is due, something else must happen first, or another thread is driving.
    None,
    /// One is due that the caller can take only once it has left its scope.
    FromOutside,
}

#[derive(Default)]
pub(super) struct Driver {
    stage: Stage,
    closing: Closing,
    books: Books,
    full_stop: FullStop,
    /// The round that the running or latest cycle began from.
    idle_round: Round,
}

/// Rule 10: stops the driver for good if a step unwinds, since it may have been half done.
struct Wreck<'a>(&'a Core);

impl Drop for Wreck<'_> {
    fn drop(&mut self) {
        self.0.cycle.wreck();
        self.0.rounds.open_gate();
        warn(vec![WRECKED.into()]);
    }
}

impl Core {
    /// Takes the next step that is due, unless another thread is driving.
    pub fn drive(&self, actor: Actor, caller: Caller) -> Step {
        let Some(mut driver) =
            (self.cycle.driver().try_take()).filter(|_| !self.cycle.is_wrecked())
        else {
            return Step::None;
        };
        let wreck = Wreck(self);
        let state = self.rounds.load();
        let step = driver.step(self, state, actor, caller);
        let warnings = (step != Step::Taken).then(|| driver.find_hold_ups(self, state));
        std::mem::forget(wreck);
        drop(driver);
        warn(warnings.unwrap_or_default());
        step
    }
}

impl Driver {
    fn step(&mut self, heap: &Core, state: State, actor: Actor, caller: Caller) -> Step {
        let is_settled = || (heap.threads).roll_call(&heap.rounds, |round| round == state.round());
        let at_gate =
            |work: &mut dyn FnMut() -> bool| heap.ledger.timed(actor, ActivityKind::Gate, work);
        let is_taken = match self.stage {
            Stage::Idle if !heap.wants_cycle() => false,
            Stage::Idle if !state.has(State::MINOR) && forgo_minor_cycles(heap) => true,
            Stage::Idle if self.stops_the_world(heap) => match caller {
                Caller::Inside => return Step::FromOutside,
                Caller::Outside => at_gate(&mut || self.collect_stopped(heap)),
            },
            Stage::Idle => is_settled() && self.begin_cycle(heap, state),
            Stage::Prepare => is_settled() && self.begin_marking(heap),
            Stage::Mark => is_dry(heap) && is_settled() && self.begin_close_round(heap),
            Stage::Judge => is_settled() && at_gate(&mut || self.judge(heap, state, caller)),
            Stage::Reclaim => self.reclaim(heap, state),
            Stage::Sweep => self.end_sweep(heap, state),
        };
        if is_taken { Step::Taken } else { Step::None }
    }

    fn stops_the_world(&self, heap: &Core) -> bool {
        heap.settings.collector == Collector::StopTheWorld && !self.full_stop.has_given_up()
    }

    fn advance(&mut self, heap: &Core, phase: Phase, stage: Stage) {
        heap.rounds.advance(phase);
        heap.cycle.notify();
        self.stage = stage;
    }

    fn begin_cycle(&mut self, heap: &Core, state: State) -> bool {
        self.books.open(heap, heap.cycle.start());
        if heap.cycle.is_requested(Kind::Whole) || !heap.targets.plan().is_minor && heap.is_due() {
            heap.rounds.forget();
        }
        heap.grey.reset();
        // If a thread gives up remembering after this, they only keep a little garbage for a cycle.
        if !heap.rounds.load().has(State::MINOR) {
            heap.grey.forget_stragglers();
        }
        self.closing = self.closing.for_next_cycle();
        (self.full_stop, self.idle_round) = (FullStop::default(), state.round());
        self.advance(heap, Phase::Prepare, Stage::Prepare);
        heap.call_worker();
        true
    }

    /// Rules 2, 8 and 16. A chunk made after this count holds only roots that the barrier saw.
    fn begin_marking(&mut self, heap: &Core) -> bool {
        let is_minor = heap.rounds.load().has(State::MINOR);
        heap.grey.add_roots(heap.roots.begin_cycle());
        let keep = |remembered| {
            if is_minor {
                heap.grey.add_remembered(remembered);
            }
        };
        // SAFETY: every open scope is in Prepare.
        unsafe { heap.threads.take_remembered(keep) };
        if !is_minor {
            forgo_minor_cycles(heap);
        }
        self.books.note_marking(heap);
        self.advance(heap, Phase::Mark, Stage::Mark);
        heap.call_worker();
        true
    }

    /// Rule 5.
    fn begin_close_round(&mut self, heap: &Core) -> bool {
        heap.rounds.unspoil();
        if !heap.grey.is_empty() {
            return false;
        }
        self.closing.begin_round(&heap.grey);
        self.advance(heap, Phase::Close, Stage::Judge);
        self.books.note_closing(heap);
        true
    }

    /// Every older scope has ended.
    fn judge(&mut self, heap: &Core, state: State, caller: Caller) -> bool {
        let marking = marking(heap, state);
        let leftovers = (self.closing).trace_leftovers(heap, marking, state.round(), DRIVER_WORK);
        if leftovers == Leftovers::Unfinished {
            return true;
        }
        self.closing.hand_over(heap);
        self.stage = Stage::Mark;
        // A pause cannot help a spoiled round unless the world can stop.
        let may_end = || caller == Caller::Outside || !heap.rounds.load().has(State::SPOILED);
        if leftovers == Leftovers::Traced && may_end() {
            let size = heap.space.usage.before_end();
            let (pause, ended) = pause(heap, &mut self.closing, marking, caller);
            self.books.add_pause(pause);
            ended.inspect(|&before| self.end_cycle(heap, before, size));
        }
        true
    }

    /// Runs steps 2 to 4 in one pause, if the open scopes end in time. Says whether it did.
    fn collect_stopped(&mut self, heap: &Core) -> bool {
        let Some(mut pause) = self.full_stop.stop(heap) else {
            return false;
        };
        let is_stopped = pause.time_to_safepoint.is_some();
        if is_stopped {
            self.begin_cycle(heap, heap.rounds.load());
            self.begin_marking(heap);
            self.advance(heap, Phase::Close, Stage::Judge);
            let finished =
                (self.closing).finish(heap, marking(heap, heap.rounds.load()), usize::MAX / 2);
            assert!(finished, "a stopped world marks to the end");
            let size = heap.space.usage.before_end();
            let before = heap
                .rounds
                .terminate(false, |_| true)
                .unwrap_or_else(|state| state);
            pause.duration = heap.clock().since(pause.start);
            self.books.add_full_stop(pause);
            self.end_cycle(heap, before, size);
        } else {
            self.books.add_pause(pause);
        }
        is_stopped
    }

    /// `before` is the cycle's last state.
    fn end_cycle(&mut self, heap: &Core, before: State, size: Reading) {
        self.stage = Stage::Reclaim;
        let record = self.books.close(heap, before, size, self.closing.rounds());
        if !heap.targets.plan().is_minor && !heap.cycle.takes_minor_requests() {
            heap.rounds.forget();
        }
        // SAFETY: a thread waits for it as it adopts a round, and the driver's lock keeps others off.
        unsafe {
            heap.cycle
                .second_mark()
                .run(&heap.space, &heap.roots, before)
        };
        heap.cycle.notify();
        for payload in heap.grey.take_payloads() {
            heap.jobs.submit(Job::Cleanup(Box::new(|| drop(payload))));
        }
        if let Some(report) = heap.reports.offer(record) {
            heap.jobs.queue(Job::Report(report));
            if !heap.workers.is_polling() {
                heap.jobs.resume();
            }
        }
    }

    fn reclaim(&mut self, heap: &Core, state: State) -> bool {
        let current = Colour::white(state.finished());
        let all = (heap.threads).reclaim(
            &heap.rounds,
            current,
            self.idle_round,
            &heap.space,
            &heap.roots,
        );
        if all {
            self.stage = Stage::Sweep;
        }
        all
    }

    fn end_sweep(&mut self, heap: &Core, state: State) -> bool {
        let sweep = state.sweep().expect("a sweep is open only in Off");
        let Some(sweep) = heap.weaks.verdict(sweep) else {
            return false;
        };
        if let revived @ 1.. = heap.space.usage.take_revived() {
            heap.tune(|pacer| pacer.add_revived(revived));
        }
        if let dead @ 1.. = heap.weaks.report_dead() {
            heap.tune(|pacer| pacer.discount(dead));
        }
        if !heap.space.is_swept(sweep) {
            return false;
        }
        let root_bytes = heap.roots.bytes();
        if self.closing.forget_some()
            || heap.grey.forget_some(DRIVER_WORK)
            // SAFETY: no marker is left, and an inspection would hold the driver's lock.
            || unsafe { heap.roots.trim_some() }
        {
            if heap.roots.bytes() < root_bytes {
                heap.tune(|pacer| pacer.set_roots(heap.roots.bytes()));
            }
            return true;
        }
        self.stage = Stage::Idle;
        heap.cycle.end_sweep();
        true
    }

    fn find_hold_ups(&mut self, heap: &Core, state: State) -> Vec<String> {
        let is_waiting = !cfg!(loom) && heap.is_collecting();
        // Workers do too, but a full stop that is due does not wake them.
        heap.report_interim(is_waiting);
        if !is_waiting {
            heap.ledger.hold_ups().clear();
            Vec::new()
        } else if self.stage == Stage::Idle && heap.settings.collector == Collector::StopTheWorld {
            self.full_stop.take_warnings()
        } else {
            heap.find_hold_ups(|round| round != state.round())
        }
    }
}

/// Has the pacer plan for a whole cycle, and says whether that was news.
fn forgo_minor_cycles(heap: &Core) -> bool {
    let is_news = heap.targets.plan().is_minor;
    if is_news {
        let is_failure = !heap.cycle.is_requested(Kind::Whole);
        heap.tune(|pacer| pacer.forgo_minor_cycles(is_failure));
    }
    is_news
}

/// Whether marking looks finished.
fn is_dry(heap: &Core) -> bool {
    // The count may be stale, which loom cannot see, so the models must hold without it.
    (cfg!(loom) || heap.grey.markers() == 0) && heap.grey.is_empty()
}

fn marking(heap: &Core, state: State) -> Marking<'_> {
    // SAFETY: only the driver's methods call this, with the state that they hold.
    unsafe { heap.marking(state) }.expect("the cycle is in Close")
}
