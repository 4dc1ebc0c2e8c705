//! Threads that share a container lose no write, while cycles run without a break.

use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;

use gc_core::{Gc, GcMap, GcVec, Heap, Mutator, WeakKeyMap, WeakSet, WeakValueMap};

use super::{Masked, nudge, restless_heap};
use crate::bounds::Watchdog;

pub const THREADS: u64 = 4;
const PER_SCOPE: u64 = 50;

/// Has each thread take `steps` numbered steps, some to a scope. Halfway, a whole cycle runs for
/// certain.
pub fn race(heap: &Heap, steps: u64, step: impl for<'gc> Fn(&Mutator<'gc>, u64, u64) + Sync) {
    let _watchdog = Watchdog::start();
    let (start, step) = (&Barrier::new(THREADS as usize), &step);
    thread::scope(|threads| {
        for thread in 0..THREADS {
            threads.spawn(move || {
                start.wait();
                for first in (0..steps).step_by(PER_SCOPE as usize) {
                    heap.enter(|cx| (first..first + PER_SCOPE).for_each(|n| step(cx, thread, n)));
                    nudge(heap, 200);
                    if thread == 0 && first == steps / 2 {
                        heap.collect();
                    }
                }
            });
        }
    });
    heap.collect();
}

#[test]
fn pushes_and_updates_survive_growth() {
    let heap = restless_heap();
    let root = heap.enter(|cx| cx.root(cx.alloc(GcVec::from_iter_in(cx, [cx.alloc(0u64)]))));
    race(&heap, 10_000, |cx, thread, n| {
        let (vec, item) = (root.get(cx), n * THREADS + thread);
        let index = vec.push(cx, cx.alloc(item));
        assert_eq!(*vec.get(index).unwrap(), item);
        vec.update(cx, 0, |count| cx.alloc(*count + 1));
    });
    heap.enter(|cx| {
        let mut items: Vec<u64> = root.get(cx).iter().map(|item| *item).collect();
        items.sort_unstable();
        assert!(items.into_iter().eq(0..=10_000 * THREADS));
    });
}

#[test]
fn moving_elements_about_loses_no_increment() {
    let heap = restless_heap();
    let root = heap.enter(|cx| cx.root(cx.alloc(GcVec::from_iter_in(cx, [cx.alloc(0u64); 10]))));
    race(&heap, 10_000, |cx, _, n| {
        let (vec, index) = (root.get(cx), n as usize % 5);
        vec.update(cx, index, |count| cx.alloc(*count + 1)).unwrap();
        match n % 5 {
            0 => vec.swap(cx, index, 4),
            1 => vec.insert(cx, 2, vec.pop(cx).unwrap()),
            2 => drop(vec.push(cx, vec.swap_remove(cx, index))),
            3 => drop(vec.push(cx, vec.remove(cx, index))),
            _ => vec.reverse(cx),
        }
        assert!(vec.last().is_some());
    });
    let sum: u64 = heap.enter(|cx| root.get(cx).iter().map(|count| *count).sum());
    assert_eq!(sum, 10_000 * THREADS);
}

#[test]
fn insertions_and_updates_survive_splits() {
    let heap = restless_heap();
    let root = heap.enter(|cx| cx.root(cx.alloc(GcMap::<Gc<u64>, Gc<u64>>::new())));
    race(&heap, 20_000, |cx, _, n| {
        let map = root.get(cx);
        map.update(cx, cx.alloc(n), |old| {
            Some(cx.alloc(old.map_or(1, |old| *old + 1)))
        });
        assert!(map.contains_key(&(n / 2)), "a split hid a key");
    });
    heap.enter(|cx| {
        let map = root.get(cx);
        assert_eq!((map.len(), map.iter().count()), (20_000, 20_000));
        assert!((0..20_000).all(|key| *map.get(&key).unwrap() == THREADS));
    });
}

