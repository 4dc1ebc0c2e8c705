//! What an allocation asks for. A sized type has its exact size; slices are rounded to classes.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use crate::memory::Kind;
use crate::trace::TypeInfo;

#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub kind: Kind,
    pub type_id: TypeId,
    /// Tells apart the slot sizes of one slice type, and is 0 for a sized type.
    pub size_class: usize,
}

impl Request {
    #[inline(always)]
    pub fn sized<T>(info: &'static TypeInfo) -> Self {
        let align = align_of::<T>();
        Self::exact(info, typeid::of::<T>(), size_of::<T>().max(align), align)
    }

    #[inline(always)]
    pub fn exact(info: &'static TypeInfo, type_id: TypeId, slot_size: usize, align: usize) -> Self {
        Self {
            kind: Kind {
                info,
                slot_size,
                align,
            },
            type_id,
            size_class: 0,
        }
    }

    /// Classes are 8 bytes apart up to 128, then eight to each doubling. `size` is in
    /// `1..=isize::MAX`.
    #[inline(always)]
    pub fn rounded(info: &'static TypeInfo, type_id: TypeId, size: usize, align: usize) -> Self {
        // Steps are powers of two, so rounding a multiple of `align` keeps it one.
        let last = size.next_multiple_of(align) - 1;
        let doublings = if last < 128 {
            0
        } else {
            // A branch, so that small slices skip the arithmetic.
            std::hint::cold_path();
            last.ilog2() as usize - 6
        };
        let steps = (last >> (3 + doublings)) + 1;
        let mut kind = Kind {
            info,
            slot_size: steps << (3 + doublings),
            align,
        };
        if kind.is_large() {
            kind.slot_size = last + 1;
        }
        Self {
            kind,
            type_id,
            size_class: doublings * 8 + steps,
        }
    }

    /// Where this request's cursor belongs. For a sized type it folds to a constant.
    #[inline(always)]
    pub fn home(&self) -> usize {
        let mut hasher = Fold(0);
        self.type_id.hash(&mut hasher);
        (hasher.0 as usize).wrapping_add(self.size_class)
    }
}

/// A `TypeId` is a hash already, so this passes it through.
struct Fold(u64);

impl Hasher for Fold {
    #[inline(always)]
    fn write_u64(&mut self, word: u64) {
        self.0 ^= word;
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes
            .iter()
            .fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
