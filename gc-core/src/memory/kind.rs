//! What a span holds, and how many of its slots fit.

use super::PAGE;
use crate::sync::sized;
use crate::trace::TypeInfo;

/// Larger objects get a span each.
const LARGEST_SMALL: usize = 32 << 10;
const MOST_SLOTS: usize = sized(1 << 20, 3);

/// What a span holds.
#[derive(Clone, Copy)]
pub(crate) struct Kind {
    pub info: &'static TypeInfo,
    /// A multiple of `align`, and not zero, so that objects have distinct addresses.
    pub slot_size: usize,
    pub align: usize,
}

impl Kind {
    #[inline(always)]
    pub fn is_large(&self) -> bool {
        self.slot_size > LARGEST_SMALL || self.align > PAGE
    }

    /// The bytes of the shortest span that wastes at most an eighth on a slot that does not fit.
    pub fn least_span(&self) -> usize {
        if self.is_large() {
            return self.slot_size.next_multiple_of(PAGE);
        }
        let snug = |&bytes: &usize| {
            (bytes - self.side_bytes(1)) % self.slot_size <= bytes / 8 && bytes > self.slot_size
        };
        (PAGE..)
            .step_by(PAGE)
            .find(snug)
            .expect("eight slots are always snug")
    }

    pub(super) fn slots_in(&self, bytes: usize) -> usize {
        let each = self.slot_size + self.owned_entry_bytes();
        let most = (bytes * 8 / (each * 8 + 9)).min(MOST_SLOTS);
        (1..=most)
            .rfind(|slots| slots * self.slot_size + self.side_bytes(*slots) <= bytes)
            .expect("a span fits one slot")
    }

    /// Only a type with a destructor can own memory.
    pub(super) fn owned_entry_bytes(&self) -> usize {
        size_of::<u32>() * usize::from(self.info.drop.is_some())
    }

    /// The room for used bits and marks, in groups of 64 slots, and for what each slot owns.
    pub(super) fn side_bytes(&self, slots: usize) -> usize {
        slots.div_ceil(64) * (64 + 8) + (slots * self.owned_entry_bytes()).next_multiple_of(8)
    }
}

/// Where a span starts to fill. Addresses 4 KiB apart compete for one set of the first-level cache,
/// so each class starts an odd number of lines after the one before.
pub(super) fn first_slot(class: usize, slot_size: usize, slots: usize) -> usize {
    class * 23 * 64 % sized(4 << 10, 1) / slot_size % slots
}
