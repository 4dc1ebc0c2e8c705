//! What the collector reports, as plain values.

mod activity;
mod cpu;
mod cycle;
mod gctrace;
mod histogram;
#[cfg(feature = "metrics")]
pub(crate) mod metrics;
mod publish;
mod totals;

pub use activity::{Activity, ActivityKind};
pub use cpu::CpuTimes;
pub use cycle::{CycleRecord, Pause};
pub use histogram::{Bucket, Histogram};
pub(crate) use publish::publish;
pub use totals::Stats;
