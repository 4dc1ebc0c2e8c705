//! Looking at what is alive, while other threads run.

mod census;
mod gaps;
mod objects;
mod path;
mod snapshot;
pub(crate) mod walk;

pub use census::{Census, TypeCount};
pub use gaps::Gaps;
pub use path::{Link, NoPath, PathStep, RootPath};

/// Runs the manual's examples as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/observing.md")]
struct Manual;
