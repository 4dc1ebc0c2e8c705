//! The slowest single operations on very large containers. Each is a whole scope on a default heap,
//! so it includes any assist, sweep or pause that the thread meets.

use std::collections::HashMap;
use std::hint::black_box;
use std::time::Instant;

use gc_core::{Gc, GcMap, GcVec, Heap, Phase};
use hdrhistogram::Histogram;
use parking_lot::Mutex;

use crate::harness::scattered;
use crate::lru::Lru;

const SIZES: [usize; 2] = [1_000_000, 10_000_000];

/// Prints a row for the operations on each of `numbers`.
pub fn row<R>(
    name: &str,
    size: usize,
    numbers: impl Iterator<Item = usize>,
    mut operation: impl FnMut(usize) -> R,
) {
    let mut nanos = Histogram::<u64>::new_with_max(1 << 40, 2).expect("the bounds are valid");
    let mut last = Instant::now();
    for n in numbers {
        black_box(operation(n));
        let before = std::mem::replace(&mut last, Instant::now());
        nanos.saturating_record((last - before).as_nanos() as u64);
    }
    let micros = |quantile| nanos.value_at_quantile(quantile) as f64 / 1e3;
    println!(
        "| {name} | {size} | {} | {:.2} | {:.1} | {:.0} | {:.0} |",
        nanos.len(),
        micros(0.5),
        micros(0.9999),
        micros(0.99999),
        micros(1.0),
    );
}

/// Starts a cycle, and yields scattered indices until it ends.
pub fn during_a_cycle(heap: &Heap, size: usize) -> impl Iterator<Item = usize> {
    heap.collect();
    heap.request_collection();
    while heap.phase() == Phase::Off {
        std::thread::yield_now();
    }
    let numbers = (0..).take_while(|_| heap.phase() != Phase::Off);
    numbers.map(move |n| scattered(n, size))
}

fn vec(size: usize) {
    let twin = Mutex::new(Vec::new());
    row("`Mutex<Vec>`, growing", size, 0..size, |n| {
        twin.lock().push(n)
    });
    let heap = Heap::new();
    let root = heap.enter(|cx| cx.root(cx.alloc(GcVec::<Gc<usize>>::new())));
    row("`GcVec`, growing", size, 0..size, |n| {
        heap.enter(|cx| root.get(cx).push(cx, cx.alloc(n)))
    });
    row(
        "`GcVec`, being marked",
        size,
        during_a_cycle(&heap, size),
        |n| heap.enter(|cx| *root.get(cx).set(cx, n, cx.alloc(n))),
    );
}

fn map(size: usize) {
    let twin = Mutex::new(HashMap::new());
    row("`Mutex<HashMap>`, growing", size, 0..size, |n| {
        twin.lock().insert(n, n)
    });
    let heap = Heap::new();
    let root = heap.enter(|cx| cx.root(cx.alloc(GcMap::<usize, Gc<usize>>::new())));
    let insert = |n| heap.enter(|cx| root.get(cx).insert(cx, n, cx.alloc(n)).is_some());
    row("`GcMap`, growing", size, 0..size, insert);
    row(
        "`GcMap`, being marked",
        size,
        during_a_cycle(&heap, size),
        insert,
    );
}

/// Nine requests in ten miss, and there are enough of them to cause whole cycles.
fn lru(size: usize) {
    let heap = Heap::new();
    let root = heap.enter(|cx| cx.root(cx.alloc(Lru::new(cx, size))));
    let fetch = |key| heap.enter(|cx| root.get(cx).fetch(cx, key));
    (0..size).for_each(|key| _ = fetch(key));
    let filled = heap.stats().cycles;
    let keys = (0..).map(|n| scattered(n, size * 10));
    let more = |&(n, _): &(usize, _)| n % 65_536 != 0 || heap.stats().cycles < filled + 2;
    let keys = keys.enumerate().take_while(more).map(|(_, key)| key);
    row("LRU cache, full", size, keys, fetch);
}

pub fn report() {
    println!("| Case | Entries | Operations | Median, µs | 99.99% | 99.999% | Worst |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    row("The clock alone", 0, 0..30_000_000, |_| ());
    SIZES.into_iter().for_each(vec);
    SIZES.into_iter().for_each(map);
    [500_000, 5_000_000].into_iter().for_each(lru);
}
