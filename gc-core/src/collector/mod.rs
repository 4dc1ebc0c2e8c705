//! The collector at work: scopes, refills, marking, and the driver that moves a cycle on.
//!
//! No thread owns a cycle. Whoever gets the driver's lock (a worker, a refill, the end of a scope)
//! takes it one bounded step further, so the same code runs with any number of workers, or none.

mod admission;
mod assist;
mod attach;
mod closing;
mod cycle;
mod ephemerons;
mod finalizer;
mod follow;
mod forked;
mod held;
mod ledger;
mod local;
mod mark;
mod private;
mod publish;
#[cfg(all(test, not(loom)))]
mod reentry;
mod refill;
mod room;
mod scavenge;
mod scope;
mod shared;
mod stall;
mod step;
mod sweep;
mod teardown;
mod terminate;
mod workers;

pub(crate) use local::Local;
pub(crate) use scope::Scope;
pub(crate) use shared::{Observer, Shared};
pub(crate) use teardown::Owner;
