//! What only `GcBTreeMap` does.

use std::cmp::Ordering;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gc_core::{GcBTreeMap, Heap, Trace};

use super::{live_bytes, shuffled};
use crate::bounds::Watchdog;
use crate::containers::racing::race;
use crate::containers::scale::largest_growth;
use crate::containers::{manual_heap, restless_heap};

#[test]
fn a_range_takes_borrowed_keys_and_is_empty_if_it_starts_after_its_end() {
    Heap::new().enter(|cx| {
        let words = ["ant", "bee", "cat", "dog"].map(|word| (word.to_owned(), word.len()));
        let map = GcBTreeMap::from_iter_in(cx, words);
        let keys = |range| {
            map.range::<str>(range)
                .map(|(key, _)| key.as_str())
                .collect::<Vec<_>>()
        };
        assert_eq!(keys((Included("b"), Excluded("dog"))), ["bee", "cat"]);
        assert_eq!(keys((Excluded("cat"), Unbounded)), ["dog"]);
        assert_eq!(keys((Included("bee"), Included("bee"))), ["bee"]);
        assert!(keys((Excluded("bee"), Excluded("bee"))).is_empty());
        assert!(keys((Included("dog"), Included("ant"))).is_empty());
    });
}

#[test]
fn an_iterator_keeps_its_order_when_earlier_keys_fill_the_holes_ahead_of_it() {
    Heap::new().enter(|cx| {
        for sign in [1, -1] {
            let map = GcBTreeMap::from_iter_in(cx, (1..=200).map(|n| (sign * n * 10, ())));
            let (mut keys, mut seen) = (map.keys(), Vec::new());
            while let Some(&key) = if sign > 0 {
                keys.next()
            } else {
                keys.next_back()
            } {
                seen.push(key * sign);
                if key % 40 == 10 * sign {
                    (0..3).for_each(|n| _ = map.remove(cx, &(key + n * 10 * sign)));
                    (0..3)
                        .rev()
                        .for_each(|n| _ = map.insert(cx, key - n * sign, ()));
                }
            }
            assert!(seen.is_sorted_by(|a, b| a < b), "{seen:?}");
            assert_eq!(seen.iter().filter(|&key| key % 40 == 0).count(), 50);
        }
    });
}

#[test]
fn a_range_ends_where_it_should_when_its_last_key_is_removed() {
    Heap::new().enter(|cx| {
        let map = GcBTreeMap::from_iter_in(cx, (0..1000).map(|n| (n, n)));
        let (up, down) = (map.range(100..=500), map.range(100..=500).rev());
        map.retain(cx, |key, _| key % 100 != 0);
        let expected = (101..500).filter(|key| key % 100 != 0);
        assert!(up.map(|(_, n)| n).eq(expected.clone()));
        assert!(down.map(|(_, n)| n).eq(expected.rev()));
    });
}

#[test]
fn memory_follows_the_number_of_entries() {
    let heap = manual_heap();
    let root = heap.enter(|cx| cx.root(cx.alloc(GcBTreeMap::<u32, u32>::new())));
    let growth = largest_growth(&heap, 100_000, |n| {
        heap.enter(|cx| root.get(cx).insert(cx, n * 7919 % 100_000, n));
    });
    assert!(growth < 512 << 10, "{growth} bytes at once");
    for step in [1, 10, 100, 1000] {
        heap.enter(|cx| root.get(cx).retain(cx, |key, _| key % step == 0));
        let per_entry = live_bytes(&heap) / u64::from(100_000 / step);
        assert!(per_entry < 64, "{per_entry} bytes each, with one in {step}");
    }
}

#[test]
fn keys_that_arrive_in_order_fill_their_leaves() {
    for sign in [1, -1] {
        let heap = manual_heap();
        let _root = heap.enter(|cx| {
            let entries = (0..30_000).map(|n| (n * sign, 0));
            cx.root(cx.alloc(GcBTreeMap::<i32, u32>::from_iter_in(cx, entries)))
        });
        assert!(live_bytes(&heap) < 30_000 * 28);
    }
}

/// Answers by a rule of its own, from the number of times that it has been asked.
#[derive(Trace)]
struct Fickle(#[trace(skip)] fn(u64) -> u64);

impl Ord for Fickle {
    fn cmp(&self, _: &Self) -> Ordering {
        static ASKED: AtomicU64 = AtomicU64::new(0);
        (self.0(ASKED.fetch_add(1, Relaxed)) % 3).cmp(&1)
    }
}

impl PartialOrd for Fickle {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Fickle {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Fickle {}

#[test]
fn an_inconsistent_order_loses_no_entry() {
    let _watchdog = Watchdog::start();
    let rules: [fn(u64) -> u64; 5] = [
        |_| 0,
        |_| 1,
        |_| 2,
        |asked| asked % 2 * 2,
        |asked| match asked.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_pow(3) >> 58 {
            0 => 1,
            other => other % 2 * 2,
        },
    ];
    Heap::new().enter(|cx| {
        for rule in rules {
            let (map, mut out) = (GcBTreeMap::new(), Vec::new());
            for n in 0..3000 {
                out.extend(map.insert(cx, Fickle(rule), n));
                if n % 3 == 0 {
                    out.extend(map.remove(cx, &Fickle(rule)));
                }
            }
            assert!(map.range(Fickle(rule)..Fickle(rule)).count() <= map.len());
            assert_eq!(map.iter().count(), map.len());
            assert_eq!(map.iter().rev().count(), map.len());
            out.extend(map.drain(cx).map(|(_, n)| n));
            out.sort_unstable();
            assert!(map.is_empty() && out.into_iter().eq(0..3000));
        }
    });
}

#[test]
fn readers_see_every_key_that_stays_while_nodes_split_and_merge() {
    let heap = restless_heap();
    let root = heap.enter(|cx| {
        let entries = shuffled(20).map(|n| (u64::from(n) * 100, ()));
        cx.root(cx.alloc(GcBTreeMap::from_iter_in(cx, entries)))
    });
    race(&heap, 8000, |cx, thread, n| {
        let (map, key) = (root.get(cx), (n * 7 + thread * 500) % 1900);
        match (key % 100, n / 2000 % 2) {
            (0, _) => {
                let keys: Vec<u64> = map.keys().rev().copied().collect();
                assert!(keys.is_sorted_by(|a, b| a > b));
                assert_eq!(keys.iter().filter(|&key| key % 100 == 0).count(), 20);
            }
            (_, 0) => _ = map.insert(cx, key, ()),
            _ => _ = map.remove(cx, &key),
        }
        let fixed = key - key % 100;
        assert_eq!(map.range(fixed..).next(), Some((&fixed, ())));
        assert_eq!(map.range(..=fixed).next_back(), Some((&fixed, ())));
    });
}
