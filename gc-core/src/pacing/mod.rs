//! Every decision that slows or holds a mutator. All are pure values, with no clock or atomics, so
//! a simulation runs them.
//!
//! ```text
//! live            trigger            deadline     goal   ceiling        slack
//!  |-----------------|------------------|-----------|-------|-------------|
//!     no cycle runs    runway: marking     closing           the brake: allocation waits
//! ```

mod brake;
pub(crate) mod constants;
mod nursery;
mod pacer;
mod plan;
mod scope_size;
#[cfg(all(test, not(loom)))]
mod simulation;
mod wait;

pub(crate) use brake::{Pressure, destructors_owed, hold_up_grace, is_short_of_room};
pub(crate) use nursery::MinorOutcome;
pub(crate) use pacer::{Outcome, Pacer};
pub(crate) use plan::{Plan, Progress};
pub(crate) use scope_size::ScopeSize;
pub(crate) use wait::{GaveUp, Patience, Wait};
