//! Models of the production collector. `docs/evidence.md` says what they prove.
//!
//! ```text
//! RUSTFLAGS="--cfg loom" cargo test --release -p gc-tests --test loom
//! ```
#![cfg(loom)]

mod barrier;
mod node;
mod search;
mod world;
