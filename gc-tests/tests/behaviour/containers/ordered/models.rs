//! Random operations give what std's maps give, while cycles run between them.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound::{self, Excluded, Included, Unbounded};

use gc_core::{Gc, GcBTreeMap, GcIndexMap};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::containers::{Masked, manual_heap, nudge};

/// Keys and values are behind pointers, so that one which the collector misses reads wrongly.
type Boxed<'gc> = Gc<'gc, u32>;

fn plain(entry: Option<(&Boxed<'_>, Boxed<'_>)>) -> Option<(u32, u32)> {
    entry.map(|(key, value)| (**key, *value))
}

fn copied(entry: Option<(&u32, &u32)>) -> Option<(u32, u32)> {
    entry.map(|(&key, &value)| (key, value))
}

/// Applies an operation to a key whose value is `$old`, and gives the value that it should now have.
macro_rules! apply {
    ($cx:ident, $map:ident, $operation:ident, $key:ident, $value:expr, $old:expr) => {{
        let (value, old): (u32, Option<u32>) = ($value, $old);
        let (key, boxed) = ($cx.alloc($key), $cx.alloc(value));
        let (found, expected, new) = match $operation {
            0..=2 => ($map.insert($cx, key, boxed), old, Some(value)),
            3 => {
                let kept = old.or(Some(value));
                (Some($map.get_or_insert($cx, key, boxed)), kept, kept)
            }
            4 | 5 => ($map.remove($cx, &$key), old, None),
            6 => (
                $map.remove_if($cx, &$key, |old| *old % 8 != 0),
                old.filter(|old| old % 8 != 0),
                old.filter(|old| old % 8 == 0),
            ),
            7 => (
                $map.modify($cx, &$key, |old| $cx.alloc(!*old)),
                old,
                old.map(|old| !old),
            ),
            _ => (
                $map.update($cx, key, |old| old.xor(Some(boxed))),
                old,
                old.xor(Some(value)),
            ),
        };
        assert_eq!(found.map(|value| *value), expected);
        assert_eq!($map.get(&$key).map(|value| *value), new);
        new
    }};
}

/// An operation, a run of keys to apply it to, and some random bits.
fn steps(keys: u32) -> impl Strategy<Value = Vec<(u8, Vec<u32>, u32)>> {
    let strides = prop_oneof![Just(1), Just(keys - 1), 0..keys];
    let run = (0..keys, strides, prop_oneof![1..8u32, 1..keys / 2]);
    let run = run.prop_map(move |(first, stride, count)| {
        (0..count).map(|n| (first + n * stride) % keys).collect()
    });
    vec((0..9u8, run, any::<u32>()), 0..24)
}

fn bound(key: u32, kind: u32) -> Bound<u32> {
    [Included(key), Excluded(key), Unbounded][kind as usize % 3]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(15),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_sorted_map_behaves_as_btree_map_does(steps in steps(3000)) {
        let (heap, mut model) = (manual_heap(), BTreeMap::new());
        let root = heap.enter(|cx| cx.root(cx.alloc(GcBTreeMap::<Boxed, Boxed>::new())));
        for (operation, keys, bits) in steps {
            heap.enter(|cx| {
                let map = root.get(cx);
                for &key in &keys {
                    let new = apply!(cx, map, operation, key, bits ^ key, model.remove(&key));
                    model.extend(new.map(|new| (key, new)));
                    assert_eq!(plain(map.first()), copied(model.first_key_value()));
                    assert_eq!(plain(map.last()), copied(model.last_key_value()));
                }
                for _ in 0..bits % 100 {
                    match bits >> 8 & 3 {
                        0 => assert_eq!(plain(map.pop_first(cx)), model.pop_first()),
                        1 => assert_eq!(plain(map.pop_last(cx)), model.pop_last()),
                        _ => {}
                    }
                }
                if bits >> 12 & 7 == 0 {
                    map.retain(cx, |key, _| **key % 32 == 0);
                    model.retain(|key, _| key % 32 == 0);
                }
                for (&low, kind) in keys.iter().zip(0..9) {
                    let range = (bound(low, kind), bound(low + 1 + bits % 300, kind / 3));
                    let (mut ours, mut twin) = (map.range::<u32>(range), model.range(range));
                    for turn in 0..model.len() as u32 + 2 {
                        match bits.rotate_right(turn) & 1 {
                            0 => assert_eq!(plain(ours.next()), copied(twin.next())),
                            _ => assert_eq!(plain(ours.next_back()), copied(twin.next_back())),
                        }
                    }
                }
                assert_eq!(map.len(), model.len());
                assert!(map.iter().map(Some).map(plain).eq(model.iter().map(Some).map(copied)));
            });
            (0..4).for_each(|_| nudge(&heap, 2000));
        }
    }

    /// The twin is a `HashMap` that numbers its keys as they arrive.
    #[test]
    fn a_map_in_insertion_order_behaves_as_a_numbered_hash_map_does(
        mask in prop_oneof![Just(u64::MAX), Just(0x3f), Just(0xff << 56)],
        steps in prop_oneof![steps(12), steps(1500)],
    ) {
        let (heap, mut numbers) = (manual_heap(), HashMap::new());
        let (mut model, mut arrivals) = (BTreeMap::<u32, (u32, u32)>::new(), 0..);
        let root = heap.enter(|cx| {
            cx.root(cx.alloc(GcIndexMap::<Boxed, Boxed, _>::with_hasher(Masked(mask))))
        });
        for (operation, keys, bits) in steps {
            heap.enter(|cx| {
                let map = root.get(cx);
                for key in keys {
                    let number = numbers.remove(&key).or_else(|| arrivals.next()).unwrap();
                    let old = model.remove(&number).map(|(_, value)| value);
                    let new = apply!(cx, map, operation, key, bits ^ key, old);
                    if let Some(new) = new {
                        numbers.insert(key, number);
                        model.insert(number, (key, new));
                    }
                    if old.or(new).is_some() {
                        let next = model.range(number + 1..).next().map(|(_, &entry)| entry);
                        assert_eq!(map.next_after(&key).map(plain), Ok(next));
                    }
                    assert_eq!(plain(map.first()), model.values().next().copied());
                }
                assert_eq!(map.len(), model.len());
                assert!(map.iter().map(Some).filter_map(plain).eq(model.values().copied()));
            });
            (0..4).for_each(|_| nudge(&heap, 2000));
        }
    }
}
