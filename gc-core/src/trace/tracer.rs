//! The buffer that a value reports its pointers into.

use super::seen::Seen;
use super::{Address, Rest};

/// What allocators round a buffer up to on 64-bit systems, at the least.
pub(crate) const GRAIN: u64 = 16;

/// Memory that a value owns outside the heap.
#[derive(Clone, Copy, Default)]
pub(crate) struct Owned {
    pub bytes: u64,
    /// The elements that were visited to find that out.
    pub parts: usize,
}

impl Owned {
    #[inline(always)]
    pub(super) fn add_buffer(&mut self, bytes: usize) {
        self.bytes += (bytes as u64).next_multiple_of(GRAIN);
    }
}

/// The pointers in a value, as far as the barrier cares.
#[derive(Clone, Copy)]
pub(crate) enum Pointers {
    None,
    One(Address),
    /// More, or else only `trace` can tell.
    Unknown,
}

/// Collects the pointers that a value reports. Pass it on to each field's `trace`.
pub struct Tracer {
    /// Strong pointers, each to an object or into one.
    pub(crate) edges: Vec<Address>,
    /// Values that live only as long as their keys do, as `(key, value)`.
    pub(crate) ephemerons: Vec<(Address, Address)>,
    /// Mutexes that were locked, so that their contents went unreported.
    pub(crate) contended: Vec<Address>,
    /// What did not fit in a piece, and the bytes that still do. A measure's room is in parts.
    pub(crate) rests: Vec<Rest>,
    pub(super) room_in_piece: usize,
    /// A few shared values that have a rest already. It is emptied before a cycle can end.
    pub(crate) recently_shared: [usize; 4],
    /// Bytes outside the heap: of `Charge`s, and for a marker of what its objects own.
    pub(crate) external: u64,
    pub(super) owned: Owned,
    pub(super) counted: Pointers,
    /// The shared `Arc`s that the trace under way has entered. It is empty between traces.
    pub(super) seen: Seen,
}

impl Tracer {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self {
            edges: Vec::new(),
            ephemerons: Vec::new(),
            contended: Vec::new(),
            rests: Vec::new(),
            room_in_piece: 0,
            recently_shared: [0; _],
            owned: Owned::default(),
            counted: Pointers::None,
            external: 0,
            seen: Seen::default(),
        }
    }

    #[inline(always)]
    pub(crate) fn visit(&mut self, target: Address) {
        self.edges.push(target);
    }
}
