//! The seven workloads. Each allocates the same objects, with the same lifetimes, as its Go version.

mod eval;
mod json;
mod persist;
mod serve;
mod splay;
mod splitmix;
mod trees;
mod window;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use gc_core::Heap;

pub use json::Tape;
pub use splitmix::SplitMix;

use crate::measure::Meter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Workload {
    /// Builds and drops binary trees beside a long-lived one
    Trees,
    /// Inserts into and evicts from a splay tree whose nodes carry large payloads
    Splay,
    /// Keeps the latest 1 KiB messages in one large array
    Window,
    /// Decodes a JSON document again and again, and keeps the latest copies
    Json,
    /// Interprets a script that builds and maps lists, in one recursive call
    Eval,
    /// Updates a persistent trie, and keeps its latest versions
    Persist,
    /// Copies records from a large table into short-lived replies
    Serve,
}

/// What each thread is to do.
pub struct Job {
    pub workload: Workload,
    pub size: usize,
    pub ops: usize,
    /// The document, for `json`.
    tape: Tape,
}

impl Job {
    /// Fills in the workload's defaults.
    pub fn new(
        workload: Workload,
        size: Option<usize>,
        ops: Option<usize>,
        tape: Tape,
    ) -> Result<Self> {
        let (size, ops) = match workload {
            Workload::Trees => (size.unwrap_or(20), 0),
            Workload::Splay => (size.unwrap_or(8_000), ops.unwrap_or(300_000)),
            Workload::Window => (size.unwrap_or(200_000), ops.unwrap_or(4_000_000)),
            Workload::Json => (size.unwrap_or(16), ops.unwrap_or(400)),
            Workload::Eval => (size.unwrap_or(100_000), ops.unwrap_or(500_000)),
            Workload::Persist => (size.unwrap_or(1 << 20), ops.unwrap_or(3_000_000)),
            Workload::Serve => (size.unwrap_or(300_000), ops.unwrap_or(1_000_000)),
        };
        ensure!(size > 0, "--size must be at least 1");
        ensure!(
            workload != Workload::Trees || size <= trees::MAX_DEPTH,
            "--size {size} is too large: for trees it is a depth, of at most {}",
            trees::MAX_DEPTH,
        );
        Ok(Self {
            workload,
            size,
            ops,
            tape,
        })
    }

    /// Runs on this thread, and returns a checksum of what was read back from the heap.
    pub fn run(&self, heap: &Heap, seed: u64, meter: &mut Meter<'_>) -> u64 {
        match self.workload {
            Workload::Trees => trees::run(heap, self.size, meter),
            Workload::Splay => splay::run(heap, self, seed, meter),
            Workload::Window => window::run(heap, self, seed, meter),
            Workload::Json => json::run(heap, self, meter),
            Workload::Eval => eval::run(heap, self, seed, meter),
            Workload::Persist => persist::run(heap, self, seed, meter),
            Workload::Serve => serve::run(heap, self, seed, meter),
        }
    }

    /// How many steps of progress one thread reports.
    pub fn steps(&self) -> u64 {
        match self.workload {
            Workload::Trees => trees::steps(self.size),
            Workload::Splay => (self.size as u64)
                .saturating_mul(2)
                .saturating_add(self.ops as u64),
            Workload::Serve => (self.size as u64).saturating_add(self.ops as u64),
            Workload::Window | Workload::Json | Workload::Eval | Workload::Persist => {
                self.ops as u64
            }
        }
    }

    /// A lower bound on what one thread keeps alive at its peak.
    pub fn least_live_bytes(&self) -> u64 {
        let each = |count: usize, bytes: usize| (count as u64).saturating_mul(bytes as u64);
        let ring = |slot, entry| {
            each(self.size, slot).saturating_add(each(self.size.min(self.ops), entry))
        };
        match self.workload {
            Workload::Trees => trees::peak_bytes(self.size),
            Workload::Splay => each(self.size, splay::PAYLOAD_BYTES),
            Workload::Window => ring(size_of::<usize>(), window::MESSAGE_BYTES),
            Workload::Json => ring(json::VALUE_BYTES, json::document_bytes(&self.tape)),
            // Places are drawn at random, so over a third of the lists may have been replaced.
            Workload::Eval => ring(eval::PLACE_BYTES, eval::LIST_BYTES / 2),
            Workload::Persist => persist::version_bytes(self.size),
            Workload::Serve => each(self.size, serve::RECORD_BYTES),
        }
    }

    /// The stack that a thread needs. Only `json` recurses as deep as its input says.
    pub fn stack_bytes(&self) -> usize {
        json::stack_bytes(self.tape.depth())
    }
}

/// Folds a value into a checksum, so that order matters.
#[inline]
fn fold(sum: u64, value: u64) -> u64 {
    sum.wrapping_mul(31).wrapping_add(value)
}
