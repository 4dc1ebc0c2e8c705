//! What the collector reports, as plain values.

mod activity;
mod cpu;
mod cycle;
mod export;
mod gctrace;
mod histogram;
#[cfg(feature = "metrics")]
pub(crate) mod metrics;
mod totals;

pub use activity::{Activity, ActivityKind};
pub use cpu::CpuTimes;
pub use cycle::{CycleRecord, Pause};
pub(crate) use export::export;
pub(crate) use gctrace::peak_line;
pub use histogram::{Bucket, Histogram};
pub use totals::Stats;
