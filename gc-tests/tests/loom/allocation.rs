//! Allocation across every edge between phases (rules 2, 3 and 10).

use gc_core::Phase;

use crate::node::{node, spell};
use crate::scopes::{PHASES, reach_phase_of};
use crate::search::{assert_reached, both, explore};
use crate::world::{World, take};

/// Puts a new node in front of the first list, whose only pointer it is born with.
fn prepend(world: &World) {
    world.enter(|cx, cells| {
        let new = node(cx, 'n', take(cx, &cells[0]));
        reach_phase_of(cx);
        cells[1].set(cx, Some(new));
    });
}

fn assert_survives_this_cycle_and_the_next(world: World) {
    assert_eq!(world.lists(), ["", "nxy"]);
    world.heap.collect();
    assert_eq!(world.lists(), ["", "nxy"]);
    world.tear_down();
}

#[test]
fn object_born_in_any_phase_keeps_the_pointers_it_is_born_with() {
    // This thread has published before, so it allocates black in Mark.
    explore(2, || {
        let world = World::new(["xy", ""]);
        world.start(Phase::Off);
        world.race(|| prepend(&world));
        assert_survives_this_cycle_and_the_next(world);
    });
    assert_reached(&PHASES);
}

#[test]
fn object_born_white_in_mark_on_a_new_thread_survives() {
    explore(1, || {
        let world = World::new(["xy", ""]);
        world.start(Phase::Prepare);
        both(|| prepend(&world), || world.finish_cycle());
        world.end_race();
        assert_survives_this_cycle_and_the_next(world);
    });
    assert_reached(&["Mark", "Close"]);
}

#[test]
fn object_born_in_prepare_is_scanned_after_a_scope_with_no_barrier_fills_it() {
    explore(2, || {
        let world = World::new(["xy", ""]);
        let allocate = || {
            world.heap.request_collection();
            world.heap.step_once(64);
            world.enter(|cx, cells| cells[1].set(cx, Some(node(cx, 'n', None))));
            world.step_until_held_up();
        };
        both(allocate, || {
            world.enter(|cx, cells| {
                if let Some(new) = cells[1].get() {
                    reach_phase_of(cx);
                    new.next.set(cx, take(cx, &cells[0]));
                    assert_eq!(spell(Some(new)), "nxy");
                }
            });
        });
        world.end_race();
        assert_eq!(world.lists().concat().len(), 3);
        world.tear_down();
    });
    assert_reached(&["Off"]);
}

#[test]
fn scope_from_close_goes_on_allocating_and_storing_after_the_cycle() {
    explore(2, || {
        let world = World::new(["xy", ""]);
        world.start(Phase::Close);
        world.race(|| {
            world.enter(|cx, cells| {
                let new = node(cx, 'n', None);
                new.next.set(cx, take(cx, &cells[0]));
                cells[1].set(cx, Some(new));
            });
        });
        assert_survives_this_cycle_and_the_next(world);
    });
}
