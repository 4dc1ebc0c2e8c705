//! A scope's edges, which are the safepoints.

use std::panic::Location;
use std::ptr;
use std::time::Duration;

use super::cycle::Caller;
use super::{Local, Shared};
use crate::alloc::Colour;
use crate::config::Collector;
use crate::protocol::{Phase, State};
use crate::stats::ActivityKind;
use crate::sync::{Relaxed, sized};

/// Work that a scope does on its own grey objects as it ends, since handing them over costs more.
const EXIT_WORK: usize = sized(128, 1);
/// A thread held at the gate for this long reopens it: the driver may have lost its core.
const GATE_PATIENCE: Duration = Duration::from_micros(40);

/// An open scope. Dropping it ends the scope.
pub(crate) struct Scope<'heap> {
    local: &'heap Local,
}

impl<'heap> Scope<'heap> {
    #[inline(always)]
    #[track_caller]
    pub fn open(heap: &'heap Shared) -> Self {
        let local = heap.local();
        if !local.open.get() {
            // Only a diagnostic reads it.
            local
                .entered_at
                .store(ptr::from_ref(Location::caller()).cast_mut(), Relaxed);
            if local.presence.enter(local.view(), &heap.rounds) != local.expected.get() {
                local.open_slowly();
            }
            local.open.set(true);
        } else if local.backdated.get() {
            return Self::open_beside(local, Location::caller());
        } else {
            local.nesting.set(local.nesting.get() + 1);
        }
        Self { local }
    }

    /// Rule 14: opens a scope that shares the pointers of an open one, whose date is `date`.
    #[track_caller]
    pub fn open_shared(heap: &'heap Shared, date: u64) -> Self {
        let local = heap.local();
        let is_older = local.date() < date;
        let is_newer = local.date() > date && local.view().phase() == Phase::Close;
        let scope = if !local.open.get() {
            Self::open_at_once(local, Location::caller())
        } else if is_older || is_newer {
            Self::open_beside(local, Location::caller())
        } else {
            local.nesting.set(local.nesting.get() + 1);
            Self { local }
        };
        let view = scope.local.view();
        (scope.local.backdated).set(view.phase() == Phase::Close && view.round() != date);
        scope.local.share_out();
        scope
    }

    #[cold]
    fn open_beside(outer: &'heap Local, caller: &'static Location<'static>) -> Self {
        Self::open_at_once(outer.heap().attach_beside(outer), caller)
    }

    /// Opens a scope that an open one waits for. The world cannot stop meanwhile, so it passes the
    /// gate, and any dues are left to the thread's next scope.
    fn open_at_once(local: &'heap Local, caller: &'static Location<'static>) -> Self {
        // Only a diagnostic reads it.
        local
            .entered_at
            .store(ptr::from_ref(caller).cast_mut(), Relaxed);
        let rounds = &local.heap().rounds;
        let mut seen = local.view();
        loop {
            let state = local.presence.enter(seen, rounds);
            if state.round() == seen.round() {
                break;
            }
            seen = state.without(State::GATE);
        }
        if seen.round() != local.view().round() {
            local.adopt(seen);
        }
        local.flag_exit();
        local.open.set(true);
        Self { local }
    }

    /// Opens a scope that others wait for, so it is not held for room. The thread's next one is.
    #[track_caller]
    pub fn open_urgently(heap: &'heap Shared) -> Self {
        let next = heap.local().appetite.next.take();
        let scope = Self::open(heap);
        if next != 0 {
            scope.local.appetite.next.set(next);
            scope.local.flag_exit();
        }
        scope
    }

    #[inline(always)]
    pub fn local(&self) -> &Local {
        self.local
    }
}

impl Drop for Scope<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        let local = self.local;
        // The last to end leaves, since stackful coroutines can end scopes in any order.
        if local.nesting.get() != 0 {
            local.nesting.set(local.nesting.get() - 1);
        } else if local.heap().rounds.glance() == local.expected.get() {
            local.leave();
        } else {
            local.close_slowly();
        }
    }
}

impl Local {
    #[inline(always)]
    fn leave(&self) {
        self.open.set(false);
        self.left_scope.set(true);
        self.presence.leave();
    }

    #[cold]
    fn open_slowly(&self) {
        let heap = self.heap();
        self.slow_edges.set(self.slow_edges.get() + 1);
        if self.has_dues() {
            self.presence.leave();
            self.pay_dues();
        }
        let state = loop {
            let seen = heap.rounds.load();
            if seen.has(State::GATE) {
                self.presence.leave();
                self.wait_at_gate();
            } else if !seen.is_behind(self.presence.enter(seen, &heap.rounds)) {
                break seen;
            }
        };
        if state.round() != self.view().round() {
            self.adopt(state);
        }
        self.expected
            .set(if self.transient.get() || self.is_within_promise() {
                State::UNKNOWN
            } else {
                state
            });
    }

