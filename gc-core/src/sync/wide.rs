//! Sixteen-byte atomics on x86-64, under default build flags.
//!
//! Intel and AMD both guarantee that an aligned `movdqa` is atomic on processors with AVX, all of
//! which have `cmpxchg16b`. Plain loads acquire and plain stores release on this architecture.

use std::arch::asm;
use std::mem::MaybeUninit;

use super::value::Unit;

pub(super) enum Wide {}

#[inline(always)]
pub(super) fn is_supported() -> bool {
    std::arch::is_x86_feature_detected!("avx")
}

impl Unit for Wide {
    type Bits = [MaybeUninit<u64>; 2];

    #[inline(always)]
    unsafe fn load(place: *mut Self::Bits) -> Self::Bits {
        let (low, high);
        // SAFETY: the trait's contract, on a processor that `is_supported`.
        unsafe {
            asm!(
                "vmovdqa {both}, [{place}]", "vmovq {low}, {both}", "vpextrq {high}, {both}, 1",
                place = in(reg) place, both = out(xmm_reg) _, low = lateout(reg) low, high = lateout(reg) high,
                options(nostack, preserves_flags),
            );
        }
        [low, high]
    }

    #[inline(always)]
    unsafe fn store(place: *mut Self::Bits, [low, high]: Self::Bits) {
        // SAFETY: as in `load`.
        unsafe {
            asm!(
                "vmovq {both}, {low}", "vpinsrq {both}, {both}, {high}, 1", "vmovdqa [{place}], {both}",
                place = in(reg) place, both = out(xmm_reg) _, low = in(reg) low, high = in(reg) high,
                options(nostack, preserves_flags),
            );
        }
    }

    #[inline(always)]
    unsafe fn swap_if(
        place: *mut Self::Bits,
        old: Self::Bits,
        new: Self::Bits,
    ) -> Result<(), Self::Bits> {
        let (low, high, swapped): (_, _, u64);
        // SAFETY: as in `load`. The compiler reserves `rbx`, so it is saved in `rsi` and restored.
        unsafe {
            asm!(
                "xchg rsi, rbx", "lock cmpxchg16b [rdi]", "sete cl", "mov rbx, rsi",
                in("rdi") place, inout("rsi") new[0] => _, inout("rcx") new[1] => swapped,
                inout("rax") old[0] => low, inout("rdx") old[1] => high,
                options(nostack),
            );
        }
        if swapped as u8 == 1 {
            Ok(())
        } else {
            Err([low, high])
        }
    }
}
