//! Entries that die.

use gc_core::{Gc, GcVec, Gogc, Heap, Mutator, WeakKeyMap, WeakSet, WeakValueMap};

use super::manual_heap;
use crate::probes::{Probe, Probes};

#[test]
fn a_dead_value_is_missing_and_then_replaced() {
    let heap = manual_heap();
    let (root, _kept) = heap.enter(|cx| {
        let (map, kept) = (WeakValueMap::<String, u32>::default(), cx.alloc(1));
        assert_eq!(map.insert(cx, "kept".into(), cx.alloc(0)), None);
        assert_eq!(map.insert(cx, "kept".into(), kept).as_deref(), Some(&0));
        map.insert(cx, "lost".into(), cx.alloc(2));
        (cx.root(cx.alloc(map)), cx.root(kept))
    });
    heap.collect();
    heap.enter(|cx| {
        let map = root.get(cx);
        assert_eq!(map.get(cx, "lost"), None);
        assert!(format!("{map:?}").starts_with(r#"{"kept": Weak(0x"#));
        assert_eq!(*map.get_or_insert_with(cx, "kept", || unreachable!()), 1);
        assert_eq!(*map.get_or_insert_with(cx, "lost", || cx.alloc(3)), 3);
        assert_eq!(map.remove(cx, "kept").as_deref(), Some(&1));
        assert_eq!((map.len(), map.iter(cx).count()), (1, 1));
    });
}

#[test]
fn purging_frees_the_keys_of_dead_values() {
    let (heap, probes) = (manual_heap(), Probes::default());
    let root = heap.enter(|cx| {
        let map = WeakValueMap::new();
        for _ in 0..2000 {
            map.insert(cx, probes.make(cx), probes.make(cx));
        }
        cx.root(cx.alloc(map))
    });
    heap.collect();
    assert_eq!(probes.alive(), 2000);
    heap.enter(|cx| root.get(cx).purge(cx));
    heap.collect();
    assert_eq!(probes.alive(), 0);
    assert!(heap.enter(|cx| root.get(cx).is_empty()));
}

#[test]
fn a_set_gives_one_object_for_equal_values() {
    Heap::new().enter(|cx| {
        let (set, first) = (WeakSet::<String>::new(), cx.alloc("a".to_owned()));
        assert!(Gc::ptr_eq(set.get_or_insert(cx, first), first));
        assert!(Gc::ptr_eq(
            set.get_or_insert(cx, cx.alloc("a".into())),
            first
        ));
        assert!(Gc::ptr_eq(set.remove(cx, "a").unwrap(), first));
        assert_eq!((set.get(cx, "a"), set.len()), (None, 0));
    });
}

#[test]
#[should_panic(expected = "differs from the one asked for")]
fn a_set_refuses_an_object_that_it_could_never_find() {
    Heap::new().enter(|cx| {
        WeakSet::<str>::new().get_or_insert_with(cx, "a", || cx.alloc_str("b"));
    });
}

/// Adds entries that die at once: a backlog with the collector off, then 300,000 more. By the last
/// third the backlog is gone, and the container holds about what the least heap has room for.
fn assert_flat<C>(
    percent: u32,
    make: impl Fn(&Mutator<'_>) -> C,
    add: impl Fn(&Mutator<'_>, &C, u32) -> usize,
) {
    let builder = Heap::builder().gogc(Gogc::Off).workers(0);
    let heap = builder.min_heap(64 << 10).build();
    let container = heap.enter(|cx| make(cx));
    let most_entries = |scopes: std::ops::Range<u32>| {
        let lengths = scopes.map(|scope| {
            let keys = scope * 100..scope * 100 + 100;
            heap.enter(|cx| keys.map(|key| add(cx, &container, key)).last())
        });
        lengths.flatten().max().unwrap()
    };
    assert_eq!(most_entries(0..400), 40_000);
    heap.set_gogc(Gogc::Percent(percent));
    let (early, late) = (most_entries(400..2400), most_entries(2400..3400));
    assert!(
        late < 20_000,
        "GOGC={percent}: {early} entries, then {late}"
    );
}

#[test]
fn entries_that_die_for_ever_leave_memory_flat() {
    for percent in [100, 800] {
        assert_flat(
            percent,
            |cx| cx.root(cx.alloc(WeakSet::<u32>::new())),
            |cx, set, n| {
                set.get(cx).get_or_insert(cx, cx.alloc(n));
                set.get(cx).len()
            },
        );
        assert_flat(
            percent,
            |cx| cx.root(cx.alloc(WeakValueMap::<u32, u32>::new())),
            |cx, values, n| {
                values.get(cx).insert(cx, n, cx.alloc(n));
                values.get(cx).len()
            },
        );
        assert_flat(
            percent,
            |cx| cx.root(cx.alloc(WeakKeyMap::<u32, u32>::new())),
            |cx, keys, n| {
                keys.get(cx).insert(cx, cx.alloc(n), cx.alloc(n));
                keys.get(cx).len()
            },
        );
    }
}

#[test]
fn a_value_that_points_to_its_key_is_freed_when_the_key_dies() {
    let (heap, probes) = (manual_heap(), Probes::default());
    let (_map, key) = heap.enter(|cx| {
        let (map, key) = (WeakKeyMap::new(), probes.make(cx));
        map.insert(cx, key, cx.alloc((key, probes.make(cx))));
        (cx.root(cx.alloc(map)), cx.root(key))
    });
    probes.assert_held_by(&heap, key);
}

#[test]
fn a_value_is_freed_with_its_map_or_its_entry_though_the_key_lives() {
    let (heap, probes) = (manual_heap(), Probes::default());
    let (map, key) = heap.enter(|cx| {
        let (map, key) = (WeakKeyMap::<u8, Probe>::default(), cx.alloc(0));
        let first = map.get_or_insert_with(cx, key, || cx.alloc(probes.make(cx)));
        assert_eq!(map.remove(cx, key), Some(first));
        map.insert(cx, key, first);
        assert_eq!(map.insert(cx, key, cx.alloc(probes.make(cx))), Some(first));
        assert!(!map.contains_key(cx.alloc(0)));
        (cx.root(cx.alloc(map)), cx.root(key))
    });
    heap.collect();
    assert_eq!(probes.alive(), 1);
    probes.assert_held_by(&heap, map);
    drop(key);
}

#[test]
#[cfg_attr(feature = "verify", ignore = "a remembered address is not reused")]
fn a_new_object_at_a_dead_keys_address_has_no_entry() {
    let heap = manual_heap();
    let (root, dead) = heap.enter(|cx| {
        let map = WeakKeyMap::<u64, str>::new();
        let keys = (0..5000).map(|n| cx.alloc(n));
        let keys = keys.inspect(|&key| assert!(map.insert(cx, key, cx.alloc_str("old")).is_none()));
        let dead: std::collections::HashSet<_> = keys.map(Gc::addr).collect();
        (cx.root(cx.alloc(map)), dead)
    });
    heap.collect();
    heap.enter(|cx| {
        let fresh = (0..50_000u64).map(|n| cx.alloc(n));
        let reused = GcVec::from_iter_in(cx, fresh.filter(|&key| dead.contains(&Gc::addr(key))));
        assert!(!reused.is_empty());
        assert!(reused.iter().all(|key| root.get(cx).get(cx, key).is_none()));
    });
}
