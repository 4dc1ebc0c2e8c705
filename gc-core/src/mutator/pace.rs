//! After each stride of allocation a thread drives the cycle, assists it, or waits for it. The
//! decisions are in `pacing`.

use std::cell::Cell;

use super::{Due, Local, brake};
use crate::cycle::Caller;
use crate::marking::Marker;
use crate::pacing::constants::STRIDE;
use crate::pacing::{Plan, Progress, ScopeSize};
use crate::protocol::Phase;
use crate::stats::ActivityKind;

/// Sizes are in bytes. Each method takes the `Local` that it is part of.
#[derive(Default)]
pub(super) struct Pace {
    stride: Cell<u64>,
    size: Cell<ScopeSize>,
    /// What the next scope must be admitted for.
    expected: Cell<u64>,
    /// The open scope's shares of the heap's promised and set-aside bytes.
    promise: Cell<u64>,
    set_aside: Cell<u64>,
    /// What it has allocated while destructors were far behind, and has not waited for.
    backlogged: Cell<u64>,
}

impl Pace {
    #[inline]
    pub fn stride(&self) -> usize {
        self.stride.get() as usize
    }

    /// Gives the thread the whole stride that it has waited for.
    pub fn grant(&self, stride: u64) {
        self.stride.set(stride);
    }

    pub fn end_stride(&self) {
        self.stride.set(0);
    }

    pub fn scope_so_far(&self) -> u64 {
        self.size.get().so_far()
    }

    /// The scope could have ended here, so what it has allocated so far held nothing up.
    #[cold]
    pub fn note_safepoint(&self) {
        self.size.set(self.size.get().restarted());
    }

    /// Paces the thread if its stride is over.
    #[inline]
    pub fn keep(&self, local: &Local) {
        if self.is_over(local, 0) {
            self.begin_stride(local);
        }
    }

    /// Whether this many more bytes would end the stride.
    #[inline(always)]
    pub fn is_over(&self, local: &Local, bytes: u64) -> bool {
        local.with_allocator(|allocator| allocator.unbilled())
            >= self.stride.get().saturating_sub(bytes)
    }

    pub fn begin_stride(&self, local: &Local) {
        let heap = local.heap();
        heap.follow_fork();
        let plan = heap.targets.plan();
        let allocated = local.with_allocator(|allocator| {
            allocator.set_goal(plan.goal);
            allocator.bill(&heap.space)
        });
        self.grow(local, allocated, 2 * self.stride.get());
        self.set_aside_private(local, &plan);
        let since_last = local.record.note_stride(heap.clock().now());
        let is_excused =
            heap.workers.size() > 0 && plan.excuses(allocated, since_last, heap.space.usage.heap());

        let mut stride = plan.stride(heap.threads.count());
        let state = local.take_up_round();
        if is_excused {
            local.hand_over();
            heap.wake_worker_if_due();
        } else if state.phase() != Phase::Off || heap.cycle.is_sweeping() || heap.wants_cycle() {
            local.sweep(1);
            let progress = Progress {
                start: heap.targets.heap_at_start(),
                heap: heap.space.usage.heap(),
                work: heap.grey.work(),
                helpers: heap.threads.count().min(heap.settings.cores as u64),
            };
            let overdrawn = allocated.saturating_sub(self.stride.get());
            if local.view().phase() >= Phase::Mark
                && let Some((shorter, work)) = plan.assist(progress, stride, overdrawn)
                // Work may turn up at any moment, unless a scope is holding the cycle up.
                && (assist(local, work) || !heap.targets.pressure(0, state.round()).is_held_up)
            {
                stride = shorter;
            }
            // Enough to get from the end of a cycle to the next one's Mark, or to begin a Close round
            // and judge it, whose steps are long.
            let steps = if state.phase() == Phase::Close { 2 } else { 4 };
            for _ in 0..steps {
                local.hand_over();
                if !local.drive(Caller::Inside) {
                    break;
                }
                local.take_up_round();
            }
            if self.promise.get() == 0 && brake::apply_inside(local, allocated) {
                // Enough to end the scope with, but not to run on through the next ones.
                stride = (stride / 8).max(STRIDE[0]);
            }
        }
        if heap.workers.size() == 0 {
            (heap.scavenger).release_some(
                &heap.space,
                heap.targets.expected_peak(),
                heap.clock().now(),
            );
        }
        self.stride.set(stride);
    }

