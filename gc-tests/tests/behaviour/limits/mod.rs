//! Pacing, memory limits and threads, under loads that are meant to break them.

pub mod child;
mod destructors;
#[cfg(all(target_os = "linux", not(any(gc_asan, gc_tsan))))]
mod footprint;
mod gogc;
mod hard_limit;
mod large_scopes;
pub mod load;
#[cfg(all(target_os = "linux", not(any(gc_asan, gc_tsan))))]
mod many_heaps;
#[cfg(all(target_os = "linux", not(any(gc_asan, gc_tsan))))]
pub mod procfs;
#[cfg(not(target_family = "wasm"))]
mod progress;
mod soft_limit;
mod stalls;
mod stepping;
#[cfg(all(target_os = "linux", not(any(gc_asan, gc_tsan))))]
mod threads;
