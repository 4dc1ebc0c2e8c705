//! Running the destructors of dead objects.

use super::Usage;
use crate::memory::SpanRef;
use crate::process::contain_panic;

/// Freed bytes are taken off the heap's shared count in batches of this many.
const DISOWN_BYTES: u64 = 64 << 10;

/// A span whose dead objects still need dropping. It is in no list, so their slots are not reused.
pub(crate) struct Condemned {
    span: SpanRef,
    /// Groups of slots, last first: the first index, and a bit mask from it.
    dead: Vec<(usize, u64)>,
    /// What they took as the span was condemned: their slots, and what they own.
    slot_bytes: u64,
    owned_bytes: u64,
}

impl Condemned {
    pub(super) fn new(span: SpanRef, mut dead: Vec<(usize, u64)>) -> Self {
        let (mut slot_bytes, mut owned_bytes) = (0, 0);
        for mut group in dead.iter().copied() {
            while let Some(index) = take_first(&mut group) {
                slot_bytes += span.slot_size as u64;
                owned_bytes += span.owned(index);
            }
        }
        dead.reverse();
        Self {
            span,
            dead,
            slot_bytes,
            owned_bytes,
        }
    }

    pub fn bytes(&self) -> u64 {
        self.slot_bytes + self.owned_bytes
    }

    pub fn bytes_each(&self) -> u64 {
        self.bytes() / (self.slot_bytes / self.span.slot_size as u64).max(1)
    }

    /// Drops each dead object once, asking after each whether to `go_on`. Says whether all are gone.
    pub fn run(&mut self, usage: &Usage, mut go_on: impl FnMut() -> bool) -> bool {
        let mut freed = 0;
        while let (Some(destroy), Some(group)) = (self.span.info.drop, self.dead.last_mut()) {
            let Some(index) = take_first(group) else {
                self.dead.pop();
                crate::system::merge_freed_blocks();
                continue;
            };
            // SAFETY: the object is dead and intact, and has just left the list.
            contain_panic(|| unsafe { destroy(self.span.object(index)) });
            freed += self.span.set_owned(index, 0).unsigned_abs();
            if freed >= DISOWN_BYTES {
                usage.disown(std::mem::take(&mut freed));
            }
            if !go_on() {
                break;
            }
        }
        usage.disown(freed);
        self.dead.iter().all(|&(_, mask)| mask == 0)
    }

    pub(super) fn into_span(self) -> SpanRef {
        assert!(
            self.dead.iter().all(|&(_, mask)| mask == 0),
            "the destructors have run"
        );
        self.span
    }
}

fn take_first((first, mask): &mut (usize, u64)) -> Option<usize> {
    let index = (*mask != 0).then(|| *first + mask.trailing_zeros() as usize)?;
    *mask &= *mask - 1;
    Some(index)
}
