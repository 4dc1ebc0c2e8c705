//! The pieces of a timeline: which thread did what, and when.

use std::time::Duration;

/// A stretch of collector work on one thread, or one phase of a cycle.
///
/// A heap records these only when it is built with `record_activity`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activity {
    /// The heap's number for the thread, or [`Activity::NO_THREAD`] for a phase.
    pub thread: u32,
    /// Whether the thread is the collector's own. If not, a mutator spent this time.
    pub background: bool,
    /// What was going on.
    pub kind: ActivityKind,
    /// When it began, since the heap was made.
    pub start: Duration,
    /// How long it took.
    pub duration: Duration,
}

impl Activity {
    /// The `thread` of a cycle's phases, which belong to the whole heap.
    pub const NO_THREAD: u32 = u32::MAX;
}

/// What an [`Activity`] was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ActivityKind {
    /// Marking. On a mutator this is an assist.
    Mark,
    /// Sweeping.
    Sweep,
    /// A mutator was slowed, because the heap had passed its goal.
    Throttle,
    /// A thread was held at a pause, or ran it.
    Gate,
    /// The phase that waits for every scope to turn its barrier on.
    Prepare,
    /// The phase in which the roots and the heap are marked.
    Marking,
    /// The phase that ends the cycle.
    Close,
}
