//! Pointers that enter and leave a `GcMutex` with no barrier (rule 9).

use gc_core::{GcMutex, Phase, Stash};
use loom::thread::yield_now;

use crate::node::{Link, chain, spell};
use crate::search::{assert_reached, explore, reach, script};
use crate::world::{World, take};

pub type Locked = Stash<GcMutex<'static, Link<'static>>>;

pub fn locked(world: &World, names: &str) -> Locked {
    world.enter(|cx, _| cx.stash(GcMutex::new(cx, chain(cx, names))))
}

pub fn contents(world: &World, mutex: &Locked) -> String {
    world.enter(|cx, _| spell(*mutex.get(cx).lock(cx)))
}

#[test]
fn pointer_moved_into_a_scanned_mutex_survives() {
    explore(2, || {
        let world = World::new(["xy", ""]);
        let mutex = locked(&world, "");
        world.start(Phase::Prepare);
        world.race(|| world.enter(|cx, cells| *mutex.get(cx).lock(cx) = take(cx, &cells[0])));
        assert_eq!(contents(&world, &mutex), "xy");
        world.tear_down();
    });
}

#[test]
fn mutex_that_the_marker_finds_locked_is_scanned_later() {
    explore(2, || {
        let world = World::new(["", ""]);
        let mutex = locked(&world, "xy");
        world.start(Phase::Mark);
        world.race(|| assert_eq!(contents(&world, &mutex), "xy"));
        assert_eq!(contents(&world, &mutex), "xy");
        world.tear_down();
    });
}

#[test]
fn newer_scope_traces_what_an_older_one_left_in_a_mutex() {
    explore(1, || {
        let world = World::new(["xyz", ""]);
        let mutex = locked(&world, "");
        let newer = || {
            world.enter(|cx, _| {
                let held = mutex.get(cx).lock(cx).take();
                reach(held.map_or("wrote first", |_| "wrote second"));
                yield_now();
                spell(held);
            });
        };
        world.race_in_close(
            |cx, _, held| {
                *mutex.get(cx).lock(cx) = held;
                yield_now();
            },
            newer,
        );
        contents(&world, &mutex);
        world.tear_down();
    });
    assert_reached(&["wrote first", "wrote second"]);
}

#[test]
fn forgotten_guard_is_stamped_and_released_with_its_scope() {
    explore(2, || {
        let world = World::new(["xy", ""]);
        let mutex = locked(&world, "");
        world.start(Phase::Mark);
        world.race(|| {
            world.enter(|cx, cells| {
                let held = take(cx, &cells[0]);
                let mut guard = mutex.get(cx).lock(cx);
                *guard = held;
                std::mem::forget(guard);
            });
        });
        assert_eq!(contents(&world, &mutex), "xy");
        world.tear_down();
    });
}

#[test]
fn hot_mutex_does_not_starve_the_cycle() {
    script(|| {
        let world = World::new(["", ""]);
        let mutex = locked(&world, "xy");
        world.start(Phase::Mark);
        world.enter(|cx, _| _ = &mut *mutex.get(cx).lock(cx));
        world.scopes_until_a_busy_cycle_ends(|cx| _ = &mut *mutex.get(cx).lock(cx));
        world.finish_cycle();
        assert_eq!(contents(&world, &mutex), "xy");
    });
}

#[test]
fn long_list_behind_a_stamped_mutex_is_handed_to_other_markers() {
    // More than the driver follows in one step.
    const LONG: &str = "abcdefghijklmnopqrs";
    explore(1, || {
        let world = World::new([LONG, ""]);
        let mutex = locked(&world, "");
        let arrive = || world.enter(|_, _| ());
        world.race_in_close(|cx, _, held| *mutex.get(cx).lock(cx) = held, arrive);
        assert_eq!(contents(&world, &mutex), LONG);
        world.tear_down();
    });
}
