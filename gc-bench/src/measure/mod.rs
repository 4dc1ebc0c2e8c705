//! What a run measures, and how it is saved and shown.

mod latency;
mod progress;
pub mod recording;
mod report;
mod summary;

pub use latency::{Latencies, Meter, Stopwatch};
pub use progress::Progress;
pub use recording::Recording;
pub use report::Report;
pub use summary::Summary;
