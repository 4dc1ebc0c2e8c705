//! Allocation: threads bump cursors through spans, which a shared space hands out and sweeps.

mod allocator;
mod cursor;
mod destructors;
mod ending;
mod lists;
#[cfg(feature = "profile")]
mod profiler;
mod rewind;
mod size_class;
mod space;
mod usage;

pub(crate) use allocator::{Allocator, Colour};
pub(crate) use cursor::Cursors;
pub(crate) use destructors::Condemned;
pub(crate) use ending::{Ending, Judged, Lap, Sweep};
#[cfg(feature = "profile")]
pub(crate) use profiler::{Estimate, Profiler, Site};
pub(crate) use size_class::Request;
pub(crate) use space::Space;
pub(crate) use usage::{Reading, Usage};
