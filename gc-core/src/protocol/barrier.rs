//! Shading (rules 1 and 3), and the grey objects that it leaves with a thread.

use crate::memory::{Epoch, Span};
use crate::trace::{Address, Scan, Tracer};

/// One thread's share of the marking.
pub(crate) struct Marker {
    /// Its edges are the mark stack.
    pub tracer: Tracer,
    /// Objects that the barrier marked, still to be scanned.
    pub grey: Vec<Address>,
    /// Whether this marker has held grey work since it last spoiled the round (rule 4).
    pub touched: bool,
    /// Bytes marked since they were last added to the tally.
    pub bytes: u64,
    /// Apart from the mark stack, so that a `Trace` that panics in the barrier leaves nothing on it.
    scratch: Tracer,
}

impl Marker {
    pub fn new() -> Self {
        Self {
            tracer: Tracer::new(),
            grey: Vec::new(),
            touched: false,
            bytes: 0,
            scratch: Tracer::new(),
        }
    }

    /// An empty tracer, whose finds are not marked.
    #[inline]
    pub fn scratch(&mut self) -> &mut Tracer {
        self.scratch.edges.clear();
        self.scratch.ephemerons.clear();
        &mut self.scratch
    }

    /// Says whether the target was white.
    ///
    /// # Safety
    ///
    /// `target` is in a live object, and the last cycle's sweep is over.
    #[inline]
    pub unsafe fn shade(&mut self, target: Address, epoch: Epoch) -> bool {
        // SAFETY: the caller's promise.
        let span = unsafe { Span::of(target) };
        let index = span.index_of(target);
        if span.is_marked(index, epoch) {
            return false;
        }
        span.mark(index, epoch);
        self.bytes += span.slot_size as u64;
        self.touched = true;
        if span.scan.is_some() {
            self.grey.push(span.object(index));
        }
        true
    }

    /// Shades each pointer in a value, and says whether any was white.
    ///
    /// # Safety
    ///
    /// `scan` suits the live value at `value`, and the last cycle's sweep is over.
    #[inline]
    pub unsafe fn shade_all(&mut self, value: Address, scan: Scan, epoch: Epoch) -> bool {
        // SAFETY: the caller's promise.
        unsafe { scan(value, self.scratch()) };
        let mut any = false;
        while let Some(edge) = self.scratch.edges.pop() {
            // SAFETY: a live value points to live objects.
            any |= unsafe { self.shade(edge, epoch) };
        }
        any
    }
}
