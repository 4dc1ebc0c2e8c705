//! The marking work that threads share.

use std::ops::Range;

use crossbeam_utils::CachePadded;

use crate::sync::{Gauge, Mutex, Queue};
use crate::trace::Address;

pub(crate) enum Work {
    /// Pointers whose targets may be white.
    Edges(Vec<Address>),
    /// Objects that are marked and not yet scanned.
    Objects(Vec<Address>),
    /// Items of a long slice.
    Piece(Address, Range<usize>),
    /// Chunks of the root table.
    Roots(Range<usize>),
}

#[derive(Default)]
pub(crate) struct Grey {
    pub queue: Queue<Work>,
    /// Ephemerons whose keys were white when they were scanned, as `(key, value)`.
    pub ephemerons: Mutex<Vec<(Address, Address)>>,
    pub tally: CachePadded<Tally>,
}

/// How far this cycle's marking has come.
#[derive(Default)]
pub(crate) struct Tally {
    pub bytes: Gauge,
    /// Pointers followed, by anyone and in the background.
    pub work: Gauge,
    pub background_work: Gauge,
    /// Threads that are marking now. It only spares rounds that they would spoil.
    pub markers: Gauge,
}

impl Grey {
    /// Forgets the last cycle, and whatever its scopes shaded after it had ended.
    pub fn reset(&self) {
        while self.queue.pop().is_some() {}
        *self.ephemerons.lock() = Vec::new();
        for gauge in [
            &self.tally.bytes,
            &self.tally.work,
            &self.tally.background_work,
        ] {
            gauge.set(0);
        }
    }
}
