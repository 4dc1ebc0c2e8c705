//! Words in live objects that look like pointers to dead ones.
//!
//! A field that `Trace` leaves out looks like this, but so do padding, an enum's unused payload and
//! an address kept as a number. So a suspect proves nothing. It keeps the dead object's slot from
//! being reused, and is named only if a `Gc` to that slot is then used.

use std::collections::BTreeSet;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::{fmt, ptr};

use atomic_maybe_uninit::AtomicMaybeUninit;

use crate::inspect::walk::Object;
use crate::memory::Span;
use crate::sync::{PlainMutex, Relaxed};
use crate::trace::Address;

const WORD: usize = size_of::<Address>();
/// A longer object that claims to have no pointers is taken at its word.
const LONGEST_LEAF: usize = 256;

/// Where a suspect word lies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Holder {
    type_name: &'static str,
    offset: usize,
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`, at byte {}", self.type_name, self.offset)
    }
}

/// What the last second mark found, in order of the address pointed to.
#[derive(Default)]
pub(crate) struct Suspects(PlainMutex<Vec<(Address, Holder)>>);

impl Suspects {
    /// Reads every word of the `reached` objects, for addresses in `regions` that are in none of them.
    ///
    /// # Safety
    ///
    /// None of the objects is freed during the call.
    pub(super) unsafe fn gather(&self, mut reached: Vec<Object>, regions: &[Range<Address>]) {
        reached.sort_unstable_by_key(|object| object.start);
        let is_suspect = |word: Address| {
            regions.iter().any(|region| region.contains(&word))
                && reached[..reached.partition_point(|object| object.start <= word)]
                    .last()
                    .is_none_or(|object| word >= object.start + object.bytes)
        };
        let mut found = Vec::new();
        // SAFETY: the caller's promise.
        for object in (reached.iter()).filter(|object| unsafe { may_hide_pointers(object) }) {
            for offset in (0..object.bytes).step_by(WORD) {
                // SAFETY: the word is in the object's slot, which is aligned and lasts.
                let word = unsafe { peek(object.start + offset) };
                if is_suspect(word) {
                    let type_name = object.type_name;
                    found.push((word, Holder { type_name, offset }));
                }
            }
        }
        found.sort_unstable_by_key(|&(word, _)| word);
        *self.0.lock() = found;
    }

    /// The suspects that point into a span, each with its slot.
    pub(super) fn in_span(&self, span: &Span) -> BTreeSet<(usize, Holder)> {
        let all = self.0.lock();
        let [start, end] =
            [0, span.slots].map(|slot| all.partition_point(|&(word, _)| word < span.object(slot)));
        (all[start..end].iter())
            .map(|&(word, holder)| (span.index_of(word), holder))
            .collect()
    }
}

/// # Safety
///
/// The object has not been freed.
unsafe fn may_hide_pointers(object: &Object) -> bool {
    // SAFETY: the caller's promise.
    let is_scanned = unsafe { Span::of(object.start) }.scan.is_some();
    // A weak pointer's box holds its target's address on purpose.
    object.bytes.is_multiple_of(WORD)
        && (is_scanned
            || object.bytes <= LONGEST_LEAF && !object.type_name.starts_with("gc_core::api::weak"))
}

/// Whatever memory holds at a word that may be padding, and that an open scope may be writing.
///
/// # Safety
///
/// The word is aligned and mapped.
unsafe fn peek(address: Address) -> usize {
    let place = ptr::with_exposed_provenance_mut::<MaybeUninit<usize>>(address);
    let word;
    // SAFETY: the caller's promise. Both steps are assembly, so the compiler assumes nothing of them.
    unsafe {
        let bits = AtomicMaybeUninit::from_ptr(place).load(Relaxed);
        std::arch::asm!("/* {0} */", inout(reg) bits => word, options(nomem, nostack, preserves_flags));
    }
    word
}
