//! The `verify` feature, and what AddressSanitizer is told of freed slots.
//!
//! All of it is compiled always, and each entry point folds to nothing unless its flag is on.

mod asan;
mod second_mark;
mod shadow;
mod suspects;

pub(crate) use asan::permit;
pub(crate) use second_mark::SecondMark;
pub(crate) use shadow::{Shadow, assert_live};
pub(crate) use suspects::Suspects;

/// A loom model cannot wait on a real lock, as threads do for the second mark.
const VERIFIES: bool = cfg!(all(feature = "verify", not(loom)));
/// Whether freed slots are tracked and poisoned.
const POISONS: bool = VERIFIES || cfg!(gc_asan);