    fn has_dues(&self) -> bool {
        self.owes_wait.get() || self.owes_collection.get() || self.appetite.next.get() != 0
    }

    /// The waits that rule 12 keeps out of scopes. All are bounded.
    fn pay_dues(&self) {
        let heap = self.heap();
        let _errand = heap.errand();
        let (transient, entered_at) = (self.transient.take(), self.entered_at.load(Relaxed));
        let (wait, collect) = (self.owes_wait.take(), self.owes_collection.take());
        let appetite = self.appetite.next.take();
        if collect {
            heap.collect_for_room();
        }
        if wait {
            self.timed(ActivityKind::Throttle, || heap.wait_for_backlog());
        }
        if appetite != 0 {
            self.admit(appetite);
        }
        self.transient.set(transient);
        self.entered_at.store(entered_at, Relaxed);
    }

    fn wait_at_gate(&self) {
        let heap = self.heap();
        let _errand = heap.errand();
        let is_open = || !heap.rounds.load().has(State::GATE);
        self.timed(ActivityKind::Gate, || {
            if heap.clock.spin_until(GATE_PATIENCE, is_open) {
                return true;
            }
            if heap.settings.collector == Collector::StopTheWorld {
                // Here the driver bounds its own wait for open scopes, and marking always ends.
                while !is_open() {
                    heap.progress.wait(Duration::from_millis(1));
                }
            } else {
                heap.cycles.gate_forced.set(heap.nanos());
                heap.rounds.open_gate();
            }
            true
        });
    }

    /// Takes on a new round's barrier and colour.
    fn adopt(&self, state: State) {
        self.heap().second_mark.wait(state);
        let black = match state.phase() {
            Phase::Off | Phase::Prepare => false,
            Phase::Mark => self.prefers_black(),
            Phase::Close => true,
        };
        let wanted = Colour {
            finished: state.finished(),
            black,
        };
        // Waits for the driver, if it is flushing the cursors that we left idle.
        let mut colour = self.colour.lock();
        if *colour != wanted {
            self.with_allocator(|allocator| allocator.flush(&self.heap().space, wanted));
            *colour = wanted;
        }
        let publications = self.with_allocator(|allocator| allocator.publications());
        if state.phase() == Phase::Off {
            self.publications_seen.set(publications);
        }
        drop(colour);
        self.view.set(state);
        self.black.set(black);
        self.barrier.set(state.phase() != Phase::Off);
        self.stride.set(0);
    }

    /// A thread that has published nothing lately stays white in Mark: its objects die unmarked, and
    /// can still be rewound.
    fn prefers_black(&self) -> bool {
        let _colour = self.colour.lock();
        self.has_published_lately() || !self.heap().settings.rewind
    }

    /// Rule 11. Returns the heap's state.
    pub(super) fn take_up_round(&self) -> State {
        let state = self.heap().rounds.load();
        if state.round() != self.view().round() && state.phase() != Phase::Close {
            self.shade_noted();
            self.hand_over();
            self.presence.take_up(state);
            self.adopt(state.without(State::GATE));
            self.flag_exit();
        }
        state
    }

    /// Rule 4.
    pub(super) fn hand_over(&self) {
        self.with_marker(|marker| self.heap().hand_over(marker));
    }

    #[cold]
    fn close_slowly(&self) {
        let heap = self.heap();
        if !heap.is_whole() {
            return self.leave();
        }
        self.slow_edges.set(self.slow_edges.get() + 1);
        self.release_forgotten_guards();
        self.forget_noted();
        if self.view().phase() >= Phase::Mark {
            self.with_marker(|marker| heap.mark_own(marker, self.view().epoch(), EXIT_WORK));
        }
        self.hand_over();
        self.shared_out.set(false);
        self.backdated.set(false);
        self.learn_appetite();
        if self.set_aside.get() != 0 {
            self.rewind_now();
        }
        let must_yield = self.must_yield.take();
        let owes = self.has_dues();
        self.expected
            .set(if owes { State::UNKNOWN } else { self.view() });
        self.leave();

        let state = heap.rounds.glance();
        if must_yield || state.round() != self.view().round() && !state.has(State::GATE) {
            let _errand = heap.errand();
            // Unless it is nested, as only a transient scope can be, and the world cannot stop.
            let caller = if self.transient.get() {
                Caller::Inside
            } else {
                Caller::Outside
            };
            heap.drive(caller, self);
        }
        if self.transient.take() {
            self.detach();
        }
    }

    /// Whether leaving this scope would let the collector get on.
    #[inline]
    pub(crate) fn should_yield(&self) -> bool {
        (self.view().is_behind(self.heap().rounds.glance()) || self.must_yield.get())
            && self.nesting.get() == 0
    }

    /// Notes that other threads can reach this scope's objects, for rule 13.
    pub(crate) fn share_out(&self) {
        self.shade_noted();
        self.shared_out.set(true);
        self.published.set(true);
        self.flag_exit();
    }
}
