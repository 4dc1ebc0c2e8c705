//! Telling the pacer of memory outside the heap.

use std::marker::PhantomData;

use super::{Brand, Mutator};
use crate::{CellAlign, Rootable, Trace, Tracer};

/// The most that one charge counts for, so that sums of them cannot overflow.
const LARGEST: u64 = 1 << 40;

/// Bytes that an object owns where the collector cannot see them: in a C library, a skipped field or
/// a type with a hand-written `Trace`. Keep it in a field beside the buffer. What std's types own is
/// counted without one.
///
/// They count as allocated when [`Mutator::charge`] makes it, and as live in each cycle that finds
/// it. They bring cycles forward, under `GOGC` and the soft limit, but never fail an allocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Charge<'gc>(u64, Brand<'gc>);

impl<'gc> Charge<'gc> {
    /// Makes it stand for `bytes`, and counts any growth as allocated. To resize one that is in the
    /// heap, keep it in a [`GcMutex`](crate::GcMutex) or a [`GcCell`](crate::GcCell).
    pub fn resize(&mut self, cx: &Mutator<'gc>, bytes: usize) {
        let old = std::mem::replace(&mut self.0, (bytes as u64).min(LARGEST));
        cx.local.charge(self.0.saturating_sub(old));
    }

    /// How many bytes it stands for.
    pub fn bytes(self) -> u64 {
        self.0
    }
}

// SAFETY: it holds no pointer. Its brand makes the types that hold it be scanned.
unsafe impl<'gc> Trace<'gc> for Charge<'gc> {
    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        tracer.external = tracer.external.saturating_add(self.0);
    }
}

// SAFETY: only the brand changes.
unsafe impl Rootable for Charge<'_> {
    type Of<'a> = Charge<'a>;
}

impl CellAlign for Charge<'_> {
    type Align = ();
}

impl<'gc> Mutator<'gc> {
    /// Counts `bytes` outside the heap, up to a tebibyte, as allocated.
    pub fn charge(&self, bytes: usize) -> Charge<'gc> {
        let bytes = (bytes as u64).min(LARGEST);
        self.local.charge(bytes);
        Charge(bytes, PhantomData)
    }
}
