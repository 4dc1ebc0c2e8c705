//! Hints that memory is about to be used. None faults, or changes anything that a program can see.

use crate::trace::Address;

/// Starts loading the cache line at an address, which need not be mapped.
#[inline(always)]
pub(crate) fn prefetch(#[allow(unused_variables)] address: Address) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: it is a hint, and every x86-64 has SSE.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address.get()));
    }
    #[cfg(all(target_arch = "aarch64", not(miri)))]
    // SAFETY: it is a hint.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address.get(), options(nomem, nostack, preserves_flags));
    }
}

/// As [`prefetch`], and takes the line from other cores, such as a marker's that has read it.
#[inline(always)]
pub(crate) fn prefetch_to_write(#[allow(unused_variables)] address: Address) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: it is a hint. The intrinsic would emit it only under a feature that default builds lack.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address.get(), options(nomem, nostack, preserves_flags));
    }
    #[cfg(all(target_arch = "aarch64", not(miri)))]
    // SAFETY: it is a hint.
    unsafe {
        std::arch::asm!("prfm pstl1keep, [{}]", in(reg) address.get(), options(nomem, nostack, preserves_flags));
    }
}
