//! A least-recently-used cache that threads share.
//!
//! Its list is doubly linked and circular, with no `Option`, index or count in sight. An evicted
//! value stays good for any thread that is still reading it, and is freed afterwards.
#![forbid(unsafe_code)]

use std::thread;

use gc_core::{Gc, GcCell, GcMap, GcMutex, Heap, Late, Mutator, Trace};

type Link<'gc> = Late<'gc, Entry<'gc>>;

#[derive(Trace)]
struct Entry<'gc> {
    key: u64,
    value: Gc<'gc, str>,
    newer: GcCell<Link<'gc>>,
    older: GcCell<Link<'gc>>,
}

impl<'gc> Entry<'gc> {
    /// An entry in a ring of its own.
    fn new(cx: &Mutator<'gc>, key: u64, value: Gc<'gc, str>) -> Link<'gc> {
        let entry = cx.new_cyclic(|this| Entry {
            key,
            value,
            newer: GcCell::new(this),
            older: GcCell::new(this),
        });
        entry.newer.get()
    }

    fn unlink(&self, cx: &Mutator<'gc>) {
        join(cx, self.older.get(), self.newer.get());
    }
}

fn join<'gc>(cx: &Mutator<'gc>, older: Link<'gc>, newer: Link<'gc>) {
    older.newer.set(cx, newer);
    newer.older.set(cx, older);
}

#[derive(Trace)]
struct Cache<'gc> {
    capacity: usize,
    /// A `GcMutex` is scanned whole, so the bulk stays outside it.
    entries: GcMap<'gc, u64, Link<'gc>>,
    /// A blank entry between the newest and the oldest. Its lock covers every change.
    seam: GcMutex<'gc, Link<'gc>>,
}

impl<'gc> Cache<'gc> {
    fn new(cx: &Mutator<'gc>, capacity: usize) -> Self {
        Self {
            capacity,
            entries: GcMap::new(),
            seam: GcMutex::new(cx, Entry::new(cx, 0, cx.alloc_str(""))),
        }
    }

    fn get_or_load(&self, cx: &Mutator<'gc>, key: u64, load: fn(u64) -> String) -> Gc<'gc, str> {
        let seam = self.seam.lock(cx);
        let make = || Entry::new(cx, key, cx.alloc_str(&load(key)));
        let entry = self.entries.get_or_insert_with(cx, key, make);
        entry.unlink(cx);
        join(cx, seam.older.get(), entry);
        join(cx, entry, *seam);
        if self.entries.len() > self.capacity {
            let oldest = seam.newer.get();
            oldest.unlink(cx);
            self.entries.remove(cx, &oldest.key);
        }
        entry.value
    }
}

fn page(key: u64) -> String {
    format!("page {key:0>500}")
}

fn main() {
    const CAPACITY: usize = 1000;
    let heap = Heap::new();
    let cache = heap.enter(|cx| cx.root(cx.alloc(Cache::new(cx, CAPACITY))));

    thread::scope(|threads| {
        for stride in [3, 7, 11, 13] {
            let cache = &cache;
            threads.spawn(move || {
                for key in (0..20_000).map(|request| request * stride % 2500) {
                    // One scope for each request: between them, this thread delays nothing.
                    cache
                        .with(|cx, cache| assert_eq!(*cache.get_or_load(cx, key, page), page(key)));
                }
            });
        }
    });

    heap.collect();
    let (held, stats) = (cache.with(|_, cache| cache.entries.len()), heap.stats());
    assert_eq!(held, CAPACITY);
    println!(
        "{held} entries hold {} KiB of the {} KiB allocated",
        stats.live_bytes >> 10,
        stats.allocated_bytes >> 10
    );
}

#[test]
fn threads_read_the_right_values() {
    main();
}

#[test]
fn least_recently_used_entry_is_evicted() {
    Heap::new().enter(|cx| {
        let cache = Cache::new(cx, 2);
        for key in [1, 2, 1, 3] {
            cache.get_or_load(cx, key, page);
        }
        let held = [1, 2, 3].map(|key| cache.entries.contains_key(&key));
        assert_eq!(held, [true, false, true]);
    });
}
