//! A concurrent tracing garbage collector.

#[cfg(not(target_pointer_width = "64"))]
compile_error!("gc-core needs a 64-bit target");

// The derive names this crate by its path.
extern crate self as gc_core;

mod alloc;
mod api;
mod collections;
mod collector;
mod config;
mod inspect;
mod memory;
mod pacer;
mod protocol;
mod roots;
mod stats;
mod sync;
mod trace;
mod verify;

pub use api::{
    AllocError, Charge, Ephemeron, Gc, GcAny, GcCell, GcMutex, GcMutexGuard, GcOnce, GcSlice,
    GcStr, Heap, HeapBuilder, Identical, Identity, Late, Mutator, Root, SharedScope, Stash, Weak,
    WeakHeap, WeakRoot,
};
pub use collections::*;
pub use config::{Collector, ConfigError, Gogc, parse_bytes};
pub use gc_core_derive::Trace;
pub use inspect::*;
pub use protocol::Phase;
pub use stats::{Activity, ActivityKind, Bucket, CpuTimes, CycleRecord, Histogram, Pause, Stats};
pub use trace::{__private, Untraced};
pub use trace::{CellAlign, Plain, Rebrand, Rootable, Trace, Tracer};
