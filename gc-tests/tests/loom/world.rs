//! A small heap, and the ways in which models move its cycle on.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use gc_core::{Gc, GcCell, Gogc, Heap, HeapBuilder, Mutator, Phase, Root};
use loom::thread::yield_now;

use crate::node::{Link, Node, chain, forget_nodes, spell, survivors};
use crate::search::{both, either_first, spawn_borrowing, wait_until};

/// More pointers than any model's heap has.
pub const EVERYTHING: usize = 64;

pub type Cells<'gc> = [Gc<'gc, GcCell<Link<'gc>>>; 2];

/// A heap in which only a request starts a cycle. Its one root leads to two cells, each an object.
pub struct World {
    pub heap: Heap,
    cells: Root<Cells<'static>>,
}

impl World {
    /// The cells start with these lists. The marker scans the second first.
    pub fn new(lists: [&str; 2]) -> Self {
        Self::with(Heap::builder(), lists)
    }

    pub fn with(builder: HeapBuilder, lists: [&str; 2]) -> Self {
        forget_nodes();
        let heap = builder.gogc(Gogc::Off).build();
        let cells = heap.enter(|cx| {
            let cells = lists.map(|names| cx.alloc(GcCell::new(chain(cx, names))));
            cx.root(cx.alloc(cells))
        });
        Self { heap, cells }
    }

    /// Makes all that is reachable old. The heap then remembers stores.
    pub fn age(&self) {
        self.heap.request_minor_collection();
        self.step_to(Phase::Prepare);
        self.finish_cycle();
    }

    /// Runs a minor cycle from start to end.
    #[track_caller]
    pub fn minor_cycle(&self) {
        let before = self.heap.stats().minor_cycles;
        self.age();
        assert_eq!(self.heap.stats().minor_cycles, before + 1, "it was whole");
    }

    pub fn enter<R>(&self, scope: impl for<'gc> FnOnce(&Mutator<'gc>, Cells<'gc>) -> R) -> R {
        self.heap.enter(|cx| scope(cx, self.cells(cx)))
    }

    pub fn cells<'gc>(&self, cx: &Mutator<'gc>) -> Cells<'gc> {
        *self.cells.get(cx)
    }

    /// Requests a cycle, and takes it as far as the start of `phase`.
    pub fn start(&self, phase: Phase) {
        self.heap.request_collection();
        self.step_to(phase);
    }

    #[track_caller]
    pub fn step_to(&self, phase: Phase) {
        while self.heap.phase() != phase {
            assert!(self.heap.step_once(EVERYTHING), "the cycle is held up");
        }
    }

    /// As `step_to`, from inside a scope, which that leaves behind.
    pub fn step_past_this_scope_to(&self, phase: Phase) {
        both(|| self.step_to(phase), || ());
    }

    /// Takes the cycle through its sweep and its destructors, waiting for scopes that hold it up.
    pub fn finish_cycle(&self) {
        wait_until(|| {
            self.step_until_held_up();
            self.heap.phase() == Phase::Off && !self.heap.step(Duration::ZERO)
        });
    }

    pub fn step_until_held_up(&self) {
        while self.heap.step_once(EVERYTHING) {}
    }

    /// Runs `mutate` against a collector on another thread, until both it and the cycle are over.
    pub fn race(&self, mutate: impl FnOnce()) {
        either_first(|| self.finish_cycle(), mutate);
        self.end_race();
    }

    /// Races two threads through the first Close round. This thread's scope is older than the round,
    /// and passes to `older` the first list, which is white and which nothing else holds. It then
    /// judges the round. Meanwhile `newer` runs on a thread that starts in the round.
    pub fn race_in_close(
        &self,
        older: impl for<'gc> FnOnce(&Mutator<'gc>, Cells<'gc>, Link<'gc>),
        newer: impl FnOnce() + Send,
    ) {
        self.start(Phase::Mark);
        let thread = self.enter(|cx, cells| {
            let held = take(cx, &cells[0]);
            self.step_past_this_scope_to(Phase::Close);
            // SAFETY: it is joined below.
            let thread = unsafe { spawn_borrowing(newer) };
            older(cx, cells, held);
            thread
        });
        self.step_until_held_up();
        thread.join().unwrap();
        self.end_race();
    }

    /// Runs a cycle whose world never stops, since two threads' scopes overlap, and returns how many
    /// scopes it took. Each calls `busy`. For scripts only.
    pub fn scopes_until_a_busy_cycle_ends(&self, busy: impl Fn(&Mutator<'_>) + Sync) -> usize {
        const STARVED: usize = 24;
        self.start(Phase::Close);
        let scopes = AtomicUsize::new(0);
        let keep_busy = || {
            while self.heap.phase() != Phase::Off {
                assert!(scopes.fetch_add(1, Relaxed) < STARVED, "the cycle starved");
                self.heap.enter(|cx| {
                    busy(cx);
                    yield_now();
                });
                self.step_until_held_up();
            }
        };
        both(keep_busy, keep_busy);
        scopes.into_inner()
    }

    /// Finishes the cycle. From here on there is one schedule.
    pub fn end_race(&self) {
        loom::skip_branch();
        self.finish_cycle();
    }

    /// The names in each cell's list, all of which must be alive.
    #[track_caller]
    pub fn lists(&self) -> [String; 2] {
        self.enter(|_, cells| cells.map(|cell| spell(cell.get())))
    }

    /// Drops the last handle, which must drop every node that is left.
    #[track_caller]
    pub fn tear_down(self) {
        drop(self);
        assert_eq!(survivors(), "", "these nodes outlived their heap");
    }
}

/// Empties a cell, so that only this scope holds its list.
pub fn take<'gc>(cx: &Mutator<'gc>, cell: &GcCell<Link<'gc>>) -> Option<Gc<'gc, Node<'gc>>> {
    let list = cell.get();
    cell.set(cx, None);
    list
}

/// Does what a refill does to keep pace: takes up the round, sweeps, assists and drives.
pub fn pace(cx: &Mutator<'_>) {
    cx.charge(1 << 20);
}
