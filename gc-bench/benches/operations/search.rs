//! Binary search, with the elements inline, boxed, and behind a trait object.

use std::cmp::Ordering;
use std::hint::black_box;

use criterion::Criterion;
use gc_core::project;

use crate::harness::{Group, manual_heap};

const LEN: u64 = 500_000;

trait Key: Sync {
    fn compare(&self, wanted: u64) -> Ordering;
}

impl Key for u64 {
    fn compare(&self, wanted: u64) -> Ordering {
        self.cmp(&wanted)
    }
}

/// Looks for another key at each call, in an order that the caches cannot follow.
fn searcher<T>(
    items: impl AsRef<[T]>,
    compare: impl Fn(&T, u64) -> Ordering,
) -> impl FnMut() -> usize {
    let mut wanted = 0;
    move || {
        wanted = (wanted + 309_017) % LEN;
        let items = black_box(&items).as_ref();
        let found = items.binary_search_by(|item| compare(item, wanted));
        found.expect("every key is there")
    }
}

pub fn bench(criterion: &mut Criterion) {
    let inline: Vec<_> = (0..LEN).collect();
    let boxed: Vec<_> = (0..LEN).map(Box::new).collect();
    let erased: Vec<_> = (0..LEN).map(|n| Box::new(n) as Box<dyn Key>).collect();
    manual_heap().enter(|cx| {
        let erase = |n: u64| project!(cx.alloc(n), as dyn Key);
        let gc_inline = cx.alloc_slice_copy(&inline);
        let gc_boxed = cx.alloc_slice((0..LEN).map(|n| cx.alloc(n)));
        let gc_erased = cx.alloc_slice((0..LEN).map(erase));
        Group::new(criterion, "search")
            .twin("Vec<u64>", searcher(inline, u64::compare))
            .twin("Gc<[u64]>", searcher(gc_inline, u64::compare))
            .twin("Vec<Box<u64>>", searcher(boxed, |n, key| n.compare(key)))
            .twin("Gc<[Gc<u64>]>", searcher(gc_boxed, |n, key| n.compare(key)))
            .twin("Vec<Box<dyn>>", searcher(erased, |n, key| n.compare(key)))
            .twin(
                "Gc<[Gc<dyn>]>",
                searcher(gc_erased, |n, key| n.compare(key)),
            );
    });
}
