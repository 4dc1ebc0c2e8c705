//! Work that must not grow with a container, counted in bytes and steps rather than in time.

use gc_core::{Gc, GcMap, GcVec, Heap, MapCursor, Mutator, WeakKeyMap, WeakSet};

use super::{Masked, manual_heap};

/// Runs one cycle in steps of about 100 pointers, and counts them.
pub fn steps_of_a_cycle(heap: &Heap) -> usize {
    heap.request_collection();
    std::iter::from_fn(|| heap.step_once(100).then_some(())).count()
}

/// The most that any hundred of `count` additions allocate.
pub fn largest_growth(heap: &Heap, count: u32, add: impl Fn(u32)) -> u64 {
    let growths = (0..count).step_by(100).map(|first| {
        let before = heap.stats().allocated_bytes;
        (first..first + 100).for_each(&add);
        heap.stats().allocated_bytes.saturating_sub(before)
    });
    growths.max().unwrap()
}

#[test]
fn a_large_vector_grows_and_is_marked_in_small_pieces() {
    let heap = manual_heap();
    let root = heap.enter(|cx| cx.root(cx.alloc(GcVec::<Gc<u32>>::new())));
    let growth = largest_growth(&heap, 600_000, |n| {
        heap.enter(|cx| root.get(cx).push(cx, cx.alloc(n)));
    });
    assert!(growth < 512 << 10, "{growth} bytes at once");
    assert!(steps_of_a_cycle(&heap) > 600_000 / 2000);
    heap.enter(|cx| assert!(root.get(cx).iter().map(|n| *n).eq(0..600_000)));
}

/// Past 195,000 entries the directory has a second level.
#[test]
fn a_large_map_grows_and_is_marked_in_small_pieces() {
    let heap = manual_heap();
    let root = heap.enter(|cx| cx.root(cx.alloc(GcMap::<u32, Gc<u32>>::new())));
    let growth = largest_growth(&heap, 400_000, |n| {
        heap.enter(|cx| assert!(root.get(cx).insert(cx, n, cx.alloc(n)).is_none()));
    });
    assert!(growth < 512 << 10, "{growth} bytes at once");
    assert!(steps_of_a_cycle(&heap) > 400_000 / 2000);
    heap.enter(|cx| {
        let map = root.get(cx);
        assert!((0..400_000).all(|n| *map.get(&n).unwrap() == n));
        assert_eq!(map.iter().count(), 400_000);
    });
}

/// The first key of an iteration, and how many tables lead up to it: a scan has a part for each.
fn first_key<'gc>(map: &GcMap<'gc, u32, u32, Masked>) -> Option<(u32, usize)> {
    let (mut cursor, mut tables) = (MapCursor::default(), 1);
    loop {
        let (mut part, rest) = map.scan(cursor);
        if let Some((&key, _)) = part.next() {
            assert_eq!(map.keys().next(), Some(&key));
            return Some((key, tables));
        }
        (cursor, tables) = (rest?, tables + 1);
    }
}

/// The map has 128 tables at first, so each of 7 levels may have an empty half. A work list
/// puts new keys among those that it has emptied.
#[test]
fn taking_the_first_entry_again_and_again_visits_few_tables() {
    for mut new_keys in [0..0, 60_000..90_000] {
        manual_heap().enter(|cx| {
            let map = GcMap::with_hasher(Masked(u64::MAX));
            map.extend(cx, (0..60_000).map(|key| (key, key)));
            let (total, mut taken, mut visits) = (map.len() + new_keys.len(), 0, 0);
            while let Some((key, tables)) = first_key(&map) {
                assert_eq!(map.remove(cx, &key), Some(key));
                (taken, visits) = (taken + 1, visits + tables);
                if taken % 2 == 0 {
                    map.extend(cx, new_keys.next().map(|key| (key, key)));
                }
            }
            assert_eq!(taken, total);
            assert!(visits < total * 8, "{visits} tables for {total} entries");
            assert_eq!(map.scan(MapCursor::default()).1, None);
        });
    }
}

/// What each of many values that `make` roots keeps alive, in bytes.
fn bytes_each<R>(make: impl Fn(&Mutator<'_>) -> R) -> u64 {
    let heap = manual_heap();
    let _roots = heap.enter(|cx| Vec::from_iter((0..1000).map(|_| make(cx))));
    heap.collect();
    heap.stats().live_bytes / 1000
}

#[test]
fn a_small_map_takes_little_more_than_its_entries() {
    let sizes = [0, 1, 2, 4, 8].map(|len| {
        bytes_each(|cx| {
            let entries = (0..len).map(|key| (key, key));
            cx.root(cx.alloc(GcMap::<u64, u64>::from_iter_in(cx, entries)))
        })
    });
    assert_eq!(sizes, [24, 88, 128, 208, 368]);
}

#[test]
fn a_small_vector_takes_little_more_than_its_elements() {
    let size = |listed: u64, pushed: u64| {
        bytes_each(|cx| {
            let vec = cx.alloc(GcVec::from_iter_in(cx, 0..listed));
            (0..pushed).for_each(|item| _ = vec.push(cx, item));
            cx.root(vec)
        })
    };
    assert_eq!(
        [0, 1, 2, 4, 8].map(|len| size(0, len)),
        [40, 72, 136, 136, 216]
    );
    assert_eq!([1, 2, 4, 8].map(|len| size(len, 0)), [72, 88, 120, 184]);
}

#[test]
fn insertions_purge_a_few_dead_entries_from_among_many_live_ones() {
    let heap = manual_heap();
    let root = heap.enter(|cx| cx.root(cx.alloc(WeakSet::<u32, _>::with_hasher(Masked(u64::MAX)))));
    let add = |cx: &Mutator<'_>, n: u32| cx.root(root.get(cx).get_or_insert(cx, cx.alloc(n)));
    let mut members = heap.enter(|cx| Vec::from_iter((0..5000).map(|n| add(cx, n))));
    members.truncate(4500);
    heap.collect();
    heap.enter(|cx| {
        members.extend((5000..7500).map(|n| add(cx, n)));
        assert_eq!(root.get(cx).len(), members.len());
    });
}

/// Marks a chain in which each value is the next entry's key, and returns the steps that it took.
/// Its links are laid against the map's own order, or along it.
fn steps_for_chain(length: u32, against: bool) -> usize {
    let heap = manual_heap();
    let (root, head) = heap.enter(|cx| {
        let map = WeakKeyMap::<u32, u32>::new();
        for key in (0..length).map(|n| cx.alloc(n)) {
            map.insert(cx, key, key);
        }
        let mut keys: Vec<_> = map.iter(cx).map(|(key, _)| key).collect();
        if against {
            keys.reverse();
        }
        for pair in keys.windows(2) {
            map.insert(cx, pair[0], pair[1]);
        }
        (cx.root(cx.alloc(map)), cx.root(keys[0]))
    });
    let live = || heap.enter(|cx| root.get(cx).iter(cx).count());
    let steps = steps_of_a_cycle(&heap);
    assert_eq!(live(), length as usize);
    drop(head);
    heap.collect();
    assert_eq!(live(), 0);
    steps
}

#[test]
fn a_chain_of_weak_keys_takes_linear_work_in_either_order() {
    for against in [true, false] {
        let (short, long) = (
            steps_for_chain(10_000, against),
            steps_for_chain(100_000, against),
        );
        assert!(
            short > 100 && long < short * 15,
            "{short} steps, then {long}"
        );
    }
}
