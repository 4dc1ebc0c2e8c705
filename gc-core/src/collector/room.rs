//! Keeps garbage from filling a hard limit.
//!
//! An open scope cannot wait for a cycle, so by the time that an allocation fails it is too late to
//! collect. A thread that would soon fail collects before its next scope instead.

use super::Local;
use crate::alloc::Request;

impl Local {
    /// Called once a span has been taken, which may be the first since the thread `left_scope`.
    pub(super) fn watch_room(&self, request: &Request, left_scope: bool) {
        let heap = self.heap();
        let Some(limit) = heap.settings.hard_limit else {
            return;
        };
        let usage = &heap.space.usage;
        let allocated = usage.allocated_bytes.balance();
        if left_scope {
            let taken = request.kind.slot_size as u64;
            self.allocated_before.set(allocated.saturating_sub(taken));
        }
        // The next scope is expected to need about as much as this one has so far.
        let appetite = allocated.saturating_sub(self.allocated_before.get());
        // Pages, since scattered survivors can fill them while the heap is far below its goal.
        let room = limit.saturating_sub(heap.space.with_pages(|pages| pages.used) as u64);
        // A heap that is nearly all live collects each time that its room halves, and no more often.
        let grown = (usage.heap.balance()).saturating_sub(heap.targets.heap_at_end.get());
        if room < appetite + appetite / 4 + limit / 32 && room < grown + appetite {
            self.owe_collection();
        }
    }
}
