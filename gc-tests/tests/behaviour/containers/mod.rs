//! `GcVec`, `GcMap` and the weak containers.

mod hooked;
mod hostile_keys;
mod map;
mod models;
mod ordered;
mod racing;
mod scale;
mod vec;
mod weak;

use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher};

use gc_core::{Gogc, Heap};

/// A heap that collects only when the test says so.
fn manual_heap() -> Heap {
    Heap::builder().gogc(Gogc::Off).workers(0).build()
}

/// A heap that is always in a cycle.
fn restless_heap() -> Heap {
    Heap::builder().gogc(Gogc::Percent(0)).workers(1).build()
}

/// Takes a cycle a little further, and starts one if none is running.
fn nudge(heap: &Heap, pointers: usize) {
    if !heap.step_once(pointers) {
        heap.request_collection();
    }
}

/// A repeatable hasher that keeps only these bits, so that keys collide as often as a test likes.
#[derive(Clone, Copy, Debug)]
struct Masked(u64);

impl BuildHasher for Masked {
    type Hasher = MaskedHasher;

    fn build_hasher(&self) -> MaskedHasher {
        MaskedHasher(self.0, DefaultHasher::new())
    }
}

struct MaskedHasher(u64, DefaultHasher);

impl Hasher for MaskedHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.hash(&mut self.1);
    }

    fn finish(&self) -> u64 {
        self.1.finish() & self.0
    }
}
