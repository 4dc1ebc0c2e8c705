//! How the collector finds the pointers in a value.

mod align;
mod containers;
mod foreign;
mod leaves;
mod tracer;
mod traits;
mod tuples;

pub use foreign::Untraced;
pub use tracer::Tracer;
pub use traits::{CellAlign, Plain, Rebrand, Rootable, Trace};

/// What the derive's output refers to. It is not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use super::align::{Aligned, width_of};
    pub use super::traits::skipped_field;
}
