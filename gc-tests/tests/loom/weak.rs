//! Weak pointers against the end of the cycle (rules 6 and 7).

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gc_core::{Phase, WeakRoot};
use loom::thread::yield_now;

use crate::node::{Node, chain, spell, survivors};
use crate::search::{assert_reached, either_first, explore, reach, script};
use crate::world::{World, take};

fn weak_list(world: &World, names: &str) -> WeakRoot<Node<'static>> {
    world.enter(|cx, _| cx.weak_root(chain(cx, names).unwrap()))
}

#[test]
fn upgrade_against_termination_gives_a_whole_object_or_none_for_ever() {
    explore(2, || {
        let world = World::new(["", ""]);
        let weak = weak_list(&world, "xy");
        world.start(Phase::Close);
        let mut seen = String::new();
        world.race(|| seen = world.enter(|cx, _| spell(weak.upgrade(cx))));
        let later = world.enter(|cx, _| spell(weak.upgrade(cx)));
        assert!(seen.is_empty() || seen == "xy", "{seen}");
        // No one stored it, so it may have died once that scope ended.
        assert!(later.is_empty() || later == seen, "{later} after {seen}");
        assert_eq!(survivors(), later);
        reach(if seen.is_empty() { "dead" } else { "revived" });
        world.tear_down();
    });
    assert_reached(&["dead", "revived"]);
}

#[test]
fn upgraded_target_that_is_stored_survives() {
    for phase in [Phase::Mark, Phase::Close] {
        explore(1, move || {
            let world = World::new(["", ""]);
            let weak = weak_list(&world, "xy");
            world.start(phase);
            world.race(|| {
                world.enter(|cx, cells| {
                    let held = weak.upgrade(cx);
                    yield_now();
                    reach(if spell(held) == "xy" { "held" } else { "dead" });
                    cells[0].set(cx, held);
                });
            });
            assert_eq!(survivors(), world.lists()[0]);
            world.tear_down();
        });
        assert_reached(&["held"]);
    }
}

#[test]
fn upgraded_target_that_is_not_stored_dies_in_that_cycle() {
    script(|| {
        let world = World::new(["", ""]);
        let weak = weak_list(&world, "xy");
        world.heap.request_collection();
        for phase in [Phase::Prepare, Phase::Mark, Phase::Close] {
            world.step_to(phase);
            assert_eq!(world.enter(|cx, _| spell(weak.upgrade(cx))), "xy");
        }
        world.step_to(Phase::Off);
        assert_eq!(world.enter(|cx, _| spell(weak.upgrade(cx))), "");
        world.finish_cycle();
        assert_eq!(survivors(), "");
    });
}

#[test]
fn two_upgrades_of_one_white_target_both_keep_it_whole() {
    explore(1, || {
        let world = World::new(["", ""]);
        let weak = weak_list(&world, "xy");
        world.start(Phase::Close);
        let upgrade = || {
            let seen = world.enter(|cx, _| spell(weak.upgrade(cx)));
            assert!(seen.is_empty() || seen == "xy", "{seen}");
        };
        let upgrade_and_collect = || {
            upgrade();
            world.step_until_held_up();
        };
        either_first(upgrade_and_collect, upgrade);
        world.end_race();
        upgrade();
        world.tear_down();
    });
}

#[test]
fn weak_pointer_made_during_a_cycle_never_dangles() {
    explore(1, || {
        let world = World::new(["xy", ""]);
        world.start(Phase::Prepare);
        let mut weak = None;
        world.race(|| {
            weak = world.enter(|cx, cells| {
                let held = take(cx, &cells[0]);
                yield_now();
                held.map(|list| cx.weak_root(list))
            });
            world.enter(|cx, _| {
                let held = weak.as_ref().unwrap().upgrade(cx);
                yield_now();
                spell(held);
            });
        });
        let upgrade = || world.enter(|cx, _| spell(weak.as_ref().unwrap().upgrade(cx)));
        assert_eq!(upgrade(), survivors());
        world.heap.collect();
        assert_eq!([upgrade(), survivors()], ["", ""]);
    });
}

#[test]
fn busy_weak_cache_does_not_starve_the_cycle() {
    script(|| {
        let world = World::new(["", ""]);
        let cache: Vec<_> = ('a'..='z')
            .map(|name| weak_list(&world, &name.to_string()))
            .collect();
        let next = AtomicUsize::new(0);
        let scopes = world.scopes_until_a_busy_cycle_ends(|cx| {
            let entry = cache.get(next.fetch_add(1, Relaxed));
            spell(entry.and_then(|entry| entry.upgrade(cx)));
        });
        assert!(scopes > 2, "the upgrades spoiled no round");
    });
}
