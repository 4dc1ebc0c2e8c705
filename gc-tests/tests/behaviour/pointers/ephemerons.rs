//! A value that lives only while its key does.

use gc_core::{Ephemeron, Gc, GcCell};

use super::support::{Tokens, every_step, manual_heap};

#[test]
fn value_that_points_to_its_key_dies_with_the_key() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let (key, pair) = heap.enter(|cx| {
        let key = cx.alloc(tokens.make());
        let pair = Ephemeron::new(cx, key, cx.alloc((tokens.make(), key)));
        (cx.root(key), cx.stash(pair))
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 2);
    heap.enter(|cx| {
        let (key, value) = pair.get(cx).upgrade(cx).unwrap();
        assert!(value.0.id == 1 && Gc::ptr_eq(value.1, key) && pair.get(cx).key().is(key));
    });

    drop(key);
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
    heap.collect();
    heap.enter(|cx| assert!(pair.get(cx).upgrade(cx).is_none()));
}

#[test]
fn value_dies_with_the_pair_though_the_key_lives() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let _key = heap.enter(|cx| {
        let key = cx.alloc(0u8);
        Ephemeron::new(cx, key, cx.alloc(tokens.make()));
        cx.root(key)
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
}

#[test]
fn chain_of_pairs_lives_and_dies_with_its_first_key_in_either_order() {
    for reversed in [false, true] {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        let (first, _pairs) = heap.enter(|cx| {
            let keys: Vec<_> = (0..3000).map(|_| cx.alloc(tokens.make())).collect();
            let link = |keys: &[_]| Ephemeron::new(cx, keys[0], keys[1]);
            let mut pairs: Vec<_> = keys.windows(2).map(link).collect();
            if reversed {
                pairs.reverse();
            }
            (cx.root(keys[0]), cx.root(cx.alloc(pairs)))
        });
        assert_eq!(tokens.alive_after_collecting(&heap), 3000);
        drop(first);
        assert_eq!(tokens.alive_after_collecting(&heap), 0);
    }
}

#[test]
fn key_revived_during_a_cycle_brings_its_value_back() {
    for step in every_step() {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        let pair = heap.enter(|cx| {
            let value = cx.alloc(cx.alloc(tokens.make()));
            cx.stash(Ephemeron::new(cx, cx.alloc(tokens.make()), value))
        });
        let key = step.interrupt(&heap, || {
            heap.enter(|cx| pair.get(cx).key().upgrade(cx).map(|key| cx.root(key)))
        });
        assert_eq!(tokens.alive(), 2 * usize::from(key.is_some()), "{step:?}");
    }
}

#[test]
fn value_moved_into_a_pair_during_a_cycle_survives() {
    for step in every_step() {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        let key = heap.enter(|cx| cx.root(cx.alloc(GcCell::new(Some(cx.alloc(tokens.make()))))));
        let _pair = step.interrupt(&heap, || {
            key.with(|cx, key| cx.stash(Ephemeron::new(cx, key, key.swap(cx, None).unwrap())))
        });
        assert_eq!(tokens.alive(), 1, "{step:?}");
        assert_eq!(tokens.alive_after_collecting(&heap), 1, "{step:?}");
    }
}
