//! The refill of a heap that is being profiled.

use crate::alloc::{Profiler, Request};
use crate::memory::Refusal;
use crate::mutator::Local;
use crate::trace::Address;

/// Samples the object if its turn has come, and ends the new runs before the next that is due.
#[cold]
pub(super) fn refill_sampled(
    local: &Local,
    profiler: &Profiler,
    request: &Request,
) -> Result<Address, Refusal> {
    let draw_gap = || profiler.draw_gap(request.kind.slot_size);
    // Asked first, since the refill may flush the cursor.
    let is_due = local.with_allocator(|allocator| allocator.is_due(request));
    let slot = local.refill(request)?;
    // An object that the last gap did not cover has the usual chance.
    if is_due || draw_gap() == 0 {
        profiler.record(request.kind);
    }
    let gap = draw_gap();
    local.with_allocator(|allocator| allocator.cut_after(request, gap));
    Ok(slot)
}
