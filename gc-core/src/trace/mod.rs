//! How the collector finds the pointers in a value.

mod tracer;
mod traits;

pub use tracer::Tracer;
pub use traits::{CellAlign, Plain, Rebrand, Rootable, Trace};
