//! The gate, in the pause and in the stop-the-world mode (rule 6).

use gc_core::{Collector, Heap, Phase};
use loom::thread::yield_now;

use crate::node::{spell, survivors};
use crate::search::{assert_reached, both, explore, reach, script};
use crate::world::{World, take};

#[test]
fn thread_that_arrives_during_the_pause_keeps_what_it_takes() {
    explore(2, || {
        let world = World::new(["xyz", ""]);
        let arrive = || {
            world.enter(|cx, cells| {
                if let Some(grey) = cells[1].get() {
                    // The older scope scans the first node itself, and hands over the second.
                    let held = take(cx, &grey.next.get().unwrap().next);
                    yield_now();
                    assert_eq!(spell(held), "z");
                }
            });
        };
        world.race_in_close(|cx, cells, held| cells[1].set(cx, held), arrive);
        if world.heap.stats().pauses.count() > 1 {
            reach("a pause failed");
        }
        assert!(world.lists()[1].starts_with('x'));
        world.tear_down();
    });
    assert_reached(&["a pause failed"]);
}

fn stop_the_world(lists: [&str; 2]) -> World {
    let world = World::with(Heap::builder().collector(Collector::StopTheWorld), lists);
    world.heap.request_collection();
    world
}

#[test]
fn stop_the_world_mode_marks_with_no_scope_open() {
    explore(3, || {
        let world = stop_the_world(["xy", ""]);
        let collect = || world.step_until_held_up();
        both(collect, || {
            world.enter(|cx, cells| {
                assert_eq!(world.heap.phase(), Phase::Off);
                cells[1].set(cx, take(cx, &cells[0]));
            });
        });
        world.end_race();
        assert_eq!(world.lists(), ["", "xy"]);
        world.tear_down();
    });
}

#[test]
fn gate_reopens_for_a_thread_that_an_open_scope_waits_for() {
    explore(2, || {
        let world = stop_the_world(["xy", ""]);
        world.enter(|_, _| {
            let enter = || world.enter(|cx, cells| _ = take(cx, &cells[0]));
            both(|| assert!(!world.heap.step_once(64)), || both(enter, || ()));
        });
        world.end_race();
        assert_eq!(survivors(), "");
    });
}

#[test]
fn world_that_will_not_stop_is_collected_concurrently() {
    script(|| {
        let world = stop_the_world(["xy", ""]);
        world.enter(|_, _| {
            let begins = || (0..8).any(|_| world.heap.step_once(64));
            both(|| assert!(begins(), "it only ever tries to stop"), || ());
        });
        world.finish_cycle();
        assert_eq!(world.lists(), ["xy", ""]);
    });
}
