//! AddressSanitizer's view of the heap, which it would otherwise take for one live mapping.

use std::ops::Range;

#[cfg(gc_asan)]
unsafe extern "C" {
    safe fn __asan_poison_memory_region(start: usize, len: usize);
    safe fn __asan_unpoison_memory_region(start: usize, len: usize);
}

#[cfg_attr(not(gc_asan), expect(unused_variables))]
#[inline]
pub(super) fn forbid(bytes: Range<usize>) {
    #[cfg(gc_asan)]
    __asan_poison_memory_region(bytes.start, bytes.len());
}

#[cfg_attr(not(gc_asan), expect(unused_variables))]
#[inline]
pub(crate) fn permit(bytes: Range<usize>) {
    #[cfg(gc_asan)]
    __asan_unpoison_memory_region(bytes.start, bytes.len());
}
