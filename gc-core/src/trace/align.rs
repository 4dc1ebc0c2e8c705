//! Chooses a cell's alignment from its value's size, in the type system.

/// What [`CellAlign::Align`](super::CellAlign::Align) can be.
pub trait Alignment: Copy + Send + Sync + 'static {
    /// The alignment for an `Option` of the same value, which may be twice as large.
    type OfOption: Alignment;
}

impl Alignment for () {
    type OfOption = ();
}

/// An empty type aligned to `OWN` bytes, for a value whose `Option` wants `OPTION`.
#[derive(Clone, Copy)]
pub struct Aligned<const OWN: usize, const OPTION: usize>([<Bytes<OWN> as Width>::Unit; 0])
where
    Bytes<OWN>: Width;

impl<const OWN: usize, const OPTION: usize> Alignment for Aligned<OWN, OPTION>
where
    Bytes<OWN>: Width,
    Bytes<OPTION>: Width,
{
    type OfOption = Aligned<OPTION, OPTION>;
}

/// A number of bytes, as a type.
pub struct Bytes<const N: usize>;

/// A size that one instruction can read or write.
pub trait Width {
    /// An empty type with that alignment.
    type Unit: Copy + Send + Sync + 'static;
}

macro_rules! widths {
    ($($unit:ident = $bytes:literal),*) => {
        $(
            #[derive(Clone, Copy)]
            #[repr(align($bytes))]
            pub struct $unit;

            impl Width for Bytes<$bytes> {
                type Unit = $unit;
            }
        )*

        /// The size of `T` if one instruction can move that much, or else 1.
        pub const fn width_of<T>() -> usize {
            match size_of::<T>() {
                $($bytes => $bytes,)*
                _ => 1,
            }
        }
    };
}

widths!(Align1 = 1, Align2 = 2, Align4 = 4, Align8 = 8, Align16 = 16);

/// As [`width_of`], for `Option<T>`. In a macro, that name would be the caller's to choose.
pub const fn width_of_option<T>() -> usize {
    width_of::<Option<T>>()
}

/// The [`Alignment`] for a type with no parameters.
#[doc(hidden)]
#[macro_export]
macro_rules! __align_for {
    ($ty:ty) => {
        $crate::__private::Aligned<
            { $crate::__private::width_of::<$ty>() },
            { $crate::__private::width_of_option::<$ty>() },
        >
    };
}
