//! Living in someone else's process: its threads, signals, forks and log.

#[cfg_attr(loom, path = "no_fork.rs")]
pub(crate) mod fork;
mod panics;
mod threads;
mod warning;

pub(crate) use panics::{catch_panic, contain_panic};
pub(crate) use threads::{spawn, this_thread};
pub(crate) use warning::warn;
