//! The ordered maps' readers and writers against a writer that replaces the node or table they are in.
//!
//! Under loom a node has three slots, and a table starts with two.

use std::hash::{BuildHasherDefault, DefaultHasher};

use gc_core::{GcBTreeMap, GcIndexMap, Heap, Mutator};

use crate::search::{assert_reached, either_first, explore, reach};

type Sorted<'gc> = GcBTreeMap<'gc, u8, u8>;
type Indexed<'gc> = GcIndexMap<'gc, u8, u8, BuildHasherDefault<DefaultHasher>>;

/// Builds a map of these keys, runs `write` beside `read`, and checks which keys are left.
macro_rules! race {
    ($name:ident, $map:ident) => {
        fn $name(
            keys: &'static [u8],
            write: for<'gc> fn(&Mutator<'gc>, &$map<'gc>),
            read: for<'gc> fn(&Mutator<'gc>, &$map<'gc>),
            left: &'static [u8],
        ) {
            explore(3, move || {
                Heap::new().enter(|cx| {
                    let entries = keys.iter().map(|&key| (key, key));
                    let (map, shared) = (cx.alloc($map::from_iter_in(cx, entries)), cx.share());
                    either_first(|| shared.enter(|cx| write(cx, &map)), || read(cx, &map));
                    assert_eq!(map.keys().copied().collect::<Vec<_>>(), left);
                    assert_eq!(map.len(), left.len());
                    assert!(left.iter().all(|key| map.contains_key(key)));
                    assert!(map.drain(cx).map(|(key, _)| key).eq(left));
                });
            });
        }
    };
}
race!(sorted, Sorted);
race!(indexed, Indexed);

/// Notes which of two states the reader saw, and fails on any other.
fn saw<'a>(keys: impl Iterator<Item = &'a u8>, before: &[u8], after: &[u8]) {
    let keys: Vec<u8> = keys.copied().collect();
    assert!(keys == before || keys == after, "saw {keys:?}");
    reach(if keys == before { "before" } else { "after" });
}

#[test]
fn reader_misses_no_key_while_a_leaf_splits() {
    sorted(
        &[10, 20, 30, 40],
        |cx, map| _ = map.insert(cx, 15, 0),
        |_, map| {
            assert_eq!(map.get(&30), Some(30));
            saw(map.keys(), &[10, 20, 30, 40], &[10, 15, 20, 30, 40]);
        },
        &[10, 15, 20, 30, 40],
    );
    assert_reached(&["before", "after"]);
}

#[test]
fn reader_misses_no_key_while_leaves_merge() {
    sorted(
        &[10, 20, 30, 40],
        |cx, map| _ = (map.remove(cx, &20), map.remove(cx, &10)),
        |_, map| {
            assert_eq!(map.get(&40), Some(40));
            let keys = map.keys().rev().filter(|&&key| key != 20);
            saw(keys, &[40, 30, 10], &[40, 30]);
        },
        &[30, 40],
    );
    assert_reached(&["before", "after"]);
}

#[test]
fn removal_is_not_lost_in_a_leaf_that_splits() {
    sorted(
        &[10, 20, 30],
        |cx, map| _ = map.insert(cx, 15, 0),
        |cx, map| assert_eq!(map.remove(cx, &20), Some(20)),
        &[10, 15, 30],
    );
}

#[test]
fn insertion_is_not_lost_in_a_leaf_that_splits() {
    sorted(
        &[10, 20, 30],
        |cx, map| _ = map.insert(cx, 15, 0),
        |cx, map| assert_eq!(map.insert(cx, 25, 0), None),
        &[10, 15, 20, 25, 30],
    );
}

#[test]
fn first_sees_the_key_that_came_or_the_one_that_went() {
    sorted(
        &[10, 20],
        |cx, map| _ = (map.insert(cx, 5, 0), map.remove(cx, &10)),
        |_, map| saw(map.first().map(|(key, _)| key).into_iter(), &[10], &[5]),
        &[5, 20],
    );
    assert_reached(&["before", "after"]);
}

#[test]
fn traversal_misses_no_key_while_a_table_is_compacted() {
    indexed(
        &[4, 3, 2, 1],
        |cx, map| _ = (map.remove(cx, &3), map.insert(cx, 9, 0)),
        |_, map| {
            assert_eq!(map.get(&1), Some(1));
            let next = map.next_after(&4).unwrap();
            saw(next.map(|(key, _)| key).into_iter(), &[3], &[2]);
        },
        &[4, 2, 1, 9],
    );
    assert_reached(&["before", "after"]);
}

#[test]
fn oldest_key_is_the_one_that_came_or_the_one_that_went() {
    indexed(
        &[1, 2],
        |cx, map| _ = (map.remove(cx, &1), map.insert(cx, 3, 0), map.remove(cx, &2)),
        |_, map| match map.first().expect("the map is never empty") {
            (1 | 2, _) => reach("before"),
            _ => reach("after"),
        },
        &[3],
    );
    assert_reached(&["before", "after"]);
}

#[test]
fn key_that_two_threads_add_as_a_table_grows_goes_in_once() {
    indexed(
        &[2, 1],
        |cx, map| _ = map.insert(cx, 9, 0),
        |cx, map| reach(map.insert(cx, 9, 0).map_or("won", |_| "lost")),
        &[2, 1, 9],
    );
    assert_reached(&["won", "lost"]);
}
