//! Allocation's slow path, which is where a thread sweeps and keeps pace with the collector.

use super::{Due, Local};
use crate::alloc::Request;
use crate::cycle::Caller;
use crate::memory::{Refusal, Span};
use crate::pacing::constants::{BYTES_PER_SWEEP, LONGEST_SWEEP, STRIDE, SWEEPS_PER_SPAN};
use crate::pacing::is_short_of_room;
use crate::protocol::Phase;
use crate::stats::ActivityKind;
use crate::trace::Address;

impl Local {
    /// Reserves a slot. The scope's round and colour may change on the way (rule 11).
    pub fn refill(&self, request: &Request) -> Result<Address, Refusal> {
        self.pace.keep(self);
        let stride = self.pace.stride();
        if !request.kind.is_large()
            && let Some(slot) =
                self.with_allocator(|allocator| allocator.take_held(request, stride))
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
        let (heap, size) = (self.heap(), request.kind.slot_size);
        self.sweep(SWEEPS_PER_SPAN + (size / BYTES_PER_SWEEP).min(LONGEST_SWEEP));
        let (published, has_left) = (self.barrier.take_published(), self.edges.take_has_left());
        let stride = self.pace.stride();
        let slot = self.with_allocator(|allocator| {
            allocator.rewind(&heap.space, published, has_left);
            allocator.take_new(&heap.space, request, stride)
        })?;
        if request.kind.is_large() {
            self.pace.note_large(self, size as u64);
        }
        self.watch_hard_limit();
        heap.workers.start();
        if heap.workers.size() > 0
            && (heap.scavenger).watch_growth(&heap.space, heap.targets.expected_peak())
        {
            heap.workers.wake();
        }
        Ok(slot)
    }

    fn watch_hard_limit(&self) {
        let heap = self.heap();
        if let Some(limit) = heap.settings.hard_limit {
            let grown = heap.targets.growth(heap.space.usage.heap());
            if is_short_of_room(limit, heap.space.in_use(), grown, self.pace.scope_so_far()) {
                self.owe_collection();
            }
        }
    }

    /// Keeps pace, before an object that owns these bytes is allocated. It is a refill (rule 11).
    #[inline(always)]
    pub fn admit_owned(&self, bytes: u64) -> Result<(), Refusal> {
        if bytes > 0 && self.pace.is_over(self, bytes) {
            return self.admit_owned_slowly(bytes);
        }
        Ok(())
    }

    #[cold]
    fn admit_owned_slowly(&self, bytes: u64) -> Result<(), Refusal> {
        let heap = self.heap();
        self.pace.begin_stride(self);
        self.watch_hard_limit();
        let is_passed = |&limit: &u64| heap.space.in_use() + bytes > limit;
        let passed = || heap.settings.hard_limit.filter(is_passed);
        let Some(limit) = passed()
            .inspect(|_| self.make_room())
            .and_then(|_| passed())
        else {
            return Ok(());
        };
        self.pace.end_stride();
        self.owe_collection();
        Err(Refusal::Limit(limit))
    }

    /// Notes what an object now owns, and says whether that has grown.
    ///
    /// # Safety
    ///
    /// The object is live, and no other thread is doing the same to it.
    #[inline(always)]
    pub unsafe fn set_owned(&self, object: Address, bytes: u64) -> bool {
        // SAFETY: the caller's promise.
        let (span, index) = unsafe { Span::locate(object) };
        if span.owned(index) == bytes {
            return false;
        }
        let growth = span.set_owned(index, bytes);
        self.with_allocator(|allocator| allocator.add_owned(growth));
        if growth > STRIDE[1].cast_signed() {
            self.pace.note_large(self, growth.cast_unsigned());
        }
        growth > 0
    }

    /// As `set_owned`, for an object that may be old.
    ///
    /// # Safety
    ///
    /// As for `set_owned`.
    #[inline(always)]
    pub unsafe fn change_owned(&self, object: Address, bytes: u64) -> bool {
        // SAFETY: the caller's promise.
        let (span, index) = unsafe { Span::locate(object) };
        let before = span.owned(index);
        if before != bytes && span.is_marked(index, self.epoch()) {
            let growth = bytes.wrapping_sub(before).cast_signed();
            self.with_allocator(|allocator| allocator.add_aged(growth));
        }
        // SAFETY: the caller's promise.
        unsafe { self.set_owned(object, bytes) }
    }

    /// Keeps pace after an object has grown, when it is too late to refuse.
    #[inline]
    pub fn note_growth(&self) {
        if self.pace.is_over(self, 0) {
            self.pace.begin_stride(self);
            self.watch_hard_limit();
        }
    }

    /// Does up to this many pieces of the sweep, if one is open.
    pub(super) fn sweep(&self, pieces: usize) -> bool {
        let mut left = 1..pieces;
        pieces > 0 && self.sweep_while(|| left.next().is_some())
    }

    /// Sweeps a piece, and more while `go_on`. Says whether there was any.
    pub(super) fn sweep_while(&self, mut go_on: impl FnMut() -> bool) -> bool {
        let heap = self.heap();
        let open = self.view().sweep().filter(|_| heap.cycle.is_sweeping());
        open.is_some_and(|sweep| {
            // SAFETY: it is this open scope's view.
            let sweep_some = || unsafe { heap.sweep_some(sweep) };
            self.timed(ActivityKind::Sweep, || {
                let any = sweep_some();
                while any && go_on() && sweep_some() {}
                any
            })
        })
    }

    /// Frees all that can be freed without this scope ending.
    #[cold]
    fn make_room(&self) {
        let space = &self.heap().space;
        self.with_allocator(|allocator| allocator.flush(space, allocator.colour()));
        for _ in 0..2 {
            if self.take_up_round().phase() == Phase::Close {
                self.drive(Caller::Inside);
                self.take_up_round();
            }
            self.sweep(usize::MAX);
            self.drive(Caller::Inside);
        }
        while space.trim_some() {}
    }

    fn owe_collection(&self) {
        self.dues.owe(Due::Collect);
        self.ask_to_yield();
    }

    /// Counts bytes outside the heap as allocated.
    pub fn charge(&self, bytes: u64) {
        self.heap().jobs.note_charge(bytes);
        self.with_allocator(|allocator| allocator.charge_external(bytes));
        self.pace.keep(self);
    }
}
