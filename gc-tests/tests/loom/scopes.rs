//! Entering a scope against each change of phase (rules 2 and 5, and both fences).

use gc_core::{Mutator, Phase};
use loom::thread::yield_now;

use crate::node::spell;
use crate::search::{assert_reached, both, explore, reach};
use crate::world::{World, pace, take};

/// Notes the phase that a scope acts on, which only its `Debug` form tells.
pub fn reach_phase_of(cx: &Mutator<'_>) {
    let view = format!("{cx:?}");
    let phase = PHASES.into_iter().find(|phase| view.contains(phase));
    reach(phase.expect("a mutator shows its phase"));
}

pub const PHASES: [&str; 4] = ["Off", "Prepare", "Mark", "Close"];

#[test]
fn object_held_only_by_a_scope_survives_whenever_it_entered() {
    explore(2, || {
        let world = World::new(["xy", ""]);
        world.start(Phase::Off);
        world.race(|| {
            world.enter(|cx, cells| {
                reach_phase_of(cx);
                let held = take(cx, &cells[0]);
                assert_eq!(spell(held), "xy");
            });
        });
        world.tear_down();
    });
    assert_reached(&PHASES);
}

#[test]
fn scope_that_follows_another_on_the_fast_path_is_waited_for() {
    for phase in [Phase::Prepare, Phase::Mark] {
        explore(2, move || {
            let world = World::new(["xy", ""]);
            world.start(phase);
            world.enter(|_, _| ());
            world.race(|| {
                world.enter(|_, cells| assert_eq!(spell(cells[0].get()), "xy"));
                world.enter(|cx, cells| assert_eq!(spell(take(cx, &cells[0])), "xy"));
            });
            world.tear_down();
        });
    }
}

#[test]
fn stores_made_with_no_barrier_are_seen_once_their_thread_is_in_a_newer_round() {
    for takes_up in [true, false] {
        explore(1, move || {
            let world = World::new(["xy", ""]);
            world.start(Phase::Off);
            let mutate = || {
                world.enter(|cx, cells| {
                    yield_now();
                    cells[1].set(cx, take(cx, &cells[0]));
                    if takes_up {
                        pace(cx);
                        yield_now();
                    }
                });
                world.enter(|_, _| yield_now());
            };
            // These steps go as far as scanning both cells.
            both(|| (0..3).for_each(|_| _ = world.heap.step_once(64)), mutate);
            world.end_race();
            assert_eq!(world.lists(), ["", "xy"]);
            world.tear_down();
        });
    }
}

#[test]
fn thread_that_slept_through_cycles_is_waited_for_again() {
    explore(1, || {
        let world = World::new(["xy", ""]);
        both(|| (0..2).for_each(|_| world.heap.collect()), || ());
        world.heap.request_collection();
        let mutate = || {
            world.enter(|cx, cells| {
                let held = take(cx, &cells[0]);
                yield_now();
                assert_eq!(spell(held), "xy");
            });
        };
        world.race(mutate);
        world.tear_down();
    });
}
