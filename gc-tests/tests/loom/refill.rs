//! What a scope does at a refill (rules 11 and 12).

use gc_core::{Heap, Phase};

use crate::node::{node, spell, survivors};
use crate::scopes::{PHASES, reach_phase_of};
use crate::search::{assert_reached, explore, script};
use crate::world::{World, pace, take};

#[test]
fn scope_that_takes_up_a_round_keeps_what_it_holds() {
    explore(1, || {
        let world = World::new(["xy", ""]);
        world.start(Phase::Off);
        world.race(|| {
            world.enter(|cx, cells| {
                let held = take(cx, &cells[0]);
                pace(cx);
                reach_phase_of(cx);
                pace(cx);
                assert_eq!(spell(held), "xy");
                cells[1].set(cx, held);
            });
        });
        assert_eq!(world.lists(), ["", "xy"]);
        world.tear_down();
    });
    assert_reached(&PHASES);
}

#[test]
fn one_long_scope_starts_a_cycle_and_delays_only_its_end() {
    script(|| {
        let world = World::new(["xy", ""]);
        world.enter(|cx, cells| {
            let held = take(cx, &cells[0]);
            world.heap.request_collection();
            pace(cx);
            assert_eq!(world.heap.phase(), Phase::Mark);
            world.step_past_this_scope_to(Phase::Close);
            (0..3).for_each(|_| pace(cx));
            assert_eq!(world.heap.phase(), Phase::Close);
            assert_eq!(spell(held), "xy");
        });
        world.finish_cycle();
        assert_eq!(survivors(), "");
    });
}

#[test]
fn sweeping_at_a_refill_runs_no_destructor() {
    script(|| {
        let world = World::new(["", ""]);
        world.enter(|cx, _| _ = node(cx, 'z', None));
        world.start(Phase::Close);
        world.step_to(Phase::Off);
        world.enter(|cx, _| (0..6).for_each(|_| pace(cx)));
        assert_eq!(world.heap.stats().freed_objects, 1, "the refills swept");
        assert_eq!(survivors(), "z");
        world.finish_cycle();
        assert_eq!(survivors(), "");
    });
}

#[test]
fn refill_at_the_hard_limit_fails_rather_than_waits() {
    script(|| {
        const LIMIT: usize = 256 << 10;
        let world = World::with(Heap::builder().hard_limit(LIMIT as u64), ["xy", ""]);
        world.enter(|cx, _| assert!(cx.try_alloc_slice_fn(LIMIT, |_| 0u8).is_err()));
        assert_eq!(world.lists(), ["xy", ""]);
    });
}
