//! The marker's inner loop.
//!
//! An edge costs two cache misses, for its mark and its object. So edges go in batches: one batch's
//! lines load while the one before it is marked and scanned.

use std::hint::select_unpredictable;
use std::mem::MaybeUninit;

use crate::memory::{Epoch, Span, prefetch};
use crate::sync::sized;
use crate::trace::{Address, Tracer};

const BATCH: usize = sized(128, 1);
/// More than the first cache line of a longer object is asked for.
const LONG_OBJECT: usize = 128;

/// Follows up to `budget` edges, and returns how many, and the bytes that it marked. `on_mark` sees
/// each object that it marks.
///
/// # Safety
///
/// Every edge is in a live object, and every open scope has its barrier on (rule 2), or else
/// this is rule 18.
#[inline(always)]
pub(super) unsafe fn follow_edges(
    tracer: &mut Tracer,
    epoch: Epoch,
    budget: usize,
    on_mark: &mut impl FnMut(Address, &mut Tracer),
) -> (usize, u64) {
    let mut slots = [[MaybeUninit::uninit(); BATCH]; 2];
    let [mut loading, mut loaded] = slots.each_mut();
    let (mut work, mut bytes, mut ready) = (0, 0, 0);

    loop {
        let mut count = tracer.edges.len().min(BATCH).min(budget - work);
        if count == 0 && ready == 0 {
            break;
        }
        work += count;
        let rest = tracer.edges.len() - count;
        for (&edge, slot) in tracer.edges[rest..].iter().zip(&mut *loading) {
            // SAFETY: the caller's promise. Nothing is swept before the cycle ends.
            let (span, index) = unsafe { Span::locate(edge) };
            span.prefetch_mark(index);
            // An object with no pointers is never read, and its span is in the cache already.
            let cached = Address::of(span);
            prefetch(select_unpredictable(span.scan.is_some(), edge, cached));
            if span.slot_size > LONG_OBJECT && span.scan.is_some() {
                (1..4).for_each(|line| prefetch(edge + line * 64));
            }
            slot.write((span, index));
        }
        tracer.edges.truncate(rest);
        if ready == 0 && rest == 0 {
            // There is nothing to do meanwhile, as in a list.
            std::mem::swap(&mut loading, &mut loaded);
            ready = std::mem::take(&mut count);
        }

        // SAFETY: the last turn wrote this many.
        for &(span, index) in unsafe { loaded[..ready].assume_init_ref() } {
            if span.is_marked(index, epoch) {
                continue;
            }
            let (object, size, scan) = (span.object(index), span.slot_size, span.scan);
            // SAFETY: the caller's promise.
            unsafe { span.mark(index, epoch) };
            bytes += size;
            on_mark(object, tracer);
            // SAFETY: it is live, and this is its span's scan.
            scan.inspect(|scan| unsafe { scan(object, tracer) });
        }
        std::mem::swap(&mut loading, &mut loaded);
        ready = count;
    }
    (work, bytes as u64)
}
