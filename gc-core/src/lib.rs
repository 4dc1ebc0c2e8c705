//! A concurrent tracing garbage collector.

mod trace;

pub use trace::{CellAlign, Plain, Rebrand, Rootable, Trace, Tracer};
