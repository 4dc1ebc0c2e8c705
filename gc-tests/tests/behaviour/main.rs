//! What users can observe, through the public API.
#![cfg(not(loom))]

mod bounds;
mod concurrency;
// This and `saving` are slow to build, so the sanitizers get them from the stress run.
#[cfg(not(any(gc_asan, gc_tsan)))]
mod containers;
mod fallible;
mod inspection;
#[cfg(not(target_family = "wasm"))]
mod interop;
mod limits;
mod memory;
mod pointers;
mod probes;
mod process;
mod rewinding;
#[cfg(not(any(gc_asan, gc_tsan, all(feature = "verify", not(clippy)))))]
mod saving;
mod settings;
mod traced;
