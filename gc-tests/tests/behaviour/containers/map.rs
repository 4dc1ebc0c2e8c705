//! A map on one thread.

use std::collections::HashSet;

use gc_core::{Gc, GcMap, GcStr, Heap, MapCursor, Trace};

use super::manual_heap;
use crate::probes::{Probe, Probes, assert_traced};

#[test]
fn keys_and_values_are_traced_in_every_table() {
    assert_traced!(|cx, probe| {
        let map = GcMap::new();
        map.extend(cx, (0..3000).map(|_| (probe(), probe())));
        map
    });
}

#[test]
fn replaced_and_removed_entries_are_freed() {
    let (heap, probes) = (manual_heap(), Probes::default());
    let root = heap.enter(|cx| {
        let map = GcMap::<Probe, Probe>::new();
        map.extend(cx, (0..1000).map(|_| (probes.make(cx), probes.make(cx))));
        for key in map.keys() {
            map.insert(cx, *key, probes.make(cx));
        }
        map.retain(cx, |key, _| key.0 < 200);
        cx.root(cx.alloc(map))
    });
    heap.collect();
    assert_eq!(probes.alive(), 200);
    heap.enter(|cx| root.get(cx).clear(cx));
    heap.collect();
    assert_eq!(probes.alive(), 0);
}

#[test]
fn owned_and_heap_strings_are_found_by_str() {
    Heap::new().enter(|cx| {
        let (owned, thin) = (GcMap::<String, u8>::new(), GcMap::<GcStr, u8>::new());
        owned.insert(cx, "one".into(), 1);
        thin.insert(cx, cx.alloc_thin_str("one"), 1);
        assert_eq!((owned.get("one"), thin.get("one")), (Some(1), Some(1)));
        assert_eq!(owned.remove_entry(cx, "one"), Some((&"one".into(), 1)));
        assert!(!owned.contains_key("one") && !thin.contains_key("two"));
    });
}

#[test]
fn an_entry_that_stays_is_visited_once_while_the_map_grows_and_shrinks() {
    Heap::new().enter(|cx| {
        let map: GcMap<u32, ()> = GcMap::from_iter_in(cx, (0..1000).map(|key| (key, ())));
        let (mut seen, mut added) = (HashSet::new(), 1000..1000);
        for &key in map.keys().filter(|&&key| key < 1000) {
            assert!(seen.insert(key), "{key} came twice");
            map.extend(cx, (added.end..added.end + 50).map(|key| (key, ())));
            added.end += 50;
            if seen.len() == 600 {
                assert!(added.all(|key| map.remove(cx, &key).is_some()));
            }
        }
        assert_eq!(seen.len(), 1000);
    });
}

#[test]
fn an_entry_that_stays_is_visited_once_while_tables_merge() {
    for removed_at in [1, 5, 25, 49] {
        Heap::new().enter(|cx| {
            let map: GcMap<u32, ()> = GcMap::from_iter_in(cx, (0..10_000).map(|key| (key, ())));
            let mut seen = HashSet::new();
            for &key in map.keys().filter(|&&key| key < 50) {
                assert!(seen.insert(key), "{key} came twice");
                if seen.len() == removed_at {
                    map.retain(cx, |&key, ()| key < 50);
                    assert_eq!(map.scan(MapCursor::default()).1, None);
                }
            }
            assert_eq!(seen.len(), 50);
        });
    }
}

#[test]
fn a_small_map_frees_what_is_removed_and_allocates_nothing_to_do_so() {
    let (heap, probes) = (manual_heap(), Probes::default());
    let root = heap.enter(|cx| {
        let entries = (0..8).map(|_| (probes.make(cx), probes.make(cx)));
        cx.root(cx.alloc(GcMap::<Probe, Probe>::from_iter_in(cx, entries)))
    });
    heap.collect();
    let before = heap.stats().allocated_objects;
    for left in (0..8).rev() {
        root.with(|cx, map| assert!(map.drain(cx).next().is_some() && map.len() == left));
        heap.collect();
        assert_eq!(probes.alive(), left * 2);
    }
    assert_eq!(heap.stats().allocated_objects, before);
}

#[test]
fn a_scan_comes_in_small_parts_across_scopes() {
    let heap = manual_heap();
    let root = heap.enter(|cx| {
        let map: GcMap<u32, u32> = GcMap::from_iter_in(cx, (0..20_000).map(|key| (key, key)));
        cx.root(cx.alloc(map))
    });
    let (mut next, mut seen, mut parts) = (Some(MapCursor::default()), Vec::new(), 0);
    while let Some(cursor) = next {
        parts += 1;
        assert!(parts <= 20_000, "the scan never ends");
        heap.enter(|cx| {
            let map = root.get(cx);
            let (part, rest) = map.scan(cursor);
            assert!(part.clone().count() < 1000);
            seen.extend(part.map(|(_, value)| value));
            next = rest;
        });
    }
    seen.sort_unstable();
    assert!(seen.into_iter().eq(0..20_000));
}

#[test]
fn churn_allocates_only_entries_and_draining_gives_the_tables_back() {
    let heap = manual_heap();
    let root = heap.enter(|cx| {
        let map: GcMap<u32, u32> = GcMap::from_iter_in(cx, (0..30_000).map(|key| (key, key)));
        cx.root(cx.alloc(map))
    });
    heap.collect();
    let full = heap.stats();
    heap.enter(|cx| {
        let map = root.get(cx);
        for key in 0..200_000 {
            map.insert(cx, key + 30_000, map.remove(cx, &key).unwrap());
        }
    });
    heap.collect();
    let churned = heap.stats();
    assert!(churned.allocated_objects - full.allocated_objects < 200_100);
    assert!(churned.live_bytes < full.live_bytes * 11 / 10);
    heap.enter(|cx| assert_eq!(root.get(cx).drain(cx).count(), 30_000));
    heap.collect();
    assert!(heap.stats().live_bytes < full.live_bytes / 1000);
}

#[test]
fn running_out_of_memory_leaves_the_map_whole() {
    let heap = Heap::builder().hard_limit(4 << 20).workers(0).build();
    heap.enter(|cx| {
        let map = GcMap::new();
        let inserted = (0..1u32 << 20).take_while(|&key| map.try_insert(cx, key, key).is_ok());
        let count = inserted.count() as u32;
        assert!((1000..1 << 20).contains(&count));
        assert_eq!(map.len(), count as usize);
        assert!((0..count).all(|key| map.remove(cx, &key) == Some(key)));
        assert!(map.is_empty());
    });
}

#[test]
fn maps_are_equal_whatever_their_order_and_seeds() {
    Heap::new().enter(|cx| {
        let up: GcMap<u8, u8> = GcMap::from_iter_in(cx, (0..99).map(|key| (key, key)));
        let down = GcMap::from_iter_in(cx, (0..99).rev().map(|key| (key, key)));
        assert_eq!(up, down);
        assert!(!up.keys().eq(down.keys()), "each map has its own seed");
        down.modify(cx, &7, |value| value + 1);
        assert_ne!(up, down);
    });
}

#[test]
fn debug_survives_a_map_that_holds_itself() {
    #[derive(Debug, Default, Trace)]
    struct Object<'gc>(GcMap<'gc, String, Gc<'gc, Object<'gc>>>);

    let heap = Heap::new();
    let root = heap.enter(|cx| {
        let object = cx.alloc(Object::default());
        object.0.insert(cx, "this".into(), object);
        cx.root(object)
    });
    let shown = heap.enter(|cx| format!("{:?}", root.get(cx)));
    assert!(shown.starts_with(r#"Object({"this": <cycle to"#), "{shown}");
}
