//! The word that says which of a group's eight slots may hold a hash.
//!
//! The low seven bits of each byte are a slot's tag, or zero if it is free. The top bits together
//! count the entries that found the group full and went on to the next. A search ends at a group
//! that none has passed, so a removal leaves no tombstone.

use crate::Trace;
use crate::sync::sized;

pub(super) const SLOTS: usize = sized(8, 2);
const EACH_SLOT: u64 = (u64::MAX / 0xff) >> (64 - 8 * SLOTS);
const TAGS: u64 = EACH_SLOT * 0x7f;
/// A count that fills these bits has lost track, and stays.
const PASSED: u64 = EACH_SLOT << 7;

#[derive(Clone, Copy, Default, Trace)]
pub(super) struct Control(pub u64);

/// Some of a group's slots, as the top bit of each one's byte.
#[derive(Clone, Default)]
pub(super) struct Slots(u64);

#[inline(always)]
fn tag(hash: u64) -> u64 {
    (hash & 0x7f).max(1)
}

impl Control {
    #[inline(always)]
    fn tagged(self, tag: u64) -> Slots {
        let differences = (self.0 & TAGS) ^ (tag * EACH_SLOT);
        Slots(!(differences + TAGS) & PASSED)
    }

    #[inline(always)]
    pub fn matching(self, hash: u64) -> Slots {
        self.tagged(tag(hash))
    }

    #[inline(always)]
    pub fn free(self) -> Slots {
        self.tagged(0)
    }

    #[inline(always)]
    pub fn in_use(self) -> Slots {
        Slots(self.free().0 ^ PASSED)
    }

    #[inline(always)]
    pub fn with(self, slot: usize, hash: u64) -> Self {
        Self(self.0 | tag(hash) << (slot * 8))
    }

    #[inline(always)]
    pub fn without(self, slot: usize) -> Self {
        Self(self.0 & !(0x7f << (slot * 8)))
    }

    #[inline(always)]
    pub fn was_passed(self) -> bool {
        self.0 & PASSED != 0
    }

    #[inline]
    pub fn passed_once_more(self) -> Self {
        // The carry runs through the tags' bits.
        self.with_passed((self.0 | TAGS).wrapping_add(1))
    }

    #[inline]
    pub fn passed_once_less(self) -> Self {
        self.with_passed((self.0 & PASSED) - 1)
    }

    #[inline]
    fn with_passed(self, count: u64) -> Self {
        match self.0 & PASSED {
            PASSED => self,
            _ => Self(self.0 & TAGS | count & PASSED),
        }
    }
}

impl Slots {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0 == 0
    }
}

impl Iterator for Slots {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let slot = (!self.is_empty()).then(|| self.0.trailing_zeros() as usize / 8)?;
        self.0 &= self.0 - 1;
        Some(slot)
    }
}
