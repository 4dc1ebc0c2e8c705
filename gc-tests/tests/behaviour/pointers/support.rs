//! Counting drops, and acting at each point of a cycle.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use gc_core::{Gogc, Heap, Trace};
use parking_lot::Mutex;

use crate::bounds::step_to_the_end;

/// Makes tokens, and counts how often each has been dropped.
#[derive(Clone, Default)]
pub struct Tokens(Arc<Mutex<Vec<u32>>>);

#[derive(Trace)]
pub struct Token {
    pub id: usize,
    #[trace(skip)]
    maker: Tokens,
}

impl Tokens {
    /// Tokens are numbered from 0.
    pub fn make(&self) -> Token {
        let mut drops = self.0.lock();
        drops.push(0);
        Token {
            id: drops.len() - 1,
            maker: self.clone(),
        }
    }

    pub fn made(&self) -> usize {
        self.0.lock().len()
    }

    /// How many have not been dropped. It panics if any was dropped twice.
    #[track_caller]
    pub fn alive(&self) -> usize {
        let drops = self.0.lock();
        assert_eq!(drops.iter().position(|&n| n > 1), None, "dropped twice");
        drops.iter().filter(|&&n| n == 0).count()
    }

    #[track_caller]
    pub fn alive_after_collecting(&self, heap: &Heap) -> usize {
        heap.collect();
        self.alive()
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.maker.0.lock()[self.id] += 1;
    }
}

/// A heap that collects only when it is asked to, and on the asking thread.
pub fn manual_heap() -> Heap {
    Heap::builder().gogc(Gogc::Off).workers(0).build()
}

/// A heap that starts a cycle after every few kilobytes.
pub fn busy_heap() -> Heap {
    Heap::builder().min_heap(16 << 10).workers(1).build()
}

/// A point of a cycle, in steps from its start.
#[derive(Clone, Copy, Debug)]
pub struct Step(usize);

impl Step {
    /// Starts a cycle on a manual heap, runs `act` at this point of it, and finishes it.
    pub fn interrupt<R>(self, heap: &Heap, act: impl FnOnce() -> R) -> R {
        heap.request_collection();
        for _ in 0..self.0 {
            heap.step_once(1);
        }
        let result = act();
        step_to_the_end(heap, 1);
        result
    }
}

/// Every point of a cycle over a dozen objects, from before its start to after its sweep.
pub fn every_step() -> impl Iterator<Item = Step> {
    (0..40).map(Step)
}

/// The message that `code` panics with.
#[track_caller]
fn panic_message<R>(code: impl FnOnce() -> R) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(code)) else {
        panic!("it did not panic");
    };
    match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => (*payload.downcast::<&str>().expect("a text")).to_owned(),
    }
}

#[track_caller]
pub fn assert_panics<R>(expected: &str, code: impl FnOnce() -> R) {
    let message = panic_message(code);
    assert!(message.contains(expected), "it panicked with: {message}");
}
