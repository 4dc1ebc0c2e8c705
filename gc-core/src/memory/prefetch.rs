//! A hint that memory is about to be used.

use crate::trace::Address;

/// Starts loading the cache line at an address, which need not be mapped.
#[inline(always)]
pub(crate) fn prefetch(#[allow(unused_variables)] address: Address) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 has SSE.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address));
    }
}
