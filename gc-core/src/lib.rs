//! A concurrent tracing garbage collector.

mod config;
mod stats;
mod trace;

pub use config::{Collector, ConfigError, Gogc, parse_bytes};
pub use stats::{Activity, ActivityKind, Bucket, CpuTimes, CycleRecord, Histogram, Pause, Stats};
pub use trace::{CellAlign, Plain, Rebrand, Rootable, Trace, Tracer};
