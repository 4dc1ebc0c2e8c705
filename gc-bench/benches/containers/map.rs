//! `GcMap<usize, Gc<usize>>` beside `Mutex<HashMap<usize, usize>>`, both with std's hasher.

use std::collections::HashMap;
use std::hint::black_box;

use criterion::Criterion;
use gc_core::{Gc, GcMap, Root};
use parking_lot::Mutex;

use crate::harness::Pair;

type Ours = Root<GcMap<'static, usize, Gc<'static, usize>>>;

pub fn bench(criterion: &mut Criterion, size: usize) {
    let mut pair: Pair<Mutex<HashMap<usize, usize>>, Ours> = Pair::new(
        criterion,
        "map",
        size,
        |size| Mutex::new((0..size).map(|key| (key, key)).collect()),
        |cx, size| {
            let entries = (0..size).map(|key| (key, cx.alloc(key)));
            cx.root(cx.alloc(GcMap::<usize, Gc<usize>>::from_iter_in(cx, entries)))
        },
    );
    pair.time(
        "get",
        |twin, run| run.each(|key| twin.lock().get(&key).copied()),
        |cx, ours, run| {
            let map = ours.get(cx);
            run.each(|key| map.get(&key));
        },
    );
    pair.time(
        "miss",
        |twin, run| run.each(|key| twin.lock().get(&!key).copied()),
        |cx, ours, run| {
            let map = ours.get(cx);
            run.each(|key| map.get(&!key));
        },
    );
    pair.time_whole(
        "iterate",
        |twin, run| run.each(|_| twin.lock().values().for_each(|&value| _ = black_box(value))),
        |cx, ours, run| run.each(|_| ours.get(cx).values().for_each(|value| _ = black_box(value))),
    );
    pair.time(
        "update",
        |twin, run| run.each(|key| twin.lock().get_mut(&key).map(|n| *n = black_box(*n))),
        |cx, ours, run| {
            let map = ours.get(cx);
            run.each(|key| map.update(cx, key, black_box));
        },
    );
    pair.time(
        "replace",
        |twin, run| run.each(|key| twin.lock().insert(key, 0)),
        |cx, ours, run| {
            let (map, value) = (ours.get(cx), cx.alloc(0));
            run.each(|key| map.insert(cx, key, value));
        },
    );
    pair.time(
        "remove_insert",
        |twin, run| {
            run.each(|key| {
                let value = twin.lock().remove(&key)?;
                twin.lock().insert(key, value)
            });
        },
        |cx, ours, run| {
            let map = ours.get(cx);
            run.each(|key| map.insert(cx, key, map.remove(cx, &key)?));
        },
    );
    // The twin's first entry takes ever longer to find, so it lists its keys beforehand.
    pair.time_whole(
        "fill_take_first",
        |twin, run| {
            let size = twin.lock().len();
            run.each(|_| {
                let map = Mutex::new(HashMap::new());
                (0..size).for_each(|key| _ = map.lock().insert(key, key));
                let keys: Vec<usize> = map.lock().keys().copied().collect();
                keys.iter().for_each(|key| _ = map.lock().remove(key));
            });
        },
        |cx, ours, run| {
            let (size, value) = (ours.get(cx).len(), cx.alloc(0));
            run.each(|_| {
                let map = GcMap::new();
                (0..size).for_each(|key| _ = map.insert(cx, key, value));
                while let Some(key) = map.keys().next() {
                    map.remove(cx, key);
                }
            });
        },
    );
    pair.time_whole(
        "fill",
        |twin, run| {
            let size = twin.lock().len();
            run.each(|_| {
                let map = Mutex::new(HashMap::new());
                (0..size).for_each(|key| _ = map.lock().insert(key, key));
                map
            });
        },
        |cx, ours, run| {
            let (size, value) = (ours.get(cx).len(), cx.alloc(0));
            run.each(|_| {
                let map = GcMap::new();
                (0..size).for_each(|key| _ = map.insert(cx, key, value));
                map
            });
        },
    );
}
