//! Handing over grey objects against the end of the cycle (rules 4 to 6).

use gc_core::{Heap, Phase};
use loom::thread::yield_now;

use crate::node::spell;
use crate::search::{assert_reached, both, explore, reach, spawn_borrowing};
use crate::world::{World, take};

/// A world in Mark that notes how its cycle ended.
fn watched_world() -> World {
    let builder = Heap::builder().on_cycle(|cycle| {
        let stopped = cycle.pauses.last().unwrap().time_to_safepoint.is_some();
        reach(match (stopped, cycle.rounds) {
            (true, 1) => "stopped in the first round",
            (true, _) => "stopped in a later round",
            (false, 1) => "open in the first round",
            (false, _) => "open in a later round",
        });
    });
    let world = World::with(builder, ["xyz", ""]);
    world.start(Phase::Mark);
    world
}

/// Moves the first cell's list to the second, and lets the collector run while only the scope has it.
fn move_list(world: &World) {
    world.enter(|cx, cells| {
        let held = take(cx, &cells[0]);
        yield_now();
        cells[1].set(cx, held);
    });
}

#[test]
fn grey_objects_handed_over_late_are_scanned_with_the_world_stopped() {
    explore(2, || {
        let world = watched_world();
        world.race(|| move_list(&world));
        assert_eq!(world.lists(), ["", "xyz"]);
        world.tear_down();
    });
    assert_reached(&["stopped in the first round"]);
}

#[test]
fn grey_objects_handed_over_late_are_scanned_with_a_scope_still_open() {
    explore(1, || {
        let world = watched_world();
        world.race(|| {
            move_list(&world);
            world.enter(|cx, cells| {
                let held = take(cx, &cells[1].get().unwrap().next);
                yield_now();
                assert_eq!(spell(held), "yz");
            });
        });
        assert_eq!(world.lists(), ["", "x"]);
        world.tear_down();
    });
    assert_reached(&["open in the first round", "stopped in a later round"]);
}

#[test]
fn white_object_that_a_newer_scope_took_from_a_grey_one_survives() {
    explore(1, || {
        let world = World::new(["xyz", ""]);
        let newer = || {
            world.enter(|cx, cells| {
                let held = cells[1].get().and_then(|grey| take(cx, &grey.next));
                yield_now();
                reach(if spell(held) == "yz" {
                    "taken"
                } else {
                    "too early"
                });
            });
        };
        world.race_in_close(
            |cx, cells, held| {
                cells[1].set(cx, held);
                yield_now();
            },
            newer,
        );
        assert!(world.lists()[1].starts_with('x'));
        world.tear_down();
    });
    assert_reached(&["taken"]);
}

#[test]
fn work_handed_over_as_a_round_begins_is_not_lost() {
    explore(1, || {
        let world = World::new(["xyz", ""]);
        world.start(Phase::Mark);
        let mark_and_close = || (0..2).for_each(|_| _ = world.heap.step_once(64));
        let mutate = || {
            let collector = world.enter(|cx, cells| {
                let held = take(cx, &cells[0]);
                // SAFETY: it is joined below.
                let collector = unsafe { spawn_borrowing(mark_and_close) };
                yield_now();
                cells[1].set(cx, held);
                collector
            });
            collector.join().unwrap();
        };
        // This scope's end judges the round, where a step would first have looked for work.
        world.enter(|_, _| both(mutate, || ()));
        world.end_race();
        assert_eq!(world.lists(), ["", "xyz"]);
        world.tear_down();
    });
}
