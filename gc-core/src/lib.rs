//! A concurrent tracing garbage collector, with `Copy` pointers, a safe API and many mutator threads.
//!
//! ```
//! use gc_core::{Gc, GcCell, Heap, Trace};
//!
//! #[derive(Trace)]
//! struct Node<'gc> {
//!     key: u64,
//!     next: GcCell<Option<Gc<'gc, Node<'gc>>>>,
//! }
//!
//! let heap = Heap::from_env()?;
//! let head = heap.enter(|cx| cx.root(cx.alloc(Node { key: 0, next: GcCell::new(None) })));
//!
//! std::thread::scope(|threads| {
//!     for key in 1..=4 {
//!         let (heap, head) = (&heap, &head);
//!         threads.spawn(move || {
//!             heap.enter(|cx| {
//!                 let push = |next| Some(cx.alloc(Node { key, next: GcCell::new(next) }));
//!                 head.get(cx).next.update(cx, push);
//!             })
//!         });
//!     }
//! });
//!
//! heap.collect();
//! let sum: u64 = heap.enter(|cx| {
//!     let nodes = std::iter::successors(Some(head.get(cx)), |node| node.next.get());
//!     nodes.map(|node| node.key).sum()
//! });
//! assert_eq!(sum, 10);
//! # Ok::<(), gc_core::ConfigError>(())
//! ```
//!
//! # Scopes and roots
//!
//! [`Heap::enter`] opens a scope, and lends it a [`Mutator`], which allocates. A [`Gc`] is good until
//! the scope ends, and its brand, `'gc`, keeps it from leaving. A [`Root`] keeps an object alive
//! between scopes, on any thread. A cycle waits for open scopes, so `enter` is for brief work.
//!
//! # Long, recursive or blocking work
//!
//! [`Heap::attach`] lends a [`Thread`], and cycles end while it runs.
//!
//! - [`Thread::safepoint`] lets the collector get on, and lends a `Mutator`. Its pointers are good
//!   until the thread is next used, which the borrow checker enforces.
//! - [`Mutator::keep`] puts a value in a [`Kept`], which lasts across safepoints.
//! - [`Thread::blocking`] waits outside the heap: for I/O, a lock, rayon, a call into C or a
//!   suspended coroutine. A callback gets back in with an `attach` of its own.
//!
//! ```
//! use gc_core::{Gc, Heap, Kept, Thread, Trace};
//!
//! #[derive(Trace)]
//! struct Tree<'gc>(Option<[Gc<'gc, Tree<'gc>>; 2]>);
//!
//! fn grow(thread: &mut Thread, depth: u32) -> Kept<Gc<'static, Tree<'static>>> {
//!     let halves = (depth > 0).then(|| [grow(thread, depth - 1), grow(thread, depth - 1)]);
//!     let cx = thread.safepoint();
//!     cx.keep(cx.alloc(Tree(halves.map(|halves| halves.map(|half| half.get(cx))))))
//! }
//!
//! let heap = Heap::new();
//! heap.attach(|thread| {
//!     let tree = grow(thread, 16);
//!     thread.blocking(|| heap.collect());
//!     assert!(tree.get(thread.safepoint()).0.is_some());
//! });
//! ```
//!
//! A function that passes no safepoint takes `&Mutator<'gc>` and plain pointers, and serves both
//! `enter` and `attach`.
//!
//! # Which type
//!
//! | For | Use |
//! |---|---|
//! | A type of your own in the heap | [`derive(Trace)`](derive@Trace), and [`Untraced`] around a foreign one |
//! | A value that is not `Send` or `Sync` | [`ThreadBound`] |
//! | A float, a small value or a pointer in one word | [`Packed`] |
//! | Keeping a value alive | [`Kept`] across one thread's safepoints, [`Root`] or [`Stash`] anywhere |
//! | A field that changes | [`GcCell`] for a `Copy` value, [`GcOnce`] to set it once, [`GcMutex`] for any other |
//! | A pointer to a field, an element, a range or a trait object | [`project!`] |
//! | Growing collections | [`GcVec`], [`GcMap`], and in order [`GcBTreeMap`] or [`GcIndexMap`] |
//! | One-word pointers to slices, strings or any type | [`GcSlice`], [`GcStr`], [`GcAny`] |
//! | Pointers that do not keep their targets alive | [`Weak`], [`WeakRoot`], [`WeakKeyMap`], [`WeakValueMap`] |
//! | Work after an object dies | `Drop` on a field, or [`Mutator::add_cleanup`]; [`Finalizers`] to see the object |
//! | Memory that an object owns other than through std's types | [`Charge`] |
//! | Allocating on several threads within one scope | [`SharedScope`] |
//! | `GOGC`, memory limits and threads | [`HeapBuilder`] |
//! | Seeing what the collector does | [`Heap::stats`], [`Heap::census`], [`Heap::why_alive`] |
//!
//! # Features
//!
//! - `verify` checks each concurrent mark with a second one, and poisons freed memory.
//! - `tracing` and `metrics` report cycles and the heap's figures through those crates.
//! - `profile` samples allocations by call site, for `go tool pprof`.
//! - `serde` adds `derive(Save)`, `Mutator::save` and `Mutator::load`, which store a graph in any format.
//! - `bytes`, `hashbrown`, `indexmap` and `smallvec` make those crates' containers [`Trace`].
//!
//! Under `--cfg gc_loom`, the whole API works inside `loom::model`.

// So that each item there names the feature that it needs.
#![cfg_attr(docsrs, feature(doc_cfg))]
// A clock can step back, and a panic in the collector stops it for good.
#![warn(clippy::unchecked_time_subtraction)]
// Sizes shrink as far as 1 under loom.
#![cfg_attr(loom, allow(clippy::modulo_one))]

#[cfg(not(any(target_pointer_width = "64", target_arch = "wasm32")))]
compile_error!("gc-core needs a 64-bit target, or wasm32");

// The derive names this crate by its path.
extern crate self as gc_core;

mod alloc;
mod api;
mod collections;
mod config;
mod cycle;
mod inspect;
mod marking;
mod memory;
mod mutator;
mod pacing;
mod process;
mod protocol;
mod roots;
mod runtime;
#[cfg(feature = "serde")]
mod saving;
mod services;
mod stats;
mod sync;
mod system;
mod threads;
mod trace;
mod walk;

pub use api::__project;
pub use api::{
    AllocError, Charge, Ephemeron, Finalizers, Gc, GcAny, GcCell, GcMutex, GcMutexGuard,
    GcMutexReadGuard, GcOnce, GcSlice, GcStr, Heap, HeapBuilder, Identical, Identity, Kept, Late,
    Mutator, ObjectOf, Pack, Packed, Root, SharedScope, SliceObject, Stash, StrObject, Thread,
    ThreadBound, Weak, WeakHeap, WeakRoot,
};
pub use collections::*;
pub use config::{Collector, ConfigError, Gogc, parse_bytes};
#[cfg(feature = "serde")]
pub use gc_core_derive::Save;
pub use gc_core_derive::{Pack, Trace};
pub use inspect::*;
pub use protocol::Phase;
#[cfg(feature = "serde")]
pub use saving::{__save, Save, SaveError, Saved};
pub use stats::{Activity, ActivityKind, Bucket, CpuTimes, CycleRecord, Histogram, Pause, Stats};
pub use trace::{__private, Untraced};
pub use trace::{CellAlign, Plain, Rebrand, Rootable, Trace, Tracer};
pub use walk::{Gaps, Link, PathStep, RootPath};
