//! How the collector finds the pointers in a value.

mod address;
mod align;
mod checks;
mod containers;
mod foreign;
mod forward;
mod leaves;
mod owning_pointers;
mod pieces;
mod seen;
mod tracer;
mod traits;
mod tuples;
mod type_info;
mod walk;

pub(crate) use address::Address;
pub use foreign::Untraced;
pub(crate) use forward::forward;
pub(crate) use leaves::leaf;
pub(crate) use pieces::{PIECE_BYTES, Rest};
pub use tracer::Tracer;
pub(crate) use tracer::{GRAIN, Owned, Pointers};
pub use traits::{CellAlign, Plain, Rebrand, Rootable, Trace};
pub(crate) use type_info::{Scan, SliceHead, TypeInfo, scan};
pub(crate) use walk::{Walk, trace_by_walking};

/// What the derive's output refers to. It is not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use super::align::{Aligned, width_of, width_of_option};
    pub use super::checks::{
        AnyOtherType, Lock, Rebranding, ThreadSafe, TypeThatCanHoldPointersMustNotImplementDrop,
    };
    pub use super::walk::Walk;
}
