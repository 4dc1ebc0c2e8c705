//! `GcBTreeMap` and `GcIndexMap`.

mod both;
mod btree;
mod index;
mod models;

use gc_core::Heap;

fn live_bytes(heap: &Heap) -> u64 {
    heap.collect();
    heap.stats().live_bytes
}

/// Every number below `count` once, in no order. `count` is not a multiple of 7,919.
fn shuffled(count: u32) -> impl Iterator<Item = u32> {
    (0..count).map(move |n| (u64::from(n) * 7919 % u64::from(count)) as u32)
}
