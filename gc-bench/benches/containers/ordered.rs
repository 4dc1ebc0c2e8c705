//! `GcBTreeMap` beside `Mutex<BTreeMap>`, and `GcIndexMap` beside `Mutex<IndexMap>`. Both of the last
//! have std's hasher.

use std::collections::BTreeMap;
use std::hint::black_box;

use criterion::Criterion;
use gc_core::{Gc, GcBTreeMap, GcIndexMap, GcMutex, Heap, Root};
use indexmap::IndexMap;
use parking_lot::Mutex;

use crate::harness::{Pair, scattered};
use crate::stalls::{during_a_cycle, row};

/// Gives a pair of maps of the even keys, once it has timed what both kinds of map can do.
macro_rules! common {
    ($criterion:ident, $name:literal, $size:ident, $twin:ident, $remove:ident, $ours:ident) => {{
        type Ours = Root<$ours<'static, usize, Gc<'static, usize>>>;
        let mut pair: Pair<Mutex<$twin<usize, usize>>, Ours> = Pair::new(
            $criterion,
            $name,
            $size,
            |size| Mutex::new((0..size).map(|n| (n * 2, n)).collect()),
            |cx, size| {
                let entries = (0..size).map(|n| (n * 2, cx.alloc(n)));
                cx.root(cx.alloc($ours::<usize, Gc<usize>>::from_iter_in(cx, entries)))
            },
        );
        pair.time(
            "get",
            |twin, run| run.each(|n| twin.lock().get(&(n * 2)).copied()),
            |cx, ours, run| {
                let map = ours.get(cx);
                run.each(|n| map.get(&(n * 2)));
            },
        );
        pair.time_whole(
            "iterate",
            |twin, run| run.each(|_| twin.lock().values().for_each(|&n| _ = black_box(n))),
            |cx, ours, run| run.each(|_| ours.get(cx).values().for_each(|n| _ = black_box(n))),
        );
        pair.time(
            "replace",
            |twin, run| run.each(|n| twin.lock().insert(n * 2, 0)),
            |cx, ours, run| {
                let (map, value) = (ours.get(cx), cx.alloc(0));
                run.each(|n| map.insert(cx, n * 2, value));
            },
        );
        pair.time(
            "remove_insert",
            |twin, run| {
                run.each(|n| {
                    let value = twin.lock().$remove(&(n * 2))?;
                    twin.lock().insert(n * 2, value)
                });
            },
            |cx, ours, run| {
                let map = ours.get(cx);
                run.each(|n| map.insert(cx, n * 2, map.remove(cx, &(n * 2))?));
            },
        );
        pair.time_whole(
            "fill",
            |twin, run| {
                let size = twin.lock().len() as u64;
                run.each(|_| {
                    let map = Mutex::new($twin::new());
                    (0..size).for_each(|n| _ = map.lock().insert(scattered(n, 1 << 32), n));
                    map
                });
            },
            |cx, ours, run| {
                let (size, value) = (ours.get(cx).len() as u64, cx.alloc(0));
                run.each(|_| {
                    let map = $ours::new();
                    (0..size).for_each(|n| _ = map.insert(cx, scattered(n, 1 << 32), value));
                    map
                });
            },
        );
        pair
    }};
}

pub fn bench(criterion: &mut Criterion, size: usize) {
    btree(criterion, size);
    index(criterion, size);
    if size == crate::SIZES[0] {
        // A script's usual table.
        index(criterion, 4);
    }
}

fn btree(criterion: &mut Criterion, size: usize) {
    let mut pair = common!(criterion, "btree", size, BTreeMap, remove, GcBTreeMap);
    pair.time(
        "range_of_16",
        |twin, run| {
            run.each(|n| {
                twin.lock()
                    .range(n * 2..n * 2 + 32)
                    .map(|(key, _)| key)
                    .sum::<usize>()
            })
        },
        |cx, ours, run| {
            let map = ours.get(cx);
            run.each(|n| {
                map.range(n * 2..n * 2 + 32)
                    .map(|(key, _)| key)
                    .sum::<usize>()
            });
        },
    );
    pair.time(
        "queue",
        |twin, run| {
            let size = twin.lock().len();
            run.each(|_| {
                let (key, value) = twin.lock().pop_first()?;
                twin.lock().insert(key + size * 2, value)
            });
        },
        |cx, ours, run| {
            let map = ours.get(cx);
            let size = map.len();
            run.each(|_| {
                let (key, value) = map.pop_first(cx)?;
                map.insert(cx, key + size * 2, value)
            });
        },
    );
}

/// The twin removes with `swap_remove`, which is its fastest way but does not keep the order.
fn index(criterion: &mut Criterion, size: usize) {
    let mut pair = common!(criterion, "index", size, IndexMap, swap_remove, GcIndexMap);
    pair.time(
        "next_after",
        |twin, run| {
            run.each(|n| {
                let map = twin.lock();
                let next = map.get_index(map.get_index_of(&(n * 2))? + 1);
                next.map(|(&key, &value)| (key, value))
            });
        },
        |cx, ours, run| {
            let map = ours.get(cx);
            run.each(|n| map.next_after(&(n * 2)).ok().flatten());
        },
    );
}

/// Each operation is a scope that removes a scattered key, or else adds it. About half are present.
pub fn report_stalls() {
    const SIZE: usize = 4_000_000;
    const KEYS: usize = SIZE * 2;
    println!("| Case | Entries | Operations | Median, µs | 99.99% | 99.999% | Worst |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let rows = |heap: &Heap, name: &str, toggle: &dyn Fn(usize)| {
        // A prime, so no key comes twice.
        let keys = (0..SIZE).map(|n| n * 2_654_435_761 % KEYS);
        row(&format!("{name}, growing"), SIZE, keys, toggle);
        for _ in 0..3 {
            let keys = during_a_cycle(heap, KEYS);
            row(&format!("{name}, being marked"), SIZE, keys, toggle);
        }
    };

    let heap = Heap::new();
    let twin = heap.enter(|cx| cx.stash(GcMutex::new(cx, BTreeMap::<usize, Gc<usize>>::new())));
    rows(&heap, "`GcMutex<BTreeMap>`", &|n| {
        heap.enter(|cx| {
            let mut map = twin.get(cx).lock(cx);
            if map.remove(&n).is_none() {
                map.insert(n, cx.alloc(n));
            }
        });
    });
    drop((twin, heap));

    let heap = Heap::new();
    let ours = heap.enter(|cx| cx.root(cx.alloc(GcBTreeMap::<usize, Gc<usize>>::new())));
    rows(&heap, "`GcBTreeMap`", &|n| {
        heap.enter(|cx| _ = (ours.get(cx)).update(cx, n, |old| old.xor(Some(cx.alloc(n)))));
    });
}
