//! Random operations give what `Vec` and `HashMap` give, while cycles run between them.

use std::collections::HashMap;

use gc_core::{Gc, GcMap, GcVec, Mutator};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Masked, manual_heap, nudge};

/// Values are behind pointers, so that one which the collector misses reads wrongly.
type Boxed<'gc> = Gc<'gc, u32>;

fn plain(value: Option<Boxed<'_>>) -> Option<u32> {
    value.map(|value| *value)
}

fn all_plain<'gc>(values: impl IntoIterator<Item = Boxed<'gc>>) -> Vec<u32> {
    values.into_iter().map(|value| *value).collect()
}

fn apply_to_vec<'gc>(
    cx: &Mutator<'gc>,
    real: &GcVec<'gc, Boxed<'gc>>,
    model: &mut Vec<u32>,
    (operation, place, value): (u8, usize, u32),
) {
    let (len, boxed) = (model.len(), cx.alloc(value));
    let (index, other) = (place % len.max(1), value as usize % len.max(1));
    match operation {
        0 => {
            assert_eq!(real.push(cx, boxed), len);
            model.push(value);
        }
        1 => (0..place % 40).for_each(|_| assert_eq!(plain(real.pop(cx)), model.pop())),
        2 | 3 => {
            let items = (0..place as u32).map(|offset| value ^ offset);
            real.extend(cx, items.clone().map(|item| cx.alloc(item)));
            model.extend(items);
        }
        4 => {
            real.insert(cx, place % (len + 1), boxed);
            model.insert(place % (len + 1), value);
        }
        5 => {
            real.truncate(cx, place);
            model.truncate(place);
        }
        6 => {
            real.resize(cx, place, boxed);
            model.resize(place, value);
        }
        7 => assert_eq!(
            all_plain(real.split_off(cx, place)),
            model.split_off(place.min(len))
        ),
        8 => {
            real.retain(cx, |item| **item % 3 != 0);
            model.retain(|item| item % 3 != 0);
        }
        9 => {
            real.sort_by(cx, Gc::cmp);
            real.reverse(cx);
            model.sort_by(|a, b| b.cmp(a));
        }
        10 => {
            let old = real.update(cx, place, |old| cx.alloc(!*old));
            let expected = model
                .get_mut(place)
                .map(|old| std::mem::replace(old, !*old));
            assert_eq!(plain(old), expected);
        }
        _ if len == 0 => {}
        11 => assert_eq!(
            *real.set(cx, index, boxed),
            std::mem::replace(&mut model[index], value)
        ),
        12 => assert_eq!(*real.remove(cx, index), model.remove(index)),
        13 => assert_eq!(*real.swap_remove(cx, index), model.swap_remove(index)),
        _ => {
            real.swap(cx, index, other);
            model.swap(index, other);
        }
    }
    assert_eq!(real.len(), model.len());
    assert_eq!(plain(real.get(place)), model.get(place).copied());
    assert_eq!(plain(real.first()), model.first().copied());
    assert_eq!(plain(real.last()), model.last().copied());
    assert_eq!(real.contains(&boxed), model.contains(&value));
    assert_eq!(all_plain(real), *model);
    assert!(
        real.iter()
            .rev()
            .map(|item| *item)
            .eq(model.iter().rev().copied())
    );
}

fn apply_to_map<'gc>(
    cx: &Mutator<'gc>,
    real: &GcMap<'gc, Boxed<'gc>, Boxed<'gc>, Masked>,
    model: &mut HashMap<u32, u32>,
    (operation, key, value): (u8, u32, u32),
) {
    let (boxed_key, boxed, old) = (cx.alloc(key), cx.alloc(value), model.get(&key).copied());
    let is_odd = |value: u32| value % 2 == 1;
    let new = match operation {
        0..=3 => {
            assert_eq!(plain(real.insert(cx, boxed_key, boxed)), old);
            Some(value)
        }
        4 | 5 => {
            assert_eq!(
                *real.get_or_insert(cx, boxed_key, boxed),
                old.unwrap_or(value)
            );
            old.or(Some(value))
        }
        6 | 7 => {
            assert_eq!(plain(real.remove(cx, &key)), old);
            None
        }
        8 => {
            let removed = real.remove_if(cx, &key, |old| is_odd(*old));
            assert_eq!(plain(removed), old.filter(|&old| is_odd(old)));
            old.filter(|&old| !is_odd(old))
        }
        9 => {
            assert_eq!(plain(real.modify(cx, &key, |old| cx.alloc(!*old))), old);
            old.map(|old| !old)
        }
        _ => {
            assert_eq!(
                plain(real.update(cx, boxed_key, |old| old.xor(Some(boxed)))),
                old
            );
            old.xor(Some(value))
        }
    };
    model.remove(&key);
    model.extend(new.map(|new| (key, new)));
    assert_eq!((plain(real.get(&key)), real.len()), (new, model.len()));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_vector_behaves_as_vec_does(
        steps in vec((0..15u8, prop_oneof![0..20usize, 1020..1028usize, 0..3200usize], any::<u32>()), 0..60),
    ) {
        let (heap, mut model) = (manual_heap(), Vec::new());
        let root = heap.enter(|cx| cx.root(cx.alloc(GcVec::<Boxed>::new())));
        for step in steps {
            heap.enter(|cx| apply_to_vec(cx, &root.get(cx), &mut model, step));
            (0..4).for_each(|_| nudge(&heap, 500));
        }
    }

    #[test]
    fn a_map_behaves_as_hash_map_does(
        mask in prop_oneof![Just(u64::MAX), Just(0x3ff), Just(0xff << 56)],
        keys in prop_oneof![Just(8u32), Just(4000), Just(4000)],
        steps in vec((0..11u8, 0..4000u32, 1..800u32, any::<u32>()), 0..30),
    ) {
        let (heap, mut model) = (manual_heap(), HashMap::new());
        let root = heap.enter(|cx| {
            cx.root(cx.alloc(GcMap::<Boxed, Boxed, _>::with_hasher(Masked(mask))))
        });
        for (operation, first, count, value) in steps {
            heap.enter(|cx| {
                let map = root.get(cx);
                for key in (first % keys..).take((count % keys) as usize) {
                    apply_to_map(cx, &map, &mut model, (operation, key, value ^ key));
                }
                if value % 16 == 0 {
                    map.retain(cx, |key, _| **key % 16 == 0);
                    model.retain(|key, _| key % 16 == 0);
                }
                assert_eq!(map.iter().count(), model.len());
                assert!(map.iter().all(|(key, value)| model[&**key] == *value));
            });
            (0..4).for_each(|_| nudge(&heap, 2000));
        }
    }
}
