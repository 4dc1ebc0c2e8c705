//! What each of the two maps promises, as `GcMap` does.

macro_rules! tests {
    ($module:ident, $map:ident) => {
        mod $module {
            use std::cell::Cell;
            use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
            use std::rc::Rc;
            use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

            use gc_core::{Gc, Heap, $map as Map};

            use super::super::{live_bytes, shuffled};
            use crate::bounds::Watchdog;
            use crate::containers::hooked::{HOOK, Key};
            use crate::containers::racing::{THREADS, race};
            use crate::containers::scale::steps_of_a_cycle;
            use crate::containers::{manual_heap, restless_heap};
            use crate::probes::{Probe, Probes};

            #[track_caller]
            fn assert_holds<'gc>(map: &Map<'gc, Key, u32>, keys: impl Iterator<Item = u32>) {
                let mut found: Vec<u32> = map.values().collect();
                found.sort_unstable();
                assert_eq!(found, keys.collect::<Vec<_>>());
                assert_eq!(map.len(), found.len());
                assert!(found.iter().all(|&key| map.get(&Key(key)) == Some(key)));
            }

            #[test]
            fn string_keys_are_found_by_borrowing_and_printed_in_order() {
                Heap::new().enter(|cx| {
                    let entries = || [("a", 1), ("b", 2), ("c", 3)].map(|(k, v)| (k.to_owned(), v));
                    let map: Map<String, u32> = Map::from_iter_in(cx, entries());
                    assert_eq!(format!("{map:?}"), r#"{"a": 1, "b": 2, "c": 3}"#);
                    assert_eq!(map, Map::from_iter_in(cx, entries().into_iter().rev()));
                    assert_eq!(map.modify(cx, "b", |n| n * 10), Some(2));
                    assert_ne!(map, Map::from_iter_in(cx, entries()));
                    assert_eq!(map.remove_entry(cx, "a"), Some((&"a".to_owned(), 1)));
                    assert!(map.contains_key("c") && !map.contains_key("a"));
                    assert_eq!(map.drain(cx).next(), Some((&"b".to_owned(), 20)));
                    assert!(map.keys().eq(["c"]));
                    map.clear(cx);
                    assert!(map.is_empty() && map.first().is_none() && map == Map::default());
                });
            }

            #[test]
            fn keys_and_values_live_exactly_until_they_are_removed() {
                let (heap, probes) = (manual_heap(), Probes::default());
                let root = heap.enter(|cx| {
                    let entries =
                        shuffled(3000).map(|n| ((n, probes.make(cx).1.clone()), probes.make(cx)));
                    cx.root(cx.alloc(Map::<_, Probe>::from_iter_in(cx, entries)))
                });
                for (step, left) in [(1, 3000), (2, 1500), (10, 300), (3000, 1)] {
                    heap.enter(|cx| root.get(cx).retain(cx, |key, _| key.0 % step == step - 1));
                    heap.collect();
                    assert_eq!(probes.alive(), left * 2);
                }
                probes.assert_held_by(&heap, root);
            }

            #[test]
            fn an_emptied_map_is_as_small_as_a_new_one() {
                let heap = manual_heap();
                let root = heap.enter(|cx| cx.root(cx.alloc(Map::<u32, u32>::new())));
                let empty = live_bytes(&heap);
                heap.enter(|cx| {
                    let map = root.get(cx);
                    map.extend(cx, (0..5000).map(|n| (n, n)));
                    assert!(shuffled(5000).all(|n| map.remove(cx, &n) == Some(n)));
                });
                assert_eq!(live_bytes(&heap), empty);
            }

            #[test]
            fn steady_churn_runs_in_flat_memory() {
                let heap = manual_heap();
                let root = heap.enter(|cx| cx.root(cx.alloc(Map::<u32, u32>::new())));
                for start in (0..100_000u32).step_by(10_000) {
                    heap.enter(|cx| {
                        for n in start..start + 10_000 {
                            root.get(cx).insert(cx, n, n);
                            // One in 64 stays for longer.
                            if n % 64 != 0 {
                                root.get(cx).remove(cx, &n.wrapping_sub(128));
                            }
                            root.get(cx).remove(cx, &n.wrapping_sub(6400));
                        }
                    });
                    assert!(live_bytes(&heap) < 40_000);
                }
            }

            #[test]
            fn a_large_map_is_marked_in_small_pieces() {
                let heap = manual_heap();
                let root = heap.enter(|cx| {
                    let entries = (0..100_000).map(|n| (n, n));
                    cx.root(cx.alloc(Map::<u32, u32>::from_iter_in(cx, entries)))
                });
                assert!(steps_of_a_cycle(&heap) > 100_000 / 2000);
                heap.enter(|cx| assert!(root.get(cx).values().eq(0..100_000)));
            }

            #[test]
            fn at_a_hard_limit_an_insertion_fails_whole_and_removals_make_room() {
                let heap = Heap::builder().hard_limit(1 << 20).workers(0).build();
                let root = heap.enter(|cx| cx.root(cx.alloc(Map::<u32, u32>::new())));
                let mut ballast = Vec::new();
                let len = heap.enter(|cx| {
                    let map = root.get(cx);
                    let is_refused = |&n: &u32| map.try_insert(cx, n, n).is_err();
                    let len = (0..1 << 20).find(is_refused).unwrap();
                    assert!(len > 1000 && map.len() == len as usize && map.values().eq(0..len));
                    assert_eq!(map.try_insert(cx, 0, 0).unwrap(), Some(0));
                    ballast.extend(std::iter::from_fn(|| {
                        Some(cx.root(cx.try_alloc([0u8; 256]).ok()?))
                    }));
                    assert!(
                        (0..len)
                            .filter(|n| n % 100 != 0)
                            .all(|n| map.remove(cx, &n) == Some(n))
                    );
                    assert!(map.values().eq((0..len).step_by(100)));
                    len
                });
                drop(ballast);
                heap.collect();
                heap.enter(|cx| assert_eq!(root.get(cx).try_insert(cx, len, len).unwrap(), None));
            }

            #[test]
            fn a_panic_at_any_comparison_changes_nothing() {
                let _watchdog = Watchdog::start();
                let fuse = Rc::new(Cell::new(0));
                let burning = fuse.clone();
                HOOK.set(Some(Box::new(move || {
                    if burning.replace(burning.get() - 1) == 0 {
                        resume_unwind(Box::new(()));
                    }
                })));
                Heap::new().enter(|cx| {
                    let (map, mut panics) = (Map::new(), 0);
                    let mut persist = |operation: &dyn Fn() -> Option<u32>| {
                        let mut tries = (0..).map(|calls| {
                            fuse.set(calls);
                            catch_unwind(AssertUnwindSafe(operation)).inspect_err(|_| panics += 1)
                        });
                        tries.find_map(Result::ok).unwrap()
                    };
                    for key in shuffled(1000) {
                        assert_eq!(persist(&|| map.insert(cx, Key(key), key)), None);
                    }
                    for key in shuffled(1000).filter(|key| key % 10 != 0) {
                        assert_eq!(persist(&|| map.remove(cx, &Key(key))), Some(key));
                    }
                    HOOK.take();
                    assert!(panics > 4000);
                    assert_holds(&map, (0..1000).step_by(10));
                });
            }

            #[test]
            fn a_comparison_may_insert_into_the_map() {
                let _watchdog = Watchdog::start();
                let heap = manual_heap();
                let root = heap.enter(|cx| cx.root(cx.alloc(Map::<Key, u32>::new())));
                let next = Rc::new(Cell::new(500));
                let (inner_root, inner_next) = (root.clone(), next.clone());
                HOOK.set(Some(Box::new(move || {
                    let key = inner_next.replace(inner_next.get() + 1);
                    inner_root.with(|cx, map| map.insert(cx, Key(key), key));
                })));
                heap.enter(|cx| {
                    let map = root.get(cx);
                    map.extend(cx, shuffled(500).map(|key| (Key(key), key)));
                    assert!((0..250).all(|key| map.remove(cx, &Key(key)) == Some(key)));
                    HOOK.take();
                    assert!(next.get() > 1500);
                    assert_holds(&map, 250..next.get());
                });
            }

            #[test]
            fn a_closure_may_insert_the_same_key_or_clear_the_map() {
                let _watchdog = Watchdog::start();
                Heap::new().enter(|cx| {
                    let map = Map::new();
                    let won = map.get_or_insert_with(cx, 1, || map.get_or_insert(cx, 1, 10) + 1);
                    assert_eq!((won, map.len()), (10, 1));
                    map.get_or_insert_with(cx, 2, || {
                        map.clear(cx);
                        20
                    });
                    assert_eq!(map.iter().collect::<Vec<_>>(), [(&2, 20)]);
                    let old = map.update(cx, 2, |old| {
                        map.remove(cx, &2);
                        Some(old.map_or(0, |old| old + 1))
                    });
                    assert_eq!((old, map.get(&2), map.len()), (None, Some(0), 1));
                    let removed = map.remove_if(cx, &2, |_| {
                        map.clear(cx);
                        map.insert(cx, 3, 30).is_none()
                    });
                    assert_eq!((removed, map.len(), map.first()), (None, 1, Some((&3, 30))));
                });
            }

            #[test]
            fn racing_insertions_and_updates_survive_growth() {
                let heap = restless_heap();
                let root = heap.enter(|cx| cx.root(cx.alloc(Map::<Gc<u64>, Gc<u64>>::new())));
                let key = |n: u64| n * 7919 % 5000;
                race(&heap, 5000, |cx, _, n| {
                    let map = root.get(cx);
                    map.update(cx, cx.alloc(key(n)), |old| {
                        Some(cx.alloc(old.map_or(1, |old| *old + 1)))
                    });
                    assert!(map.contains_key(&key(n / 2)), "growth hid a key");
                });
                heap.enter(|cx| {
                    let map = root.get(cx);
                    assert_eq!((map.len(), map.iter().count()), (5000, 5000));
                    assert!(map.values().all(|count| *count == THREADS));
                });
            }

            #[test]
            fn each_value_that_racing_threads_put_in_comes_out_once() {
                let (heap, taken) = (restless_heap(), AtomicU64::new(0));
                let root = heap.enter(|cx| cx.root(cx.alloc(Map::<u64, Gc<u64>>::new())));
                race(&heap, 10_000, |cx, thread, n| {
                    let map = root.get(cx);
                    let replaced = map.insert(cx, n % 200, cx.alloc(n));
                    let removed = map.remove(cx, &((n + thread * 30) % 200));
                    let drained = map.drain(cx).take(usize::from(n % 7 == 0)).map(|(_, n)| n);
                    taken.fetch_add(
                        drained.chain(replaced).chain(removed).map(|n| *n).sum(),
                        Relaxed,
                    );
                });
                heap.enter(|cx| {
                    let map = root.get(cx);
                    assert_eq!(
                        map.len(),
                        (0..200).filter(|key| map.contains_key(key)).count()
                    );
                    let left: u64 = map.values().map(|n| *n).sum();
                    assert_eq!(
                        taken.load(Relaxed) + left,
                        (0..10_000).sum::<u64>() * THREADS
                    );
                });
            }
        }
    };
}

tests!(btree, GcBTreeMap);
tests!(index, GcIndexMap);
