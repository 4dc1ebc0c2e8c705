//! A quick guess at how much a value keeps alive.

use crate::memory::Span;
use crate::trace::{Trace, Tracer};

/// The most objects that are looked at, and the largest that is looked into.
const OBJECTS: usize = 16;
const SMALL: usize = 256;

/// The bytes of the first few objects that a value leads to.
///
/// # Safety
///
/// The caller is in a scope that holds the value's pointers. The tracer is empty.
pub(crate) unsafe fn nearby_bytes<'gc>(value: &impl Trace<'gc>, tracer: &mut Tracer) -> u64 {
    value.trace(tracer);
    let (mut bytes, mut met) = (0, 0);
    while met < OBJECTS
        && let Some(&edge) = tracer.edges.get(met)
    {
        // SAFETY: the scope could have followed the pointer itself.
        let (span, index) = unsafe { Span::locate(edge) };
        if !tracer.edges[..met].contains(&edge) {
            bytes += span.slot_size as u64 + span.owned(index);
            if (span.info.has_pointers)()
                && span.slot_size as u64 + span.owned(index) <= SMALL as u64
            {
                // SAFETY: as above.
                unsafe { (span.info.scan)(span.object(index), tracer) };
            }
        }
        met += 1;
    }
    tracer.contended.clear();
    bytes
}
