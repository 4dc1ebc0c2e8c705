//! Looks in live objects for words that point to dead ones.

use std::ops::Range;

use super::Object;
use crate::memory::{Holder, Span};
use crate::roots::WeakBox;
use crate::trace::Address;

const WORD: usize = size_of::<Address>();
/// A longer object that claims to have no pointers is taken at its word.
const LONGEST_LEAF: usize = 256;

/// Reads every word of the `reached` objects, for addresses in `regions` that are in none of them.
///
/// # Safety
///
/// None of the objects is freed during the call.
pub(super) unsafe fn find_suspects(
    mut reached: Vec<Object>,
    regions: &[Range<usize>],
) -> Vec<(Address, Holder)> {
    reached.sort_unstable_by_key(|object| object.start);
    let is_suspect = |word: Address| {
        regions.iter().any(|region| region.contains(&word.get()))
            && reached[..reached.partition_point(|object| object.start <= word)]
                .last()
                .is_none_or(|object| word >= object.start + object.bytes)
    };
    let mut found = Vec::new();
    // SAFETY: the caller's promise.
    for object in (reached.iter()).filter(|object| unsafe { may_hide_pointers(object) }) {
        for offset in (0..object.bytes).step_by(WORD) {
            // SAFETY: the word is in the object's slot, which is aligned and lasts.
            let word = Address::new(unsafe { peek(object.start + offset) });
            if is_suspect(word) {
                let type_name = object.type_name;
                found.push((word, Holder { type_name, offset }));
            }
        }
    }
    found
}

/// # Safety
///
/// The object has not been freed.
unsafe fn may_hide_pointers(object: &Object) -> bool {
    // SAFETY: the caller's promise.
    let span = unsafe { Span::of(object.start) };
    // A weak pointer's box holds its target's address on purpose.
    object.bytes.is_multiple_of(WORD)
        && ((span.info.has_pointers)()
            || object.bytes <= LONGEST_LEAF && span.type_id != typeid::of::<WeakBox>())
}

/// Whatever memory holds at a word that may be padding, and that an open scope may be writing.
///
/// # Safety
///
/// The word is aligned and mapped.
#[cfg(not(any(miri, target_family = "wasm")))]
unsafe fn peek(address: Address) -> usize {
    let place = address.pointer::<std::mem::MaybeUninit<usize>>();
    let word;
    // SAFETY: the caller's promise. Both steps are assembly, so the compiler assumes nothing of them.
    unsafe {
        let bits =
            atomic_maybe_uninit::AtomicMaybeUninit::from_ptr(place).load(crate::sync::Relaxed);
        std::arch::asm!("/* {0} */", inout(reg) bits => word, options(nomem, nostack, preserves_flags));
    }
    word
}

/// With no assembly padding cannot be read, so nothing is suspected.
#[cfg(any(miri, target_family = "wasm"))]
unsafe fn peek(_: Address) -> usize {
    0
}