    /// A large object has been allocated. The thread may never allocate again, and the pacer must know.
    pub fn note_large(&self, local: &Local, bytes: u64) {
        let heap = local.heap();
        local.with_allocator(|allocator| allocator.bill(&heap.space));
        self.grow(local, bytes, 0);
        self.end_stride();
        heap.wake_worker_if_due();
    }

    fn grow(&self, local: &Local, bytes: u64, doubtful: u64) {
        let mut size = self.size.get();
        size.grow(bytes, doubtful);
        self.size.set(size);
        self.change_promise(local, self.promise.get().saturating_sub(bytes));
        local.dues.owe_exit();
        let heap = local.heap();
        if bytes > 0 && heap.targets.plan().is_backlogged(heap.jobs.backlog()) {
            self.backlogged
                .set(self.backlogged.get().saturating_add(bytes));
            local.dues.owe(Due::Backlog);
            local.ask_to_yield();
        }
    }

    pub fn take_backlogged(&self) -> u64 {
        self.backlogged.take()
    }

    fn change_promise(&self, local: &Local, bytes: u64) {
        (local.heap().targets).change_promise(self.promise.replace(bytes), bytes);
    }

    fn change_set_aside(&self, local: &Local, bytes: u64) {
        (local.heap().space.usage).change_set_aside(self.set_aside.replace(bytes), bytes);
    }

    /// Keeps the spans that this scope will most likely rewind from starting a cycle.
    fn set_aside_private(&self, local: &Local, plan: &Plan) {
        // SAFETY: as in `Local::with_allocator`.
        let allocator = unsafe { &*local.record.allocator() };
        let is_private = !local.barrier.has_published(allocator);
        let bytes = plan.set_aside(allocator.private_bytes() * u64::from(is_private));
        self.change_set_aside(local, bytes);
        if bytes > 0 && local.heap().space.usage.heap() >= plan.trigger {
            local.ask_to_yield();
        }
    }

    /// What the scope that is about to open is expected to need, if it is large.
    pub fn take_expected(&self) -> u64 {
        self.expected.take()
    }

    /// Keeps room for the scope that is about to open.
    pub fn promise(&self, local: &Local, bytes: u64) {
        if bytes > 0 {
            self.change_promise(local, bytes);
            self.grow(local, 0, 0);
        }
    }

    #[inline]
    pub fn end_scope(&self, local: &Local) {
        if self.size.get().is_counted() || self.set_aside.get() > 0 {
            self.settle_scope(local);
        }
    }

    fn settle_scope(&self, local: &Local) {
        let (heap, mut size) = (local.heap(), self.size.get());
        if size.is_counted() {
            self.change_promise(local, 0);
            let private = local.with_allocator(|allocator| allocator.private_bytes());
            let private = private * u64::from(!local.barrier.is_publishing());
            let (expected, habit) = size.end(private, &heap.targets.plan());
            self.size.set(size);
            // A model's heap is all strides, and must not be paced by them.
            if expected > 0 && !cfg!(loom) {
                self.expected.set(expected);
                local.record.note_habit(habit);
                local.dues.owe(Due::Brake);
            }
        }
        if self.set_aside.get() > 0 {
            // Rule 13, at once, since the thread may never refill again.
            let published = local.barrier.take_published();
            local.with_allocator(|allocator| {
                allocator.rewind(&heap.space, published, true);
                allocator.free_dead(&heap.space, usize::MAX);
                allocator.bill(&heap.space);
            });
            self.change_set_aside(local, 0);
            heap.wake_worker_if_due();
        }
    }
}

/// Marks for up to `work`, and says whether there was anything to mark.
pub(super) fn assist(local: &Local, work: usize) -> bool {
    let heap = local.heap();
    let has_work = || local.with_marker(|marker| marker.is_touched()) || !heap.grey.is_empty();
    local
        .marking()
        .filter(|_| has_work())
        .is_some_and(|marking| {
            let mark = |marker: &mut Marker| {
                let done = marker.mark(marking, work);
                marker.donate(&heap.grey);
                marker.hand_over(&heap.grey, &heap.rounds);
                done > 0
            };
            local.timed(ActivityKind::Mark, || {
                heap.grey.as_marker(|| local.with_marker(mark))
            })
        })
}
