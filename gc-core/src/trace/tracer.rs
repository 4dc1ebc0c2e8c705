//! The buffer that a value reports its pointers into.

use super::Address;
use super::seen::Seen;

/// Collects the pointers that a value reports. Pass it on to each field's `trace`.
pub struct Tracer {
    /// Strong pointers, each to an object or into one.
    pub(crate) edges: Vec<Address>,
    /// Values that live only as long as their keys do, as `(key, value)`.
    pub(crate) ephemerons: Vec<(Address, Address)>,
    /// Mutexes that were locked, so that their contents went unreported.
    pub(crate) contended: Vec<Address>,
    /// Slices too long to scan in one go.
    pub(crate) long_slices: Vec<Address>,
    /// Bytes that the traced values own outside the heap.
    pub(crate) external: u64,
    /// The shared `Arc`s that the trace under way has entered. It is empty between traces.
    pub(super) seen: Seen,
}

impl Tracer {
    pub(crate) fn new() -> Self {
        Self {
            edges: Vec::new(),
            ephemerons: Vec::new(),
            contended: Vec::new(),
            long_slices: Vec::new(),
            external: 0,
            seen: Seen::default(),
        }
    }

    #[inline(always)]
    pub(crate) fn visit(&mut self, target: Address) {
        self.edges.push(target);
    }
}
