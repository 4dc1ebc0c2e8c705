//! Weak pointers and containers keep nothing alive, however often they are read.

use gc_core::{Gc, GcMutex, Heap, Weak, WeakKeyMap, WeakSet, WeakValueMap};

use super::manual;
use crate::bounds::{step_to_the_end, until};
use crate::limits::load::{MIB, threadless};

#[test]
fn listeners_that_are_upgraded_in_each_frame_die() {
    let heap = threadless().build();
    let list = heap.enter(|cx| cx.stash(GcMutex::new(cx, Vec::<Weak<'_, [u8]>>::new())));
    for _ in 0..2000 {
        heap.enter(|cx| {
            let mut list = list.get(cx).lock(cx);
            list.push(cx.downgrade(cx.alloc_slice_copy(&[0; 64 << 10])));
            list.retain(|listener| listener.upgrade(cx).is_some());
            // The goal has room for 64.
            assert!(list.len() <= 256);
        });
    }
}

/// Runs one cycle, and calls `read` before each of its steps.
#[track_caller]
fn read_through_a_cycle(heap: &Heap, read: impl Fn() -> usize) {
    assert!(read() > 0);
    heap.request_collection();
    until(|| !heap.step_once(8)).for_each(|()| _ = read());
    assert_eq!(read(), 0);
}

#[test]
fn iterating_a_weak_container_keeps_no_entry_alive() {
    let heap = manual();
    let all = heap.enter(|cx| {
        let (set, by_key) = (WeakSet::<u64>::new(), WeakKeyMap::<u64, u64>::new());
        let by_value = WeakValueMap::<u64, u64>::new();
        for number in 0..100 {
            set.get_or_insert(cx, cx.alloc(number));
            by_key.insert(cx, cx.alloc(number), cx.alloc(number));
            by_value.insert(cx, number, cx.alloc(number));
        }
        cx.root(cx.alloc((set, by_key, by_value)))
    });
    read_through_a_cycle(&heap, || {
        all.with(|cx, all| all.0.iter(cx).count() + all.1.iter(cx).count() + all.2.iter(cx).count())
    });
}

#[test]
fn an_upgrade_that_is_stored_survives_at_any_step_of_a_cycle() {
    for steps in 0..30 {
        let heap = manual();
        let weak = heap.enter(|cx| cx.stash(cx.downgrade(cx.alloc(cx.alloc(7u64)))));
        heap.request_collection();
        (0..steps).for_each(|_| _ = heap.step_once(1));
        let kept = heap.enter(|cx| Some(cx.root(weak.get(cx).upgrade(cx)?)));
        step_to_the_end(&heap, 1);
        heap.enter(|cx| (0..2000).for_each(|_| _ = cx.alloc(0u64)));
        assert_eq!(heap.enter(|cx| weak.get(cx).is_dead()), kept.is_none());
        assert!(kept.is_none_or(|kept| kept.with(|_, inner| **inner == 7)));
    }
}

/// Has `insert` add 48 MiB of keys, each of a KiB, whose values nothing holds.
#[track_caller]
fn assert_goal_stays_level(heap: &Heap, insert: impl Fn(String)) {
    let _other_data = heap.enter(|cx| cx.root(cx.alloc(vec![0u8; 4 << 20])));
    let padding = "k".repeat(1016);
    for number in 0..48_000 {
        insert(format!("{number:08}") + &padding);
        assert!(heap.stats().goal_bytes < 23 * MIB, "{:?}", heap.stats());
    }
}

#[test]
fn large_string_keys_of_dead_values_do_not_raise_the_goal() {
    let heap = threadless().build();
    let map = heap.enter(|cx| cx.root(cx.alloc(WeakValueMap::<String, u64>::new())));
    assert_goal_stays_level(&heap, |key| {
        map.with(|cx, map| _ = map.insert(cx, key, cx.alloc(0)));
    });
}

#[test]
fn large_heap_keys_of_dead_values_do_not_raise_the_goal() {
    let heap = threadless().build();
    let map = heap.enter(|cx| cx.root(cx.alloc(WeakValueMap::<Gc<'_, str>, u64>::new())));
    assert_goal_stays_level(&heap, |key| {
        map.with(|cx, map| _ = map.insert(cx, cx.alloc_str(&key), cx.alloc(0)));
    });
}

#[test]
fn many_weak_keys_die_in_many_steps() {
    const KEYS: usize = 50_000;
    let heap = manual();
    let map = heap.enter(|cx| {
        let map = cx.alloc(WeakKeyMap::<usize, usize>::new());
        (0..KEYS).for_each(|key| _ = map.insert(cx, cx.alloc(key), cx.alloc(key)));
        cx.root(map)
    });
    heap.request_collection();
    let steps = until(|| !heap.step_once(64)).count();
    assert!(steps > KEYS / 64, "{steps}");
    assert_eq!(map.with(|cx, map| map.iter(cx).count()), 0);
}
