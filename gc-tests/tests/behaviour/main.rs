//! What users can observe, through the public API.
#![cfg(not(loom))]

mod bounds;
mod concurrency;
// Each of these two is slow to build, and the stress run has them under the sanitizers.
#[cfg(not(any(gc_asan, gc_tsan)))]
mod containers;
mod fallible;
mod inspection;
mod interop;
mod limits;
mod memory;
mod pointers;
mod probes;
mod process;
mod rewinding;
#[cfg(not(any(gc_asan, gc_tsan)))]
mod saving;
mod settings;
mod traced;
