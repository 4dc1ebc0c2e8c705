//! Hints that memory is about to be used.

use crate::trace::Address;

/// Starts loading the cache line at an address, which need not be mapped.
#[inline(always)]
pub(crate) fn prefetch(#[allow(unused_variables)] address: Address) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 has SSE.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address.get()));
    }
}

/// As [`prefetch`], and takes the line from other cores, such as a marker's that has read it.
#[inline(always)]
pub(crate) fn prefetch_to_write(#[allow(unused_variables)] address: Address) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: a prefetch never faults, and changes nothing that a program can see. The intrinsic
    // would emit it only under a target feature that default builds lack.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address.get(), options(nomem, nostack, preserves_flags));
    }
}
