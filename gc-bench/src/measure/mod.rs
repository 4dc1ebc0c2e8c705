//! What a run measures, and how it is saved and shown.

pub mod recording;
mod report;

pub use recording::Recording;
pub use report::Report;
