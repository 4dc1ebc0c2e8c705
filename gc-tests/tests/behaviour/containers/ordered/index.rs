//! What only `GcIndexMap` does.

use gc_core::{GcIndexMap, Heap, UnknownKey};

use super::{live_bytes, shuffled};
use crate::bounds::until;
use crate::containers::{Masked, manual_heap};

/// The keys, by steps from one to the next, calling `visit` in between.
fn traverse<'gc>(map: &GcIndexMap<'gc, u32, u32, Masked>, mut visit: impl FnMut(u32)) -> Vec<u32> {
    let step = |&key: &u32| {
        visit(key);
        map.next_after(&key).unwrap().map(|(&key, _)| key)
    };
    std::iter::successors(map.first().map(|(&key, _)| key), step)
        .take(10_000)
        .collect()
}

#[test]
fn no_key_has_a_place_in_a_map_that_never_held_one() {
    Heap::new().enter(|cx| {
        let map = GcIndexMap::<u32, u32>::new();
        map.clear(cx);
        assert_eq!((map.first(), map.next_after(&1)), (None, Err(UnknownKey)));
    });
}

#[test]
fn a_traversal_ends_when_its_map_is_emptied() {
    Heap::new().enter(|cx| {
        let [removed, cleared] =
            [(); 2].map(|()| GcIndexMap::<u32, u32>::from_iter_in(cx, [(1, 0)]));
        removed.remove(cx, &1);
        cleared.clear(cx);
        assert_eq!(removed.next_after(&1), Ok(None));
        assert_eq!(cleared.next_after(&1), Ok(None));
    });
}

#[test]
fn an_overwritten_key_keeps_its_place_and_one_that_returns_goes_last() {
    Heap::new().enter(|cx| {
        let map: GcIndexMap<u32, u32> = GcIndexMap::from_iter_in(cx, [(3, 0), (1, 0), (2, 0)]);
        map.insert(cx, 3, 30);
        map.remove(cx, &1);
        map.insert(cx, 1, 10);
        assert_eq!(format!("{map:?}"), "{3: 30, 2: 0, 1: 10}");
        map.remove(cx, &1);
        assert_eq!(map.next_after(&1), Ok(None));
        assert_eq!(map.next_after(&4), Err(UnknownKey));
    });
}

#[test]
fn a_traversal_may_remove_its_key_and_any_other_even_if_hashes_collide() {
    Heap::new().enter(|cx| {
        for (mask, len) in [(u64::MAX, 3), (u64::MAX, 3000), (0, 7), (0, 90), (0xf, 600)] {
            let order: Vec<u32> = shuffled(len).collect();
            let map = GcIndexMap::with_hasher(Masked(mask));
            map.extend(cx, order.iter().copied().zip(0..));
            let seen = traverse(&map, |key| {
                let at = map.remove(cx, &key).unwrap() as usize;
                let ahead = order.iter().skip(at + 1).take(2);
                ahead.for_each(|key| _ = map.remove(cx, key).unwrap());
            });
            assert!(map.is_empty() && seen.iter().eq(order.iter().step_by(3)));
        }
    });
}

#[test]
fn a_removed_key_keeps_its_place_when_nearly_all_others_go_too() {
    let heap = manual_heap();
    let root = heap.enter(|cx| {
        let map: GcIndexMap<u32, u32> = GcIndexMap::from_iter_in(cx, (0..5000).map(|n| (n, n)));
        map.retain(cx, |&key, _| key == 0 || key == 4000);
        cx.root(cx.alloc(map))
    });
    let before = live_bytes(&heap);
    heap.enter(|cx| {
        let map = root.get(cx);
        assert_eq!(map.next_after(&17), Ok(Some((&4000, 4000))));
        assert_eq!(map.next_after(&4001), Ok(None));
        map.insert(cx, 5000, 0);
        assert_eq!(map.next_after(&17), Err(UnknownKey));
    });
    assert!(live_bytes(&heap) < before / 100);
}

/// Passing them all at each step would take 10¹¹ looks, and `until` would run out of patience.
#[test]
fn removed_entries_are_not_passed_again_and_again() {
    const LEN: u32 = 200_000;
    manual_heap().enter(|cx| {
        // From the front, and from just after a key that stays.
        for pinned in [None, Some(0)] {
            let map = GcIndexMap::<u32, ()>::from_iter_in(cx, (0..=LEN).map(|n| (n, ())));
            let steps = u32::from(pinned.is_some())..LEN * 5;
            for (step, ()) in steps.zip(until(|| false)) {
                let next = pinned.map_or_else(|| map.first(), |key| map.next_after(&key).unwrap());
                assert_eq!(next, Some((&step.min(LEN), ())));
                if step < LEN {
                    map.remove(cx, &step);
                }
            }
        }
    });
}

#[test]
fn a_table_of_four_entries_takes_a_few_words_for_each() {
    let heap = manual_heap();
    let _root = heap.enter(|cx| {
        let table = |_| GcIndexMap::<u32, u32>::from_iter_in(cx, (0..4).map(|n| (n, n)));
        cx.root(cx.alloc_slice_fn(1000, table))
    });
    let each = live_bytes(&heap) / 1000;
    assert!(each <= 200, "{each} bytes");
}
