//! A `Hash`, an `Eq` or a closure that collides, panics or uses the map leaves it whole.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

use gc_core::{GcMap, Heap};

use super::hooked::{HOOK, Key};
use super::{Masked, manual_heap};

#[track_caller]
fn assert_holds<'gc>(map: &GcMap<'gc, Key, u32>, keys: impl Iterator<Item = u32>) {
    let mut found: Vec<u32> = map.values().collect();
    found.sort_unstable();
    assert_eq!(found, keys.collect::<Vec<_>>());
    assert_eq!(map.len(), found.len());
    assert!(found.iter().all(|&key| map.get(&Key(key)) == Some(key)));
}

#[test]
fn a_panic_at_any_call_of_hash_or_eq_changes_nothing() {
    let fuse = Rc::new(Cell::new(0));
    let burning = fuse.clone();
    HOOK.set(Some(Box::new(move || {
        if burning.replace(burning.get() - 1) == 0 {
            resume_unwind(Box::new(()));
        }
    })));
    Heap::new().enter(|cx| {
        let (map, mut panics) = (GcMap::new(), 0);
        let mut persist = |operation: &dyn Fn() -> Option<u32>| {
            let mut tries = (0..).map(|calls| {
                fuse.set(calls);
                catch_unwind(AssertUnwindSafe(operation)).inspect_err(|_| panics += 1)
            });
            tries.find_map(Result::ok).unwrap()
        };
        for key in 0..1500 {
            assert_eq!(persist(&|| map.insert(cx, Key(key), key)), None);
        }
        for key in (1..1500).step_by(2) {
            assert_eq!(persist(&|| map.remove(cx, &Key(key))), Some(key));
        }
        HOOK.take();
        assert!(panics > 5000);
        assert_holds(&map, (0..1500).step_by(2));
    });
}

#[test]
fn hash_and_eq_may_insert_into_the_map_on_every_call() {
    let heap = manual_heap();
    let root = heap.enter(|cx| cx.root(cx.alloc(GcMap::<Key, u32>::new())));
    let next = Rc::new(Cell::new(1000));
    let (inner_root, inner_next) = (root.clone(), next.clone());
    HOOK.set(Some(Box::new(move || {
        let key = inner_next.replace(inner_next.get() + 1);
        inner_root.with(|cx, map| map.insert(cx, Key(key), key));
    })));
    heap.enter(|cx| {
        let map = root.get(cx);
        map.extend(cx, (0..1000).map(|key| (Key(key), key)));
        HOOK.take();
        assert!(next.get() > 3000);
        assert_holds(&map, 0..next.get());
    });
}

#[test]
fn a_closure_may_insert_the_same_key_or_clear_the_map() {
    Heap::new().enter(|cx| {
        let map = GcMap::new();
        let won = map.get_or_insert_with(cx, 1, || map.get_or_insert(cx, 1, 10) + 1);
        assert_eq!((won, map.len()), (10, 1));
        map.get_or_insert_with(cx, 2, || {
            map.clear(cx);
            20
        });
        assert_eq!(map.iter().collect::<Vec<_>>(), [(&2, 20)]);
        let old = map.update(cx, 2, |old| {
            map.remove(cx, &2);
            Some(old.map_or(0, |old| old + 1))
        });
        assert_eq!((old, map.get(&2), map.len()), (None, Some(0), 1));
    });
}

#[test]
fn keys_that_all_collide_cost_time_but_no_more_memory() {
    let heap = manual_heap();
    let root = heap.enter(|cx| {
        let map = GcMap::with_hasher(Masked(0));
        map.extend(cx, (0..1500u32).map(|key| (key, key)));
        assert!(
            (0..1500)
                .step_by(2)
                .all(|key| map.remove(cx, &key) == Some(key))
        );
        assert!((0..1500).all(|key| map.contains_key(&key) == (key % 2 == 1)));
        cx.root(cx.alloc(map))
    });
    heap.collect();
    assert!(heap.stats().live_bytes < 1500 * 64);
    drop(root);
}
