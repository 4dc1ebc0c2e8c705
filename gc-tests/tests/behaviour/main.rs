//! What users can observe, through the public API.
#![cfg(not(loom))]

mod concurrency;