/// Each thread adds 2,000 keys of its own and removes them again, in waves.
#[test]
fn keys_that_stay_are_found_while_tables_split_and_merge() {
    let heap = restless_heap();
    let root = heap.enter(|cx| {
        let stayers = (0..40).map(|key| ((THREADS, key), cx.alloc(key)));
        cx.root(cx.alloc(GcMap::<(u64, u64), Gc<u64>>::from_iter_in(cx, stayers)))
    });
    race(&heap, 16_000, |cx, thread, n| {
        let (map, key) = (root.get(cx), (thread, n % 2000));
        match n / 2000 % 2 {
            0 => assert_eq!(map.insert(cx, key, cx.alloc(n)), None),
            _ => assert_eq!(*map.remove(cx, &key).unwrap(), n - 2000),
        }
        assert_eq!(*map.get(&(THREADS, n % 40)).unwrap(), n % 40);
        if n % 250 == 0 {
            assert_eq!(map.keys().filter(|key| key.0 == THREADS).count(), 40);
        }
    });
    root.with(|_, map| assert_eq!((map.len(), map.iter().count()), (40, 40)));
}

#[test]
fn a_small_map_loses_no_insertion_or_removal() {
    let heap = restless_heap();
    let root = heap.enter(|cx| cx.root(cx.alloc(GcMap::<u64, Gc<u64>>::new())));
    race(&heap, 10_000, |cx, thread, n| {
        let map = root.get(cx);
        assert_eq!(map.insert(cx, thread, cx.alloc(n)), None);
        assert_eq!(*map.remove(cx, &thread).unwrap(), n);
    });
    root.with(|_, map| assert_eq!((map.len(), map.iter().count()), (0, 0)));
}

#[test]
fn each_value_put_under_colliding_keys_comes_out_once() {
    let (heap, taken) = (restless_heap(), AtomicU64::new(0));
    let root = heap.enter(|cx| cx.root(cx.alloc(GcMap::<u64, Gc<u64>, _>::with_hasher(Masked(3)))));
    race(&heap, 20_000, |cx, thread, n| {
        let map = root.get(cx);
        let replaced = map.insert(cx, n % 12, cx.alloc(n));
        let removed = map.remove(cx, &((n + thread) % 12));
        taken.fetch_add(replaced.iter().chain(&removed).map(|n| **n).sum(), Relaxed);
    });
    heap.enter(|cx| {
        let map = root.get(cx);
        assert_eq!(
            map.len(),
            (0..12).filter(|key| map.contains_key(key)).count()
        );
        let left: u64 = map.values().map(|n| *n).sum();
        assert_eq!(
            taken.load(Relaxed) + left,
            (0..20_000).sum::<u64>() * THREADS
        );
    });
}

#[test]
fn threads_agree_on_each_interned_object_while_it_lives() {
    let heap = restless_heap();
    let root = heap.enter(|cx| {
        let weak = (WeakSet::<str>::new(), WeakValueMap::<String, u64>::new());
        let notes = WeakKeyMap::<str, Gc<str>>::new();
        cx.root(cx.alloc((weak, notes, GcMap::<u64, (Gc<str>, Gc<u64>)>::new())))
    });
    race(&heap, 5000, |cx, _, n| {
        let ((strings, numbers), notes, kept) = &*root.get(cx);
        let (n, text) = (n % 700, (n % 700).to_string());
        let string = strings.get_or_insert_with(cx, &*text, || cx.alloc_str(&text));
        let number = numbers.get_or_insert_with(cx, &*text, || cx.alloc(n));
        let note = notes.get_or_insert_with(cx, string, || cx.alloc(string));
        assert_eq!((&*string, *number), (&*text, n));
        assert!(Gc::ptr_eq(*note, string));
        if n % 3 == 0 {
            let first = kept.get_or_insert(cx, n, (string, number));
            assert!(Gc::ptr_eq(first.0, string) && Gc::ptr_eq(first.1, number));
        }
    });
    heap.enter(|cx| {
        let ((strings, numbers), notes, _) = &*root.get(cx);
        let live = [
            strings.iter(cx).count(),
            numbers.iter(cx).count(),
            notes.iter(cx).count(),
        ];
        assert_eq!(live, [234; 3]);
    });
}
