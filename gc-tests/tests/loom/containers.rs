//! `GcMap` and `GcVec`, whose sizes shrink here. A map's list holds one entry, and its first table
//! four. A vector's segments hold two elements.

use std::hash::{BuildHasherDefault, Hasher};
use std::iter::successors;

use gc_core::{CellValue, GcMap, GcVec, Heap, MapCursor, Mutator, Phase};

use crate::node::{Link, chain, spell};
use crate::search::{assert_reached, either_first, explore, reach};
use crate::world::{EVERYTHING, World};

/// Hashes a key to itself, so that every execution is laid out alike.
#[derive(Default)]
struct Verbatim(u64);

impl Hasher for Verbatim {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes[0].into();
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

type Map<'gc, V = u8> = GcMap<'gc, u8, V, BuildHasherDefault<Verbatim>>;

/// Keys of a full table. They all fall in one half of the first, and in both halves of the second.
const GROWS: [u8; 4] = [0, 2, 4, 5];
const SPLITS: [u8; 4] = [0, 2, 1, 3];
/// Keys that neither has, for the low half and the high.
const LOW: u8 = 7;
const HIGH: u8 = 6;

fn map_of<'gc, V: CellValue<'gc> + Default>(cx: &Mutator<'gc>, keys: &[u8]) -> Map<'gc, V> {
    Map::from_iter_in(cx, keys.iter().map(|&key| (key, V::default())))
}

/// Two tables, which hold only the keys 0 and 1.
fn about_to_merge<'gc, V: CellValue<'gc> + Default>(cx: &Mutator<'gc>) -> Map<'gc, V> {
    let map = map_of(cx, &SPLITS);
    map.insert(cx, HIGH, V::default());
    map.retain(cx, |&key, _| key < 2);
    assert_eq!(tables(&map), 2);
    map
}

fn tables<'gc, V: CellValue<'gc>>(map: &Map<'gc, V>) -> usize {
    successors(Some(MapCursor::default()), |&cursor| map.scan(cursor).1).count()
}

fn sorted_keys(map: &Map<'_>) -> Vec<u8> {
    let mut keys: Vec<u8> = map.keys().copied().collect();
    keys.sort_unstable();
    keys
}

#[track_caller]
fn assert_holds(map: &Map<'_>, keys: &[u8]) {
    assert_eq!((&*sorted_keys(map), map.len()), (keys, keys.len()));
    assert!(keys.iter().all(|key| map.contains_key(key)));
}

/// Runs two threads in one brand. From then on there is one schedule.
fn race<'gc>(
    cx: &Mutator<'gc>,
    other: impl FnOnce(&Mutator<'gc>) + Send,
    this: impl FnOnce(&Mutator<'gc>),
) {
    let shared = cx.share();
    either_first(|| shared.enter(other), || this(cx));
    loom::skip_branch();
}

/// Reads the key 0 and then `HIGH`, while that is added to a map of `keys`.
fn read_beside_an_insertion(keys: &'static [u8], tables_after: usize) {
    explore(2, move || {
        Heap::new().enter(|cx| {
            let map: Map = map_of(cx, keys);
            let read = |_: &Mutator<'_>| {
                assert_eq!(map.get(&0), Some(0));
                reach(map.get(&HIGH).map_or("before", |_| "after"));
            };
            race(cx, read, |cx| _ = map.insert(cx, HIGH, HIGH));
            assert_eq!((tables(&map), map.len()), (tables_after, keys.len() + 1));
        });
    });
    assert_reached(&["before", "after"]);
}

#[test]
fn reader_finds_a_key_while_the_list_becomes_a_table() {
    read_beside_an_insertion(&[0], 1);
}

#[test]
fn reader_finds_a_key_while_its_table_grows() {
    read_beside_an_insertion(&GROWS, 1);
}

#[test]
fn reader_finds_a_key_while_its_table_splits() {
    read_beside_an_insertion(&SPLITS, 2);
}

#[test]
fn walk_meets_a_key_once_while_its_table_merges() {
    explore(2, || {
        Heap::new().enter(|cx| {
            let map: Map = about_to_merge(cx);
            let walk = |_: &Mutator<'_>| match sorted_keys(&map)[..] {
                [0] => reach("gone"),
                [0, 1] => reach("met"),
                ref keys => panic!("the walk met {keys:?}"),
            };
            race(cx, walk, |cx| _ = map.remove(cx, &1));
            assert_eq!(tables(&map), 1);
        });
    });
    assert_reached(&["gone", "met"]);
}

#[test]
fn two_writers_of_one_key_agree_on_its_entry() {
    for keys in [&[][..], &[0], &[0, 1]] {
        explore(2, move || {
            Heap::new().enter(|cx| {
                let map: Map = map_of(cx, keys);
                let count = |cx: &_| _ = map.update(cx, HIGH, |old| Some(old.unwrap_or(0) + 1));
                race(cx, count, count);
                assert_eq!((map.get(&HIGH), map.len()), (Some(2), keys.len() + 1));
            });
        });
    }
}

#[test]
fn two_writers_lose_no_key_to_a_split() {
    explore(2, || {
        Heap::new().enter(|cx| {
            let map = map_of(cx, &SPLITS);
            race(
                cx,
                |cx| _ = map.insert(cx, LOW, LOW),
                |cx| _ = map.insert(cx, HIGH, HIGH),
            );
            assert_holds(&map, &[0, 1, 2, 3, HIGH, LOW]);
        });
    });
}

#[test]
fn insertion_is_not_lost_to_a_merge() {
    explore(2, || {
        Heap::new().enter(|cx| {
            let map: Map = about_to_merge(cx);
            race(
                cx,
                |cx| _ = map.insert(cx, LOW, LOW),
                |cx| _ = map.remove(cx, &1),
            );
            reach(["merged", "kept apart"][tables(&map) - 1]);
            assert_holds(&map, &[0, LOW]);
        });
    });
    assert_reached(&["merged", "kept apart"]);
}

#[test]
fn two_writers_that_empty_both_halves_leave_one_table() {
    explore(2, || {
        Heap::new().enter(|cx| {
            let map: Map = about_to_merge(cx);
            race(cx, |cx| _ = map.remove(cx, &0), |cx| _ = map.remove(cx, &1));
            assert_eq!((tables(&map), map.len()), (1, 0));
        });
    });
}

#[test]
fn removal_is_not_undone_by_a_copy_of_the_list() {
    explore(2, || {
        Heap::new().enter(|cx| {
            let map = map_of(cx, &[0]);
            race(
                cx,
                |cx| _ = map.remove(cx, &0),
                |cx| _ = map.insert(cx, 1, 1),
            );
            assert_holds(&map, &[1]);
        });
    });
}

/// The push adds a piece at 1, adds a segment at 2, finds room at 3, and copies the spine at 4.
#[test]
fn reader_sees_every_element_below_the_length() {
    for len in 1..=4 {
        explore(2, move || {
            Heap::new().enter(|cx| {
                let vec = GcVec::from_iter_in(cx, 0..len);
                let read = |_: &Mutator<'_>| {
                    let seen = vec.len();
                    reach(["before", "after"][seen - len]);
                    assert_eq!(vec.get(seen - 1), Some(seen - 1));
                    assert!(vec.iter().take(seen).eq(0..seen));
                };
                race(cx, read, |cx| _ = vec.push(cx, len));
            });
        });
        assert_reached(&["before", "after"]);
    }
}

#[test]
fn two_pushes_that_grow_a_vector_both_land() {
    explore(2, || {
        Heap::new().enter(|cx| {
            let vec = GcVec::from_iter_in(cx, [0u8]);
            race(cx, |cx| _ = vec.push(cx, 1), |cx| _ = vec.push(cx, 2));
            assert!(matches!(vec.to_vec(cx)[..], [0, 1, 2] | [0, 2, 1]));
        });
    });
}

/// Runs `mutate` against a marker on another thread, and then finishes the cycle.
fn beside_the_marker(world: &World, mutate: impl FnOnce()) {
    world.start(Phase::Mark);
    let mark = || while world.heap.phase() != Phase::Off && world.heap.step_once(EVERYTHING) {};
    either_first(mark, mutate);
    world.end_race();
}

#[test]
fn entry_that_a_merge_moves_beside_the_marker_survives() {
    explore(1, || {
        let world = World::new(["", ""]);
        let root = world.enter(|cx, _| {
            let map: Map<Link> = about_to_merge(cx);
            map.insert(cx, 0, chain(cx, "x"));
            cx.root(cx.alloc(map))
        });
        beside_the_marker(&world, || root.with(|cx, map| _ = map.remove(cx, &1)));
        root.with(|_, map| assert_eq!((tables(&map), &*spell(map.get(&0).unwrap())), (1, "x")));
    });
}

#[test]
fn segment_that_a_longer_spine_takes_over_beside_the_marker_survives() {
    explore(1, || {
        let world = World::new(["", ""]);
        let root = world.enter(|cx, _| {
            let vec = GcVec::from_iter_in(cx, [None, None, None, chain(cx, "x")]);
            cx.root(cx.alloc(vec))
        });
        beside_the_marker(&world, || root.with(|cx, vec| _ = vec.push(cx, None)));
        assert_eq!(root.with(|_, vec| spell(vec.get(3).unwrap())), "x");
    });
}
