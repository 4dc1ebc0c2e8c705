//! A concurrent tracing garbage collector.

// The derive names this crate by its path.
extern crate self as gc_core;

mod config;
mod stats;
mod trace;

pub use config::{Collector, ConfigError, Gogc, parse_bytes};
pub use gc_core_derive::Trace;
pub use stats::{Activity, ActivityKind, Bucket, CpuTimes, CycleRecord, Histogram, Pause, Stats};
pub use trace::{__private, Untraced};
pub use trace::{CellAlign, Plain, Rebrand, Rootable, Trace, Tracer};
