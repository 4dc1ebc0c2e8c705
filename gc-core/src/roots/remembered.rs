//! What a minor cycle starts from besides the roots (rule 16).

use crate::sync::sized;
use crate::trace::{Address, Scan, Tracer};

/// Entries on one thread, which take 2 MiB. A minor cycle would not pay with more.
const MOST: usize = sized(128 << 10, 4);
/// Entries that a marker scans at once.
const PIECE: usize = sized(256, 1);

/// Places that may hold young pointers, each with the scan that suits it.
#[derive(Default)]
pub(crate) struct Remembered(Vec<(Address, Scan)>);

impl Remembered {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.0.len() >= MOST
    }

    /// # Safety
    ///
    /// `scan` suits `place` until the next cycle has ended.
    #[inline]
    pub unsafe fn add(&mut self, place: Address, scan: Scan) {
        self.0.push((place, scan));
    }

    /// # Safety
    ///
    /// `target` is in a live object that has been published.
    #[inline]
    pub unsafe fn add_target(&mut self, target: Address) {
        // SAFETY: only a cycle can free it.
        unsafe { self.add(target, |target, tracer| tracer.visit(target)) };
    }

    pub fn split_off_piece(&mut self) -> Self {
        Self(self.0.split_off(self.0.len().saturating_sub(PIECE)))
    }

    pub fn places(&self) -> impl Iterator<Item = Address> {
        self.0.iter().map(|&(place, _)| place)
    }

    /// Reports the pointers in each place, and returns how many places there were.
    ///
    /// # Safety
    ///
    /// The cycle that they were remembered for is running.
    pub unsafe fn scan(self, tracer: &mut Tracer) -> usize {
        // SAFETY: the promise made to `add`.
        (self.0.iter()).for_each(|&(place, scan)| unsafe { scan(place, tracer) });
        self.0.len()
    }
}
