//! Scopes that other threads join, perhaps in another round (rule 14).

use gc_core::Phase;

use crate::mutexes::{contents, locked};
use crate::node::{node, spell};
use crate::scopes::reach_phase_of;
use crate::search::{assert_reached, both, explore};
use crate::world::{World, take};

#[test]
fn newer_shared_scope_can_lock_away_its_parents_white_pointer() {
    explore(1, || {
        let world = World::new(["xy", ""]);
        let mutex = locked(&world, "");
        world.start(Phase::Mark);
        world.race(|| {
            world.enter(|cx, cells| {
                let (held, shared) = (take(cx, &cells[0]), cx.share());
                let child = || {
                    shared.enter(|cx| {
                        reach_phase_of(cx);
                        *mutex.get(cx).lock(cx) = held;
                    });
                };
                both(child, || ());
            });
        });
        assert_eq!(contents(&world, &mutex), "xy");
        world.tear_down();
    });
    assert_reached(&["Mark", "Close"]);
}

#[test]
fn object_from_a_shared_scope_lives_as_long_as_the_parent() {
    for phase in [Phase::Off, Phase::Mark, Phase::Close] {
        explore(1, move || {
            let world = World::new(["xy", ""]);
            world.start(phase);
            world.race(|| {
                world.enter(|cx, cells| {
                    let (held, shared, mut new) = (take(cx, &cells[0]), cx.share(), None);
                    both(|| new = Some(shared.enter(|cx| node(cx, 'n', held))), || ());
                    assert_eq!(spell(new), "nxy");
                });
            });
            world.tear_down();
        });
    }
}
