//! Allocation's slow path, which is where a thread sweeps and keeps pace with the collector.

use super::Local;
use super::cycle::Caller;
use crate::alloc::Request;
use crate::memory::Refusal;
use crate::protocol::Phase;
use crate::stats::ActivityKind;
use crate::sync::sized;
use crate::trace::Address;

/// Pieces of sweeping that one new span may cost.
const SWEEPS_PER_SPAN: usize = sized(2, 1);

impl Local {
    /// Reserves a slot. The scope's round and colour may change on the way (rule 11).
    pub(crate) fn refill(&self, request: &Request) -> Result<Address, Refusal> {
        let large = request.kind.is_large();
        if !large
            && let Some(slot) =
                self.with_allocator(|allocator| allocator.cursors.bump_displaced(request))
        {
            return Ok(slot);
        }
        self.heap().follow_fork();
        if self.with_allocator(|allocator| allocator.unbilled()) >= self.stride.get() as u64 {
            self.pace();
        }
        if !large
            && let Some(slot) =
                self.with_allocator(|allocator| allocator.take_held(request, self.stride.get()))
        {
            return Ok(slot);
        }
        self.take_new(request).or_else(|_| {
            self.make_room();
            self.take_new(request)
                .inspect_err(|_| self.owe_collection())
        })
    }

    fn take_new(&self, request: &Request) -> Result<Address, Refusal> {
        let heap = self.heap();
        // Sweeping keeps up with the size of what is taken, so that a large object finds dead ones' pages.
        self.sweep(SWEEPS_PER_SPAN + (request.kind.slot_size >> 19).min(64));
        let published = self.published.replace(self.shared_out.get());
        let left_scope = self.left_scope.take();
        let slot = self.with_allocator(|allocator| {
            allocator.rewind(&heap.space, published, left_scope);
            allocator.take_new(&heap.space, request, self.stride.get())
        })?;
        if request.kind.is_large() {
            // The thread may never allocate again, and the pacer must know.
            self.with_allocator(|allocator| allocator.bill(&heap.space));
            self.note_growth(request.kind.slot_size as u64, 0);
            self.stride.set(0);
            if heap.wants_cycle() {
                heap.workers.wake();
            }
        }
        self.watch_room(request, left_scope);
        heap.start_workers();
        heap.watch_growth();
        Ok(slot)
    }

    /// Does up to this many pieces of the sweep, if one is open.
    pub(super) fn sweep(&self, pieces: usize) -> bool {
        let heap = self.heap();
        let open = self
            .view()
            .sweep()
            .filter(|_| heap.cycles.sweeping.get() != 0);
        open.is_some_and(|sweep| {
            self.timed(ActivityKind::Sweep, || {
                (0..pieces).take_while(|_| heap.sweep_some(sweep)).count() > 0
            })
        })
    }

    /// Frees all that can be freed without this scope ending.
    #[cold]
    fn make_room(&self) {
        let heap = self.heap();
        self.with_allocator(|allocator| allocator.flush(&heap.space, allocator.colour()));
        for _ in 0..2 {
            if self.take_up_round().phase() == Phase::Close {
                heap.drive(Caller::Inside, self);
                self.take_up_round();
            }
            self.sweep(usize::MAX);
            heap.drive(Caller::Inside, self);
        }
    }

    /// Has this thread collect before it opens its next scope.
    pub(super) fn owe_collection(&self) {
        self.owes_collection.set(true);
        self.must_yield.set(true);
        self.flag_exit();
    }

    /// Counts bytes outside the heap as allocated.
    pub(crate) fn charge(&self, bytes: u64) {
        if self.with_allocator(|allocator| {
            allocator.charge_external(bytes);
            allocator.unbilled()
        }) >= self.stride.get() as u64
        {
            self.heap().follow_fork();
            self.pace();
        }
    }
}
