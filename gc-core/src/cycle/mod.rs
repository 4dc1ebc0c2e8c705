//! The cycle, step by step. The rules are in `protocol/mod.rs`, with a glossary.
//!
//! No thread owns a cycle. Whoever gets the driver's lock takes it one bounded step on: a worker, a
//! caller of `collect` or `step`, or a mutator at a refill or as its scope ends. So the same code
//! runs with many workers or with none. Each step below is a [`Stage`](driver::Stage).
//!
//! 1. **Idle**, in phase Off. Mutators allocate white, and remember stores if the next cycle may
//!    be minor. Once the heap reaches the trigger, or a cycle is requested, the driver begins one. A
//!    whole cycle has a new epoch. A minor one differs only in keeping the last.
//! 2. **Prepare**. Each mutator turns its barrier on, at its next scope or refill. When all have,
//!    the driver queues the roots, and for a minor cycle what was remembered.
//! 3. **Mark**. Workers mark, and so do mutators that outrun them. Mutators allocate black, unless
//!    they publish nothing. When the queue is empty and no one is marking, the driver begins a
//!    Close round.
//! 4. **Judge**, in phase Close. Mutators allocate black. The driver waits for older scopes to end,
//!    traces the mutexes that they wrote and the ephemerons, and then tries the pause. If the round
//!    is clean, or the world stops and marking can be finished, the cycle ends. If not, it is back
//!    to step 3, still in phase Close.
//! 5. **Reclaim**, in phase Off. Each mutator gives back its spans as it enters, and the driver takes
//!    them from threads that stay outside. Meanwhile the next step has begun.
//! 6. **Sweep**. Workers and refills clear weak pointers, and then sweep spans: after a minor
//!    cycle, only those that are new or were allocated from. Dead objects with
//!    destructors become jobs. When nothing is left, the driver goes back to step 1.
//!
//! The stop-the-world mode closes the gate in step 1, and does steps 2 to 4 behind it.

mod books;
mod closing;
mod core;
mod driver;
mod pause;
mod status;

pub(crate) use self::core::Core;
pub(crate) use driver::{Caller, Step};
pub(crate) use status::{Kind, Status, Ticket, WRECKED};
