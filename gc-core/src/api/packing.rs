//! The bits of a [`Packed`](super::Packed). Neither trait is exported, so these are the only impls.
//!
//! | Top 16 bits | The rest |
//! |---|---|
//! | 0 to 13, one for each variant | An address. The heap has none wider than 48 bits |
//! | 14 | 16 bits for the variant, and 32 for a small value |
//! | 15 and up | A float, plus 15 in the top 16 bits |
//!
//! The floats for which that sum would wrap are all negative NaNs, and are stored as positive ones.
//! So no word is zero, and one comparison finds a pointer.

use std::convert::Infallible;
use std::mem::transmute_copy;
use std::num::NonZero;

use super::{Ephemeron, Gc, GcAny, GcMutex, GcSlice, GcStr, Identity, Weak};
use crate::trace::Address;

const ADDRESS_BITS: u32 = 48;
const SMALL_BITS: u32 = 32;
const MOST_POINTERS: u64 = 14;
const FIRST_SMALL: u64 = MOST_POINTERS << ADDRESS_BITS;
const FIRST_FLOAT: u64 = (MOST_POINTERS + 1) << ADDRESS_BITS;
const SIGN: u64 = 1 << 63;

pub enum Kind {
    Pointer,
    Small,
    Float,
}

/// What one variant holds.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be packed in one word",
    note = "a variant may hold an `f64`, a value of up to 32 bits, or a one-word pointer: put anything else behind a `Gc`"
)]
pub trait Payload: Copy {
    const KIND: Kind;

    /// The word, without the bits that name the variant.
    fn encode(self) -> u64;

    /// # Safety
    ///
    /// The bits of `word` that this kind uses came from `encode`.
    unsafe fn decode(word: u64) -> Self;
}

impl Payload for f64 {
    const KIND: Kind = Kind::Float;

    #[inline(always)]
    fn encode(self) -> u64 {
        let (word, has_wrapped) = self.to_bits().overflowing_add(FIRST_FLOAT);
        if has_wrapped {
            std::hint::cold_path();
            return word ^ SIGN;
        }
        word
    }

    #[inline(always)]
    unsafe fn decode(word: u64) -> Self {
        Self::from_bits(word - FIRST_FLOAT)
    }
}

macro_rules! small {
    ($($type:ty: $encode:expr, $decode:expr;)*) => {$(
        impl Payload for $type {
            const KIND: Kind = Kind::Small;

            #[inline(always)]
            fn encode(self) -> u64 {
                u64::from($encode(self))
            }

            #[inline(always)]
            unsafe fn decode(word: u64) -> Self {
                $decode(word as u32)
            }
        }
    )*};
}

small! {
    (): |()| 0u32, |_| ();
    bool: u32::from, |bits| bits != 0;
    char: u32::from, |bits| char::from_u32(bits).unwrap_or_default();
    f32: f32::to_bits, f32::from_bits;
    u8: u32::from, |bits| bits as u8;
    u16: u32::from, |bits| bits as u16;
    u32: u32::from, u32::from;
    i8: i8::cast_unsigned, |bits| bits as i8;
    i16: i16::cast_unsigned, |bits| bits as i16;
    i32: i32::cast_unsigned, u32::cast_signed;
}

/// Each of these is a `Gc` to a sized value and nothing more, and is traced as that.
macro_rules! pointers {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<$($generics)*> Payload for $type {
            const KIND: Kind = Kind::Pointer;

            #[inline(always)]
            fn encode(self) -> u64 {
                const { assert!(size_of::<Self>() == size_of::<*const ()>()) };
                // SAFETY: it is one pointer.
                Address::of(unsafe { transmute_copy::<Self, *const ()>(&self) }).get() as u64
            }

            #[inline(always)]
            unsafe fn decode(word: u64) -> Self {
                // SAFETY: it is the same pointer.
                unsafe { transmute_copy(&address_in(word)) }
            }
        }
    )*};
}

pointers! {
    [T] Gc<'_, T>;
    [T] Identity<'_, T>;
    [T, H] GcSlice<'_, T, H>;
    [T] GcMutex<'_, T>;
    [T: ?Sized] Weak<'_, T>;
    [K: ?Sized, V: ?Sized] Ephemeron<'_, K, V>;
    [] GcStr<'_>;
    [] GcAny<'_>;
}

/// It has the heap's exposed provenance, which covers the whole object.
#[inline(always)]
fn address_in(word: u64) -> *const () {
    Address::new((word % (1 << ADDRESS_BITS)) as usize).pointer()
}

#[inline(always)]
pub(super) fn target_of(word: NonZero<u64>) -> Option<Address> {
    (word.get() < FIRST_SMALL).then(|| Address::of(address_in(word.get())))
}

/// One of a list of payloads. A variant's number is how many of its kind come after it.
pub trait Variants: Copy {
    /// How many there are of each [`Kind`].
    const COUNTS: [u64; 3];

    fn pack(self) -> NonZero<u64>;

    /// # Safety
    ///
    /// `word` came from `pack`.
    unsafe fn unpack(word: u64) -> Self;
}

impl Variants for Infallible {
    const COUNTS: [u64; 3] = [0; 3];

    fn pack(self) -> NonZero<u64> {
        match self {}
    }

    unsafe fn unpack(_: u64) -> Self {
        unreachable!("the last variant takes any word")
    }
}

impl<P: Payload, Rest: Variants> Variants for Result<P, Rest> {
    const COUNTS: [u64; 3] = {
        let mut counts = Rest::COUNTS;
        counts[P::KIND as usize] += 1;
        let [pointers, smalls, floats] = counts;
        assert!(
            pointers <= MOST_POINTERS,
            "a packed enum has at most 14 variants that hold pointers: let some share a `GcAny`"
        );
        assert!(smalls <= 1 << (ADDRESS_BITS - SMALL_BITS));
        assert!(floats <= 1, "a packed enum has at most one `f64` variant");
        counts
    };

    #[inline(always)]
    fn pack(self) -> NonZero<u64> {
        let tag = const { tag::<P, Rest>() };
        match self {
            // SAFETY: an address is not zero, and every other word is at least `FIRST_SMALL`.
            Ok(payload) => unsafe { NonZero::new_unchecked(tag | payload.encode()) },
            Err(rest) => rest.pack(),
        }
    }

    #[inline(always)]
    unsafe fn unpack(word: u64) -> Self {
        let tag = const { tag::<P, Rest>() };
        let is_first = match P::KIND {
            Kind::Pointer => word >> ADDRESS_BITS == tag >> ADDRESS_BITS,
            Kind::Small => word >> SMALL_BITS == tag >> SMALL_BITS,
            Kind::Float => word >= FIRST_FLOAT,
        };
        // SAFETY: no two variants share a word, so this is the one that packed it.
        unsafe {
            if is_first || const { matches!(Rest::COUNTS, [0, 0, 0]) } {
                Ok(P::decode(word))
            } else {
                Err(Rest::unpack(word))
            }
        }
    }
}

/// The bits that name a variant. It does not compile if there are too many.
const fn tag<P: Payload, Rest: Variants>() -> u64 {
    let number = Result::<P, Rest>::COUNTS[P::KIND as usize] - 1;
    match P::KIND {
        Kind::Pointer => number << ADDRESS_BITS,
        Kind::Small => FIRST_SMALL | number << SMALL_BITS,
        Kind::Float => 0,
    }
}
