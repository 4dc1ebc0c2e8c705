//! What weak entries cost a cycle: a cache that is read without a break, and chains of ephemerons.

use std::hint::black_box;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use gc_core::{Gogc, Heap, WeakKeyMap, WeakValueMap};

use crate::harness::scattered;

const REQUESTS: u64 = 3_000_000;

fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

/// Nothing else holds the values, so a hit during a cycle revives one and spoils the round. Short
/// scopes let the world stop; long ones leave the cycle to end on a clean round.
fn busy_cache(keys: usize, per_scope: u64) {
    let (sender, cycles) = mpsc::channel();
    let heap = Heap::builder()
        .on_cycle(move |cycle| _ = sender.send(cycle.clone()))
        .build();
    let root = heap.enter(|cx| cx.root(cx.alloc(WeakValueMap::<usize, [u64; 32]>::new())));
    // Other live data, so that marking takes long enough to meet many requests.
    let _ballast = heap.enter(|cx| cx.root(cx.alloc_slice_fn(1 << 20, |n| cx.alloc(n))));
    let (start, mut misses) = (Instant::now(), 0);
    for first in (0..REQUESTS).step_by(per_scope as usize) {
        heap.enter(|cx| {
            for n in first..first + per_scope {
                let value = root
                    .get(cx)
                    .get_or_insert_with(cx, &scattered(n, keys), || {
                        misses += 1;
                        cx.alloc([n; 32])
                    });
                // Other garbage, so that cycles are due even if every request hits.
                black_box(cx.root(cx.alloc([value[0]; 16])));
            }
        });
    }
    let elapsed = start.elapsed();
    heap.flush_reports();
    let cycles: Vec<_> = cycles.try_iter().collect();
    let longest = cycles.iter().map(|cycle| cycle.mark).max();
    println!(
        "| {keys} | {per_scope} | {:.0}% | {} | {} | {} | {:.1} | {} |",
        100.0 - f64::from(misses) * 100.0 / REQUESTS as f64,
        elapsed.as_nanos() / u128::from(REQUESTS),
        cycles.len(),
        cycles.iter().map(|cycle| cycle.rounds).max().unwrap_or(0),
        millis(longest.unwrap_or_default()),
        cycles.iter().map(|cycle| cycle.heap_end).max().unwrap_or(0) >> 20,
    );
}

/// Each value is the next entry's key, and the links run against the order of the map.
fn chain(length: usize) {
    let heap = Heap::builder().gogc(Gogc::Off).build();
    let (root, head) = heap.enter(|cx| {
        let map = WeakKeyMap::<usize, usize>::new();
        for key in (0..length).map(|n| cx.alloc(n)) {
            map.insert(cx, key, key);
        }
        let keys: Vec<_> = map.iter(cx).map(|(key, _)| key).collect();
        for pair in keys.windows(2) {
            map.insert(cx, pair[1], pair[0]);
        }
        (cx.root(cx.alloc(map)), cx.root(keys[length - 1]))
    });
    let collect = |survivors| {
        let start = Instant::now();
        heap.collect();
        let elapsed = start.elapsed();
        assert_eq!(heap.enter(|cx| root.get(cx).iter(cx).count()), survivors);
        millis(elapsed)
    };
    // This one frees what building left behind.
    collect(length);
    let alive = collect(length);
    drop(head);
    println!("| {length} | {alive:.1} | {:.1} |", collect(0));
}

pub fn report() {
    println!(
        "| Keys | Requests a scope | Hits | ns a request | Cycles | Most rounds | Longest, ms | Peak heap, MiB |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|--:|");
    for keys in [1000, 100_000, 10_000_000] {
        busy_cache(keys, 1);
        busy_cache(keys, 1000);
    }
    println!("\n| Links | Collect, head alive, ms | Head dropped, ms |");
    println!("|--:|--:|--:|");
    [10_000, 100_000, 1_000_000].into_iter().for_each(chain);
}
