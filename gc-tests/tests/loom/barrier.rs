//! Stores that race with the marker and with each other (rules 1, 2, 4 and 5).

use gc_core::Phase;

use crate::node::{chain, node, spell, survivors};
use crate::search::{assert_reached, both, either_first, explore, reach};
use crate::world::{World, take};

#[test]
fn pointer_moved_behind_the_marker_survives() {
    for (lists, from, to) in [(["xy", ""], 0, 1), (["", "xy"], 1, 0)] {
        explore(2, move || {
            let world = World::new(lists);
            world.enter(|cx, _| _ = node(cx, 'z', None));
            world.start(Phase::Off);
            world.race(|| world.enter(|cx, cells| cells[to].set(cx, take(cx, &cells[from]))));
            assert_eq!(world.lists()[to], "xy");
            assert_eq!(survivors(), "xy", "the garbage is freed");
            world.tear_down();
        });
    }
}

#[test]
fn pointer_moved_by_a_thread_that_is_new_to_the_heap_survives() {
    explore(1, || {
        let world = World::new(["xy", ""]);
        world.start(Phase::Off);
        let mutate = || world.enter(|cx, cells| cells[1].set(cx, take(cx, &cells[0])));
        // These steps end with the second cell scanned, and the first not.
        either_first(mutate, || (0..3).for_each(|_| _ = world.heap.step_once(2)));
        world.end_race();
        assert_eq!(world.lists(), ["", "xy"]);
        world.tear_down();
    });
}

#[test]
fn two_mutators_racing_on_one_cell_lose_nothing() {
    explore(2, || {
        let world = World::new(["ab", "xy"]);
        let target = world.enter(|cx, _| cx.root(node(cx, 't', None)));
        world.start(Phase::Mark);
        // This scans the target, and leaves both lists white.
        world.heap.step_once(1);
        let offer = |index: usize| {
            world.enter(|cx, cells| {
                let (target, list) = (target.get(cx), take(cx, &cells[index]));
                if let Err(winner) = target.next.compare_exchange(cx, None, list) {
                    assert_eq!(spell(winner), ["xy", "ab"][index]);
                    reach(["first lost", "second lost"][index]);
                }
            });
        };
        let offer_and_mark = || {
            offer(1);
            world.heap.step_once(64);
        };
        both(offer_and_mark, || offer(0));
        world.end_race();
        let names = target.with(|_, target| spell(Some(target)));
        assert!(names == "tab" || names == "txy", "{names}");
        world.tear_down();
    });
    assert_reached(&["first lost", "second lost"]);
}

#[test]
fn new_object_is_seen_whole_by_a_reader_and_the_marker() {
    explore(2, || {
        let world = World::new(["", ""]);
        world.start(Phase::Mark);
        let read = || {
            world.heap.step_once(64);
            let [seen, _] = world.lists();
            assert!(seen.is_empty() || seen == "xy", "{seen}");
            reach(if seen.is_empty() { "before" } else { "after" });
        };
        both(read, || {
            world.enter(|cx, cells| cells[0].set(cx, chain(cx, "xy")));
        });
        world.end_race();
        assert_eq!(world.lists(), ["xy", ""]);
        world.tear_down();
    });
    assert_reached(&["before", "after"]);
}
