//! Containers that many threads change at once, built from cells and slices of bounded size.
//!
//! Readers take no lock but a wide cell's own. What a writer unlinks stays valid for them until
//! their scopes end, which is why none of this needs `unsafe`.
#![forbid(unsafe_code)]

mod hashed;
mod keyed;
mod latch;
mod map;
mod ordered;
mod vec;
mod weak;

pub use map::{GcMap, MapCursor, MapIter};
pub use ordered::{BTreeMapIter, GcBTreeMap, GcIndexMap, IndexMapIter, UnknownKey};
pub use vec::{GcVec, VecIter};
pub use weak::{WeakKeyMap, WeakSet, WeakValueMap};

use crate::{CellAlign, Trace};

/// What a [`GcVec`] or a [`GcMap`]'s value can be: anything that a [`GcCell`](crate::GcCell) can
/// hold. Put other values behind a [`Gc`](crate::Gc).
pub trait CellValue<'gc>: Trace<'gc> + CellAlign + Copy + 'gc {}

impl<'gc, T: Trace<'gc> + CellAlign + Copy + 'gc> CellValue<'gc> for T {}

/// `new`, `default` and `with_hasher`, for a container whose fields are `map` and `hasher`.
macro_rules! constructors {
    ([$($generics:tt)*] $name:ident<$($param:ident),*>, $empty:expr) => {
        impl<$($generics)*> $name<'_, $($param),*> {
            /// An empty container.
            pub fn new() -> Self {
                Self::default()
            }
        }

        impl<$($generics)*, S: Default> Default for $name<'_, $($param),*, S> {
            fn default() -> Self {
                Self::with_hasher(S::default())
            }
        }

        impl<$($generics)*, S> $name<'_, $($param),*, S> {
            /// An empty container that hashes with `hasher`.
            pub fn with_hasher(hasher: S) -> Self {
                Self { map: $empty, hasher }
            }
        }
    };
}
use constructors;
