//! Running the destructors of dead objects.

use crate::memory::SpanRef;
use crate::process::contain_panic;

/// A span whose dead objects still need dropping. It is in no list, so their slots are not reused.
pub(crate) struct Condemned {
    pub(super) span: SpanRef,
    /// Groups of slots: the first index, and a bit mask from it.
    pub(super) dead: Vec<(usize, u64)>,
}

impl Condemned {
    pub fn bytes(&self) -> u64 {
        self.dead
            .iter()
            .map(|(_, mask)| u64::from(mask.count_ones()))
            .sum::<u64>()
            * self.span.slot_size as u64
    }

    /// Drops each dead object once, calling `progressed` after each.
    pub fn run(&mut self, mut progressed: impl FnMut()) {
        let Some(destroy) = self.span.info.drop else {
            return;
        };
        for (first, mut mask) in self.dead.drain(..) {
            while mask != 0 {
                let object = self.span.object(first + mask.trailing_zeros() as usize);
                mask &= mask - 1;
                // SAFETY: the object is dead and intact, and has just left the list.
                contain_panic(|| unsafe { destroy(object) });
                progressed();
            }
        }
    }
}
