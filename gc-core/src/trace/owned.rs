//! Memory that a value owns outside the heap.

/// What allocators round a buffer up to on 64-bit systems, at the least.
pub(crate) const GRAIN: u64 = 16;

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
