//! A scope's edges, at which a thread holds no pointer.

use std::cell::Cell;
use std::panic::Location;

use super::attach::{attach_once, detach_if_due, local_of, wake};
use super::{Due, Local, bell, brake};
use crate::config::Collector;
use crate::cycle::{Caller, Core};
use crate::pacing::constants::{GATE_PATIENCE, NAP};
use crate::protocol::{Phase, Round, State};
use crate::stats::ActivityKind;

#[derive(Default)]
pub(super) struct Edges {
    is_open: Cell<bool>,
    /// Whether a scope has ended since the last refill, for rule 13.
    has_left: Cell<bool>,
    /// Rule 14: the scope was shared from one of the round before.
    is_backdated: Cell<bool>,
    /// Scopes open besides one. The last to end leaves, since coroutines end them in any order.
    nesting: Cell<u32>,
}

impl Edges {
    pub fn is_open(&self) -> bool {
        self.is_open.get()
    }

    #[inline(always)]
    pub fn is_nested(&self) -> bool {
        self.nesting.get() != 0
    }

    pub fn is_backdated(&self) -> bool {
        self.is_backdated.get()
    }

    pub fn take_has_left(&self) -> bool {
        self.has_left.take()
    }

    /// The oldest round whose pointers a scope with this view may hold.
    #[inline(always)]
    pub fn date(&self, view: State) -> Round {
        view.round().previous_if(self.is_backdated.get())
    }
}

/// What a scope waits for before it opens.
#[derive(Clone, Copy, PartialEq, Eq)]
enum WaitsFor {
    Everything,
    /// It works for the collector, so the thread's dues are left to its next scope.
    Gate,
    /// An open scope waits for it, so the world cannot stop meanwhile.
    Nothing,
}

/// An open scope. Dropping it ends the scope.
pub(crate) struct Scope<'heap>(&'heap Local);

impl<'heap> Scope<'heap> {
    #[inline(always)]
    #[track_caller]
    pub fn open(heap: &'heap Core) -> Self {
        Self::open_with(local_of(heap), WaitsFor::Everything, Location::caller())
    }

    #[track_caller]
    pub(super) fn open_for_work(heap: &'heap Core) -> Self {
        Self::open_with(local_of(heap), WaitsFor::Gate, Location::caller())
    }

    /// Opens a token's scope. Its state has a token, and so is never backdated.
    pub(super) fn reopen(local: &'heap Local, caller: &'static Location<'static>) -> Self {
        Self::open_with(local, WaitsFor::Everything, caller)
    }

    /// Rule 14: opens a scope that shares the pointers of an open one, whose date is `date` and whose
    /// state is at the address `parent`.
    #[track_caller]
    pub fn open_shared(heap: &'heap Core, date: Round, parent: usize) -> Self {
        let local = local_of(heap);
        let own = local.edges.date(local.view());
        let is_older = own < date;
        let is_newer = own > date && local.view().phase() == Phase::Close;
        let scope = if local.handles.has_tokens() && std::ptr::from_ref(local).addr() != parent {
            // The thread's handles keep its own date.
            Self::open_beside(local, Location::caller())
        } else if !local.edges.is_open() {
            Self::open_with(local, WaitsFor::Nothing, Location::caller())
        } else if is_older || is_newer {
            Self::open_beside(local, Location::caller())
        } else {
            Self::nest(local)
        };
        let view = scope.0.view();
        (scope.0.edges.is_backdated).set(view.phase() == Phase::Close && view.round() != date);
        scope.0.share();
        scope
    }

    #[inline(always)]
    fn open_with(local: &'heap Local, waits: WaitsFor, caller: &'static Location<'static>) -> Self {
        if !local.edges.is_open() {
            local.record.label().set_entered_at(caller);
            let view = local.view();
            if local.record.presence().enter(view, &local.heap().rounds) != view || local.dues.any()
            {
                open_slowly(local, waits);
            }
            local.edges.is_open.set(true);
            Self(local)
        } else if local.edges.is_backdated.get() {
            Self::open_beside(local, caller)
        } else {
            Self::nest(local)
        }
    }

    #[inline(always)]
    fn nest(local: &'heap Local) -> Self {
        local.edges.nesting.set(local.edges.nesting.get() + 1);
        Self(local)
    }

    #[cold]
    fn open_beside(outer: &'heap Local, caller: &'static Location<'static>) -> Self {
        let local = attach_once(outer.heap());
        local.locks.set_holder(outer.locks.holder());
        Self::open_with(local, WaitsFor::Nothing, caller)
    }

    #[inline(always)]
    pub fn local(&self) -> &Local {
        self.0
    }
}

impl Drop for Scope<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        let local = self.0;
        if local.edges.is_nested() {
            local.edges.nesting.set(local.edges.nesting.get() - 1);
        } else if local.heap().rounds.glance() == local.view() && !local.dues.any() {
            leave(local);
        } else {
            close_slowly(local);
        }
    }
}

#[inline(always)]
fn leave(local: &Local) {
    local.edges.is_open.set(false);
    local.edges.has_left.set(true);
    local.record.presence().leave();
}

#[cold]
fn open_slowly(local: &Local, waits: WaitsFor) {
    let (heap, presence) = (local.heap(), local.record.presence());
    local.record.label().count_slow_edge();
    if waits == WaitsFor::Everything {
        bell::answer(local);
    }
    if waits == WaitsFor::Everything && local.dues.any() {
        presence.leave();
        brake::pay_dues(local);
    }
    loop {
        let seen = heap.rounds.load();
        if seen.has(State::GATE) && waits != WaitsFor::Nothing {
            presence.leave();
            wait_at_gate(local);
        } else if seen.is_behind(presence.enter(seen, &heap.rounds)) {
            // The round has moved on, or the gate has.
        } else if seen.round() == local.view().round() {
            return local.set_view(seen);
        } else if local.adopt(seen) {
            return;
        } else {
            presence.leave();
            wake(local);
        }
    }
}

fn wait_at_gate(local: &Local) {
    let heap = local.heap();
    let _errand = heap.errand();
    let is_open = || !heap.rounds.load().has(State::GATE);
    local.timed(ActivityKind::Gate, || {
        match heap.settings.collector {
            _ if heap.clock().spin_until(GATE_PATIENCE, is_open) => {}
            Collector::Concurrent => heap.cycle.force_gate(&heap.rounds, heap.clock().now()),
            // Here the driver bounds its own wait for open scopes, and marking always ends.
            Collector::StopTheWorld => {
                while !is_open() {
                    heap.cycle.nap(NAP[1]);
                }
            }
        }
        true
    });
}

#[cold]
fn close_slowly(local: &Local) {
    let heap = local.heap();
    if !heap.is_whole() {
        return leave(local);
    }
    local.record.label().count_slow_edge();
    local.handles.close_all(local);
    local.locks.release_forgotten(local);
    local.end_barrier();
    local.edges.is_backdated.set(false);
    local.pace.end_scope(local);
    let must_yield = local.dues.take(Due::Yield);
    local.dues.settle();
    leave(local);

    let state = heap.rounds.glance();
    let was_awaited = state.round() != local.view().round();
    if was_awaited {
        heap.targets.stir();
    }
    if must_yield || was_awaited && !state.has(State::GATE) {
        let _errand = heap.errand();
        // A state for one scope may be beside another that is open.
        let is_alone = !local.dues.has(Due::Detach);
        local.drive(if is_alone {
            Caller::Outside
        } else {
            Caller::Inside
        });
    }
    detach_if_due(local);
}
