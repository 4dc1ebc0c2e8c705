//! Models of the production collector. `docs/maintaining.md` says what they prove.
//!
//! ```text
//! RUSTFLAGS="--cfg loom" cargo test --release -p gc-tests --test loom
//! ```
#![cfg(loom)]

mod allocation;
mod barrier;
mod containers;
mod ephemerons;
mod finalizers;
mod gate;
mod markers;
mod minor;
mod mutexes;
mod newborns;
mod node;
mod ordered_maps;
mod pieces;
mod readers;
mod refill;
mod rewinding;
mod roots;
mod safepoints;
mod scopes;
mod search;
mod set_aside;
mod sharing;
mod stack;
mod sweeping;
mod teardown;
mod termination;
mod users;
mod weak;
mod world;
