//! Holds a thread at the start of a large scope until the heap has room for it.
//!
//! A cycle cannot end before the open scopes do, so slowing one that has begun saves nothing. A
//! thread that waits outside holds nothing up. It is expected to need what its last scopes did.

use std::cell::Cell;
use std::time::Duration;

use parking_lot::MutexGuard;

use super::assist::{LONGEST_STRIDE, THROTTLE};
use super::step::SLICE;
use super::{Local, Shared};
use crate::stats::ActivityKind;
use crate::sync::{Gauge, PlainMutex};

/// A scope is large from this size, and from this share of the goal.
const LARGE_BYTES: u64 = 16 << 10;
const LARGE_SHARE: u64 = 512;
/// Keeps sums of absurd charges from overflowing.
const LARGEST: u64 = 1 << 44;
const NAP: Duration = Duration::from_millis(1);
/// After this many naps in which nothing moved, the open scopes may be waiting for us.
const PATIENCE: u32 = 100;
const LONGEST_TURN: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Admission {
    /// What admitted scopes are still expected to allocate.
    promised: Gauge,
    /// Threads wait in turn, so that none is starved and only the first polls.
    turn: PlainMutex<Watch>,
    /// Changes while any large scope allocates.
    activity: Gauge,
    /// No one is held in this round, since a wait in it came to nothing.
    hopeless_round: Gauge,
    /// Threads that have allocated since the last cycle ended, and in the period before.
    allocators: Gauge,
    allocators_before: Gauge,
}

/// The round, the large scopes' activity and the marking done, and the naps since any changed.
#[derive(Default)]
struct Watch {
    seen: (u64, u64, u64),
    naps: u32,
}

impl Admission {
    /// How many threads have been allocating lately. At least 1.
    pub fn allocators(&self) -> u64 {
        (self.allocators.get().max(self.allocators_before.get())).max(1)
    }
}

/// How much one thread's scopes grow the heap, in bytes. Small scopes count as none.
#[derive(Default)]
pub(super) struct Appetite {
    /// The open scope's so far, once it has been admitted or has ended a stride.
    current: Cell<Option<u64>>,
    last: Cell<Option<u64>>,
    /// What the next scope must be admitted for.
    pub next: Cell<u64>,
    /// The open scope's share of `Admission::promised`.
    promise: Cell<u64>,
    /// The most that two scopes in a row have each needed since the last cycle ended.
    habit: Gauge,
    /// The cycles that had ended when this thread was last counted among the allocators.
    counted_at: Cell<Option<u64>>,
}

impl Shared {
    /// As a cycle ends: what the largest habitual scopes need together, at one to a core.
    pub(super) fn take_scope_demand(&self) -> u64 {
        if cfg!(loom) {
            return 0;
        }
        let admission = &self.admission;
        admission.allocators_before.set(admission.allocators.take());
        let locals = self.locals.lock();
        let mut habits: Vec<_> = (locals.iter().map(|local| local.appetite.habit.take())).collect();
        habits.sort_unstable();
        habits.iter().rev().take(self.cores).sum()
    }

    /// Whether a scope of this size would pass the ceiling, and waiting could prevent that.
    fn should_hold(&self, bytes: u64) -> bool {
        let promised = self.admission.promised.get();
        self.space
            .usage
            .heap
            .balance()
            .saturating_add(promised + bytes)
            > self.targets.plan().ceiling()
            && (promised > 0 || self.is_collecting())
            && self.admission.hopeless_round.get() != self.rounds.glance().round()
    }
}

impl Local {
    /// Counts bytes for the open scope. Up to `doubtful` of a scope's first may be earlier scopes'.
    pub(super) fn note_growth(&self, bytes: u64, doubtful: u64) {
        if cfg!(loom) {
            return;
        }
        let (heap, appetite) = (self.heap(), &self.appetite);
        let ended = Some(heap.cycles.ended.get());
        if appetite.counted_at.replace(ended) != ended {
            heap.admission.allocators.add(1);
        }
        let current = match appetite.current.get() {
            Some(so_far) => so_far.saturating_add(bytes),
            None => bytes.saturating_sub(doubtful),
        };
        appetite.current.set(Some(current.min(LARGEST)));
        if current >= LARGE_BYTES {
            heap.admission.activity.add(1);
        }
        self.release_promise(bytes);
        self.flag_exit();
    }

    /// Whether room was kept for what this scope is allocating.
    pub(super) fn is_within_promise(&self) -> bool {
        self.appetite.promise.get() > 0
    }

    fn release_promise(&self, most: u64) {
        let promise = &self.appetite.promise;
        let released = promise.get().min(most);
        if released > 0 {
            promise.set(promise.get() - released);
            self.heap().admission.promised.sub(released);
        }
    }

    /// Called as a scope ends, before anything is rewound.
    pub(super) fn learn_appetite(&self) {
        let appetite = &self.appetite;
        let Some(allocated) = appetite.current.take() else {
            return;
        };
        self.release_promise(u64::MAX);
        let plan = self.heap().targets.plan();
        let private = if self.published.get() {
            0
        } else {
            self.with_allocator(|allocator| allocator.private_bytes())
        };
        let bytes = Some(allocated.saturating_sub(private.min(plan.spare)))
            .filter(|&bytes| bytes >= LARGE_BYTES.max(plan.goal / LARGE_SHARE))
            .unwrap_or(0);
        // One large scope among small ones is no habit, but a thread's first is all that we know.
        let habit = (appetite.last.replace(Some(bytes))).map(|last| last.min(bytes));
        appetite.habit.raise(habit.unwrap_or(0));
        appetite.next.set(habit.unwrap_or(bytes));
    }

    /// Waits, for a bounded time, until a scope of this size fits. The thread is outside.
    pub(super) fn admit(&self, bytes: u64) {
        let (heap, admission) = (self.heap(), &self.heap().admission);
        let mut turn = None;
        if admission.turn.is_locked() || heap.should_hold(bytes) {
            // As long as the scope would have been throttled for, had it begun.
            let limit = (THROTTLE.mul_f64(bytes as f64 / LONGEST_STRIDE as f64))
                .clamp(THROTTLE, LONGEST_TURN);
            self.timed(ActivityKind::Throttle, || {
                turn = (admission.turn).try_lock_for(limit.mul_f64(admission.allocators() as f64));
                true
            });
            if let Some(watch) = &mut turn {
                self.work_for_room(bytes, limit, watch);
            }
        }
        admission.promised.add(bytes);
        self.appetite.promise.set(bytes);
        self.appetite.current.set(Some(0));
        if let Some(turn) = turn {
            MutexGuard::unlock_fair(turn);
        }
    }

    fn work_for_room(&self, bytes: u64, limit: Duration, watch: &mut Watch) {
        let heap = self.heap();
        let signs_of_life = || {
            let (activity, work) = (&heap.admission.activity, &heap.grey.tally.work);
            (heap.rounds.glance().round(), activity.get(), work.get())
        };
        let start = heap.clock.now();
        while heap.should_hold(bytes) && heap.clock.since(start) < limit {
            if heap.work(SLICE, || false) {
                continue;
            }
            self.timed(ActivityKind::Throttle, || {
                heap.progress.wait(NAP);
                true
            });
            let seen = signs_of_life();
            if watch.seen != seen {
                *watch = Watch { seen, naps: 0 };
            }
            watch.naps += 1;
            if watch.naps >= PATIENCE {
                heap.admission.hopeless_round.set(seen.0);
            }
        }
    }
}
