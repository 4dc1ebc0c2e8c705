//! Minor cycles, which take marked objects for alive and scan none of them (rules 16 and 17).

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gc_core::{Gc, GcCell, GcMutex, GcOnce, Gogc, Mutator, Phase, Trace};
use loom::thread::yield_now;

use crate::mutexes::{contents, locked};
use crate::node::{Link, chain, node, spell, survivors};
use crate::search::{
    assert_reached, both, either_first, explore, reach, script, spawn_borrowing, wait_until,
};
use crate::world::{World, pace, take};

fn aged(lists: [&str; 2]) -> World {
    let world = World::new(lists);
    world.age();
    world
}

#[test]
fn young_list_stored_in_an_old_cell_survives() {
    explore(2, || {
        let world = aged(["o", ""]);
        world.enter(|cx, _| _ = node(cx, 'z', None));
        world.heap.request_minor_collection();
        world.race(|| world.enter(|cx, cells| cells[0].set(cx, chain(cx, "xy"))));
        assert_eq!(world.heap.stats().minor_cycles, 1);
        assert_eq!(world.lists(), ["xy", ""]);
        assert_eq!(survivors(), "oxy", "only young garbage is freed");
        world.tear_down();
    });
}

#[test]
fn young_list_moved_between_old_cells_survives() {
    for (from, to) in [(0, 1), (1, 0)] {
        explore(2, move || {
            let world = aged(["", ""]);
            world.enter(|cx, cells| cells[from].set(cx, chain(cx, "xy")));
            world.heap.request_minor_collection();
            world.race(|| world.enter(|cx, cells| cells[to].set(cx, take(cx, &cells[from]))));
            assert_eq!(world.lists()[to], "xy");
            world.tear_down();
        });
    }
}

#[test]
fn only_the_last_of_racing_stores_to_an_old_cell_survives() {
    explore(2, || {
        let world = aged(["", ""]);
        let store = |names| world.enter(|cx, cells| cells[0].set(cx, chain(cx, names)));
        both(|| store("ab"), || store("xy"));
        loom::skip_branch();
        world.minor_cycle();
        let [list, _] = world.lists();
        assert_eq!(survivors(), list);
        reach(if list == "ab" { "first" } else { "second" });
        world.tear_down();
    });
    assert_reached(&["first", "second"]);
}

#[test]
fn store_by_a_thread_that_exits_during_the_sweep_is_remembered() {
    explore(0, || {
        let world = aged(["", ""]);
        world.start(Phase::Close);
        // This scope keeps the driver from looking at the other thread until it has exited.
        world.enter(|_, _| {
            world.step_past_this_scope_to(Phase::Off);
            both(
                || world.enter(|cx, cells| cells[0].set(cx, chain(cx, "xy"))),
                || (),
            );
            yield_now();
        });
        world.heap.step_once(1);
        world.end_race();
        world.minor_cycle();
        assert_eq!(world.lists(), ["xy", ""]);
    });
}

#[test]
fn young_list_written_to_an_old_mutex_survives() {
    explore(2, || {
        let world = World::new(["", ""]);
        let mutex = locked(&world, "");
        world.age();
        for names in ["a", "b"] {
            world.enter(|cx, _| *mutex.get(cx).lock(cx) = chain(cx, names));
            world.minor_cycle();
            assert_eq!(contents(&world, &mutex), names);
        }
        world.heap.request_minor_collection();
        world.race(|| world.enter(|cx, _| *mutex.get(cx).lock(cx) = chain(cx, "xy")));
        assert_eq!(contents(&world, &mutex), "xy");
        world.tear_down();
    });
}

