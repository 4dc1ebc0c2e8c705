//! Mark bytes. A slot is marked when its byte holds the cycle's epoch, so nothing needs clearing,
//! and marks stick for as long as the epoch does.
//!
//! Accesses are relaxed: a lost race only repeats a scan, and the rounds order every mark before
//! the sweep that reads it.

use std::ops::Range;

use super::bits::take_lowest_run;
use crate::sync::{AtomicU8, Relaxed, sized};
use crate::trace::Address;

/// Names a whole cycle and the minor ones after it. Zero is no cycle's, and so is white in all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Epoch(pub u8);

impl Epoch {
    pub const WHITE: Self = Self(0);
    pub const FIRST: Self = Self(1);
    /// At least 3, so that the previous, present and next epochs differ.
    pub const LAST: u8 = sized(251, 3) as u8;

    #[inline]
    pub fn next(self) -> Self {
        Self(if self.0 == Self::LAST { 1 } else { self.0 + 1 })
    }

    #[inline]
    pub fn previous(self) -> Self {
        Self(if self.0 == 1 { Self::LAST } else { self.0 - 1 })
    }
}

/// A span's mark bytes. Every index passed in is one of its slots.
pub(super) struct Marks {
    first: *const AtomicU8,
    /// loom's atomics cannot live in a mapping.
    #[cfg(loom)]
    owned: Vec<AtomicU8>,
}

impl Marks {
    #[inline(always)]
    fn byte(&self, index: usize) -> &AtomicU8 {
        // SAFETY: there is a byte for each slot, and it lasts as long as the span.
        unsafe { &*self.first.add(index) }
    }

    #[inline(always)]
    pub fn address(&self, index: usize) -> Address {
        Address::of(self.first.wrapping_add(index))
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Epoch {
        Epoch(self.byte(index).load(Relaxed))
    }

    #[inline(always)]
    pub fn set(&self, index: usize, epoch: Epoch) {
        self.byte(index).store(epoch.0, Relaxed);
    }

    /// Returns which of the `used` slots among the 64 from `first` are unmarked, and clears what
    /// earlier epochs left in them.
    ///
    /// # Safety
    ///
    /// No thread is marking in this span, and nothing points to an unmarked slot.
    #[inline]
    pub unsafe fn whiten_dead(&self, first: usize, used: u64, epoch: Epoch) -> u64 {
        // SAFETY: the caller's promise.
        unsafe {
            let dead = used & !self.marked_bits(first, epoch);
            let mut stale = dead & !self.marked_bits(first, Epoch::WHITE);
            if dead == u64::MAX {
                self.fill(first..first + 64, Epoch::WHITE);
                return dead;
            }
            while stale != 0 {
                let run = take_lowest_run(&mut stale, 64);
                self.fill(first + run.start..first + run.end, Epoch::WHITE);
            }
            dead
        }
    }
}

#[cfg(not(loom))]
impl Marks {
    /// # Safety
    ///
    /// The span owns `slots` bytes at `storage`, rounded up to 64.
    pub unsafe fn new(storage: Address, slots: usize) -> Self {
        let marks = Self {
            first: storage.pointer(),
        };
        // SAFETY: the caller's promise.
        unsafe { marks.fill(0..slots.next_multiple_of(64), Epoch::WHITE) };
        marks
    }

    /// # Safety
    ///
    /// The slots are free, so no other thread looks at their marks.
    #[inline]
    pub unsafe fn fill(&self, slots: Range<usize>, epoch: Epoch) {
        // SAFETY: the caller's promise.
        unsafe {
            self.first
                .cast_mut()
                .add(slots.start)
                .write_bytes(epoch.0, slots.len())
        }
    }

    /// A bit for each of the 64 slots from `first` that is marked.
    ///
    /// # Safety
    ///
    /// No thread is marking in this span.
    #[inline]
    unsafe fn marked_bits(&self, first: usize, epoch: Epoch) -> u64 {
        // SAFETY: the bytes are padded to 64, and the caller rules out a racing write.
        bits_where_equal(
            unsafe { self.first.add(first).cast::<[u8; 64]>().read() },
            epoch.0,
        )
    }
}

#[cfg(all(not(loom), target_arch = "x86_64"))]
#[inline(always)]
fn bits_where_equal(bytes: [u8; 64], wanted: u8) -> u64 {
    use std::arch::x86_64::{__m128i, _mm_cmpeq_epi8, _mm_movemask_epi8, _mm_set1_epi8};
    // SAFETY: any bytes are a valid vector, and every x86-64 has SSE2.
    unsafe {
        let wanted = _mm_set1_epi8(wanted.cast_signed());
        let vectors: [__m128i; 4] = std::mem::transmute(bytes);
        vectors.iter().rev().fold(0, |bits, &vector| {
            bits << 16 | _mm_movemask_epi8(_mm_cmpeq_epi8(vector, wanted)) as u64
        })
    }
}

#[cfg(all(not(loom), not(target_arch = "x86_64")))]
#[inline(always)]
fn bits_where_equal(bytes: [u8; 64], wanted: u8) -> u64 {
    let push = |bits, &byte| bits << 1 | u64::from(byte == wanted);
    bytes.iter().rev().fold(0, push)
}

#[cfg(loom)]
impl Marks {
    pub unsafe fn new(_storage: Address, slots: usize) -> Self {
        let owned: Vec<_> = (0..slots).map(|_| AtomicU8::new(0)).collect();
        Self {
            first: owned.as_ptr(),
            owned,
        }
    }

    pub unsafe fn fill(&self, slots: Range<usize>, epoch: Epoch) {
        slots.for_each(|index| self.set(index, epoch));
    }

    unsafe fn marked_bits(&self, first: usize, epoch: Epoch) -> u64 {
        // SAFETY: loom checks that no write races with this read, which the real one relies on.
        let marked = |byte: &AtomicU8| u64::from(unsafe { byte.unsync_load() } == epoch.0);
        self.owned[first..]
            .iter()
            .take(64)
            .rev()
            .fold(0, |bits, byte| bits << 1 | marked(byte))
    }
}
