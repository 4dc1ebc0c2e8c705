//! What users can observe, through the public API.
#![cfg(not(loom))]

mod bounds;
mod concurrency;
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
mod saving;
mod settings;
mod traced;