#[test]
fn young_lists_survive_in_places_that_cannot_be_found_again() {
    script(|| {
        let world = World::new(["", ""]);
        let root = world.enter(|cx, _| {
            let cell = || GcCell::<Link<'_>>::new(None);
            let movable = GcMutex::new(cx, [Some(cell()), None]);
            cx.root(cx.alloc((Box::new(cell()), GcOnce::<Link<'_>>::new(), movable)))
        });
        world.age();
        root.with(|cx, places| {
            let (boxed, once, movable) = &*places;
            boxed.set(cx, chain(cx, "ab"));
            assert!(once.set(cx, chain(cx, "cd")).is_ok());
            // The guard is not written through, so the mutex is not remembered.
            movable.lock(cx)[0]
                .as_ref()
                .unwrap()
                .set(cx, chain(cx, "ef"));
        });
        world.minor_cycle();
        assert_eq!(survivors(), "abcdef");
    });
}

#[test]
fn cell_in_an_old_mutex_is_not_scanned_once_it_has_been_replaced() {
    #[derive(Trace)]
    #[repr(usize)]
    #[expect(clippy::large_enum_variant, reason = "the cell must lie in the mutex")]
    enum Place<'gc> {
        Cell(GcCell<Link<'gc>>),
        Number(usize),
    }
    script(|| {
        let world = World::new(["", ""]);
        let mutex = world.enter(|cx, _| cx.stash(GcMutex::new(cx, Place::Cell(GcCell::new(None)))));
        world.age();
        world.enter(|cx, _| {
            let mut place = mutex.get(cx).lock(cx);
            if let Place::Cell(cell) = &*place {
                cell.set(cx, chain(cx, "x"));
            }
            *place = Place::Number(Gc::addr(node(cx, 'z', None)));
        });
        world.minor_cycle();
        assert!(
            !survivors().contains('z'),
            "a number was taken for a pointer"
        );
    });
}

#[test]
fn pointer_stored_by_a_scope_that_has_not_seen_the_end_survives_the_next_cycle() {
    for is_in_mutex in [false, true] {
        explore(1, move || {
            let world = World::new(["", ""]);
            let mutex = locked(&world, "");
            world.age();
            world.start(Phase::Close);
            world.enter(|cx, cells| {
                world.step_past_this_scope_to(Phase::Off);
                let make = || world.enter(|cx, cells| cells[0].set(cx, chain(cx, "xy")));
                both(make, || {
                    let Some(list) = take(cx, &cells[0]) else {
                        return;
                    };
                    reach("moved");
                    if is_in_mutex {
                        *mutex.get(cx).lock(cx) = Some(list);
                    } else {
                        cells[1].set(cx, Some(list));
                    }
                });
            });
            world.end_race();
            world.minor_cycle();
            assert_eq!(
                survivors(),
                world.lists().concat() + &contents(&world, &mutex)
            );
            world.tear_down();
        });
        assert_reached(&["moved"]);
    }
}

#[test]
fn marker_that_has_not_seen_the_end_leaves_a_newborn_grey() {
    explore(2, || {
        let world = aged(["", ""]);
        world.start(Phase::Close);
        // So that `pace` assists.
        world.heap.set_gogc(Gogc::Percent(1));
        let (is_born, mut others) = (loom::sync::Notify::new(), Vec::new());
        // The search goes on only while the marker is part way through.
        let is_marking = AtomicBool::new(false);
        let mark_late = || {
            world.enter(|cx, _| {
                is_marking.store(true, Relaxed);
                pace(cx);
                loom::skip_branch();
            });
        };
        let end_and_link = || {
            if !is_marking.load(Relaxed) {
                loom::skip_branch();
            }
            world.step_until_held_up();
            world.enter(|cx, cells| {
                let (head, tail) = (node(cx, 'x', None), chain(cx, "y"));
                cells[0].set(cx, Some(head));
                is_born.notify();
                head.next.set(cx, tail);
                loom::skip_branch();
            });
        };
        world.enter(|cx, cells| {
            // SAFETY: they are joined below.
            others.extend(unsafe { [spawn_borrowing(mark_late), spawn_borrowing(end_and_link)] });
            is_born.wait();
            cells[1].set(cx, cells[0].get());
        });
        others.into_iter().for_each(|other| other.join().unwrap());
        world.heap.set_gogc(Gogc::Off);
        world.end_race();
        world.age();
        assert_eq!(world.lists()[0], "xy");
    });
}

#[test]
fn object_whose_slot_was_black_keeps_what_it_is_filled_with_after_the_cycle() {
    for is_slice in [false, true] {
        for goes_on in [false, true] {
            script(move || {
                let world = aged(["", ""]);
                let mut root = None;
                let fill_late = || {
                    world.enter(|cx, _| {
                        let make = || {
                            assert_eq!(world.heap.phase(), Phase::Close);
                            wait_until(|| world.heap.phase() == Phase::Off);
                            pace(cx);
                            let list = chain(cx, "xy");
                            if goes_on {
                                world.heap.request_minor_collection();
                                wait_until(|| {
                                    pace(cx);
                                    world.heap.phase() != Phase::Off
                                });
                            }
                            list
                        };
                        root = Some(cx.root(if is_slice {
                            cx.alloc_slice_fn(1, |_| make())
                        } else {
                            gc_core::project!(cx.alloc_with(|| [make()]), [..])
                        }));
                    });
                };
                // The older scope keeps the cycle from ending as the slot is reserved.
                world.race_in_close(|_, _, _| yield_now(), fill_late);
                world.minor_cycle();
                assert_eq!(root.unwrap().with(|_, list| spell(list[0])), "xy");
            });
        }
    }
}

#[test]
fn thread_that_has_remembered_too_much_loses_nothing() {
    fn fill<'gc>(cx: &Mutator<'gc>, cells: &[GcCell<Link<'gc>>], names: &str) {
        (cells.iter().zip(names.chars()))
            .for_each(|(cell, name)| cell.set(cx, Some(node(cx, name, None))));
    }
    explore(1, || {
        let world = World::new(["", ""]);
        let table =
            world.enter(|cx, _| cx.root(cx.alloc_slice_fn(5, |_| GcCell::<Link<'_>>::new(None))));
        world.age();
        table.with(|cx, table| fill(cx, &table, "abcd"));
        let last = world.enter(|cx, _| cx.root(node(cx, 'e', None)));
        world.heap.request_minor_collection();
        let store = || table.with(|cx, table| table[4].set(cx, Some(last.get(cx))));
        either_first(|| world.step_to(Phase::Prepare), store);
        drop(last);
        world.end_race();
        reach(["whole", "minor"][world.heap.stats().minor_cycles as usize]);
        assert_eq!(survivors(), "abcde");
    });
    assert_reached(&["whole", "minor"]);
}

#[test]
fn upgrade_against_a_minor_cycle_gives_a_whole_object_or_none() {
    explore(2, || {
        let world = aged(["o", ""]);
        let old = world.enter(|cx, cells| cx.weak_root(take(cx, &cells[0]).unwrap()));
        let young = world.enter(|cx, _| cx.weak_root(chain(cx, "xy").unwrap()));
        assert_eq!(world.enter(|cx, _| spell(young.upgrade(cx))), "xy");
        world.heap.request_minor_collection();
        world.step_to(Phase::Close);
        world.race(|| {
            world.enter(|cx, cells| cells[1].set(cx, young.upgrade(cx)));
        });
        let [_, kept] = world.lists();
        reach(if kept == "xy" { "revived" } else { "dead" });
        assert_eq!(survivors(), format!("o{kept}"));
        assert_eq!(world.enter(|cx, _| spell(old.upgrade(cx))), "o");
        world.heap.collect();
        assert_eq!(world.enter(|cx, _| spell(old.upgrade(cx))), "");
    });
    assert_reached(&["dead", "revived"]);
}

#[test]
fn collect_that_races_with_a_minor_cycle_frees_old_garbage() {
    explore(1, || {
        let world = aged(["o", ""]);
        world.enter(|cx, cells| cells[0].set(cx, None));
        world.heap.request_minor_collection();
        let collect = || {
            world.heap.collect();
            let stats = world.heap.stats();
            assert_eq!(stats.cycles - stats.minor_cycles, 2);
        };
        either_first(|| _ = world.heap.step_once(1), collect);
        assert_eq!(survivors(), "");
        reach(["whole", "minor"][world.heap.stats().minor_cycles.min(1) as usize]);
    });
    assert_reached(&["whole", "minor"]);
}
