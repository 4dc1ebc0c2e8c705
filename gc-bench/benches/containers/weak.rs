//! Finding a live entry in each weak container, beside a locked `HashMap` of std's `Weak`.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use criterion::Criterion;
use gc_core::{Gc, Root, Trace, WeakKeyMap, WeakSet, WeakValueMap};
use parking_lot::Mutex;

use crate::harness::Pair;

struct Twin {
    objects: Vec<Arc<usize>>,
    by_value: Mutex<HashMap<usize, Weak<usize>>>,
    by_address: Mutex<HashMap<usize, Weak<usize>>>,
}

#[derive(Trace)]
struct Ours<'gc> {
    objects: Gc<'gc, [Gc<'gc, usize>]>,
    values: WeakValueMap<'gc, usize, usize>,
    set: WeakSet<'gc, usize>,
    keys: WeakKeyMap<'gc, usize, usize>,
}

fn address(object: &Arc<usize>) -> usize {
    Arc::as_ptr(object).addr()
}

pub fn bench(criterion: &mut Criterion, size: usize) {
    let mut pair: Pair<Twin, Root<Ours<'static>>> = Pair::new(
        criterion,
        "weak",
        size.min(500_000),
        |size| {
            let objects: Vec<_> = (0..size).map(Arc::new).collect();
            let table = |key: fn(&Arc<usize>) -> usize| {
                Mutex::new(
                    objects
                        .iter()
                        .map(|n| (key(n), Arc::downgrade(n)))
                        .collect(),
                )
            };
            Twin {
                by_value: table(|n| **n),
                by_address: table(address),
                objects,
            }
        },
        |cx, size| {
            let ours = cx.alloc(Ours {
                objects: cx.alloc_slice_fn(size, |n| cx.alloc(n)),
                values: WeakValueMap::new(),
                set: WeakSet::new(),
                keys: WeakKeyMap::new(),
            });
            for &object in ours.objects.iter() {
                ours.values.insert(cx, *object, object);
                ours.set.get_or_insert(cx, object);
                ours.keys.insert(cx, object, object);
            }
            cx.root(ours)
        },
    );
    pair.time(
        "value_map_get",
        |twin, run| run.each(|n| twin.by_value.lock().get(&n)?.upgrade()),
        |cx, ours, run| {
            let ours = ours.get(cx);
            run.each(|n| ours.values.get(cx, &n));
        },
    );
    pair.time(
        "set_get",
        |twin, run| run.each(|n| twin.by_value.lock().get(&n)?.upgrade()),
        |cx, ours, run| {
            let ours = ours.get(cx);
            run.each(|n| ours.set.get(cx, &n));
        },
    );
    pair.time(
        "key_map_get",
        |twin, run| {
            run.each(|n| (twin.by_address.lock().get(&address(&twin.objects[n])))?.upgrade())
        },
        |cx, ours, run| {
            let ours = ours.get(cx);
            run.each(|n| ours.keys.get(cx, ours.objects[n]));
        },
    );
}
