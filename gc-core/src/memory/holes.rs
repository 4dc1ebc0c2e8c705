//! The pages that a span has given up while its other pages still hold objects.
//!
//! The span keeps its geometry, so markers are none the wiser. Each slot that overlaps a hole has its
//! used bit set, so that it is never handed out. Offsets are in bytes from the span's start.

use std::ops::Range;

use super::PAGE;
use super::bits::{find_bit, flip_bits};

/// A span is sparse if one in this many of the pages that it still has are empty.
const SPARSE_PARTS: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Holes {
    /// A bit for each page.
    mask: u64,
    /// The slots that overlap them.
    taken: usize,
    pages: usize,
    /// How many could be holes: those before the side area.
    candidates: usize,
    slots: usize,
    slot_size: usize,
}

impl Holes {
    pub fn none(len: usize, slots: usize, slot_size: usize, side: usize) -> Self {
        Self {
            mask: 0,
            taken: 0,
            pages: len / PAGE,
            candidates: if slots > 1 { (side / PAGE).min(63) } else { 0 },
            slots,
            slot_size,
        }
    }

    pub fn taken(&self) -> usize {
        self.taken
    }

    /// The runs of pages that the span still has.
    pub fn kept(self) -> impl Iterator<Item = Range<usize>> {
        let end = self.pages * PAGE;
        let mut from = 0;
        let holes = runs(self.mask).chain(std::iter::once(end..end));
        (holes.map(move |hole| std::mem::replace(&mut from, hole.end)..hole.start))
            .filter(|run| !run.is_empty())
    }

    /// Clears the used bits of the holes' slots, or sets them again.
    #[inline]
    pub fn flip(&self, bits: &mut [u64]) {
        runs(self.mask).for_each(|hole| flip_bits(bits, self.slots_in(hole)));
    }

    pub fn is_sparse(&self, bits: &mut [u64], used: usize) -> bool {
        let enough = (self.pages - self.mask.count_ones() as usize).div_ceil(SPARSE_PARTS);
        (self.slots - used) * self.slot_size + PAGE >= enough * PAGE
            && (self.empty(bits) & !self.mask).count_ones() as usize >= enough
    }

    /// Makes a hole of each empty page, and returns the new ones.
    pub fn widen(
        &mut self,
        bits: &mut [u64],
        used: &mut usize,
    ) -> impl Iterator<Item = Range<usize>> + use<> {
        let (empty, old) = (self.empty(bits), *self);
        self.mask = empty;
        self.taken = runs(empty).map(|hole| self.slots_in(hole).len()).sum();
        old.flip(bits);
        self.flip(bits);
        *used += self.taken - old.taken;
        runs(empty & !old.mask)
    }

    /// The pages that no object touches, holes included.
    fn empty(&self, bits: &mut [u64]) -> u64 {
        self.flip(bits);
        let is_empty = |&page: &usize| {
            let slots = self.slots_in(page * PAGE..(page + 1) * PAGE);
            find_bit(bits, slots.clone(), true) == slots.end
        };
        let empty = (0..self.candidates)
            .filter(is_empty)
            .map(|page| 1 << page)
            .sum();
        self.flip(bits);
        empty
    }

    /// No two holes share a slot, since any page between them would be empty too.
    fn slots_in(&self, run: Range<usize>) -> Range<usize> {
        (run.start / self.slot_size).min(self.slots)
            ..run.end.div_ceil(self.slot_size).min(self.slots)
    }
}

/// The top bit is clear.
fn runs(mut mask: u64) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = (mask != 0).then(|| mask.trailing_zeros())?;
        let end = start + (mask >> start).trailing_ones();
        mask &= u64::MAX << end;
        Some(start as usize * PAGE..end as usize * PAGE)
    })
}
