//! Marking what dead objects lead to, between a cycle's end and its sweep (rule 18).

use super::Grey;
use super::follow::follow_edges;
use crate::memory::Epoch;
use crate::process::catch_panic;
use crate::sync::sized;
use crate::trace::Tracer;

/// Pointers in one piece. Weak pointers wait meanwhile.
const PIECE: usize = sized(1024, 2);

/// Marks a piece of what the tracer holds, and returns its bytes, or `None` if a `Trace` panicked.
///
/// # Safety
///
/// The cycle has ended, its watches are cleared, nothing is swept yet, and the next cycle is whole.
pub(crate) unsafe fn revive_some(grey: &Grey, epoch: Epoch, tracer: &mut Tracer) -> Option<u64> {
    let mut bytes = 0;
    let mark = || {
        if tracer.edges.is_empty()
            && let Some(rest) = tracer.rests.pop()
        {
            let rest = rest.resume(|shared| grey.claim(shared), tracer);
            tracer.rests.extend(rest);
        }
        // SAFETY: no thread can change a dead object, so it needs no barrier. An `Arc` may lead on to
        // newborns, which a whole cycle will take for white whatever is done to them here.
        (_, bytes) = unsafe { follow_edges(tracer, epoch, PIECE, &mut |_, _| {}) };
    };
    let outcome = catch_panic(mark).map_err(|payload| grey.keep_payload(payload));
    // A pair that still has its key has a live one. A mutex that is locked is a newborn's.
    let values = tracer.ephemerons.drain(..).map(|(_, value)| value);
    tracer.edges.extend(values);
    tracer.contended.clear();
    let external = std::mem::take(&mut tracer.external);
    outcome.ok().map(|()| bytes.saturating_add(external))
}
