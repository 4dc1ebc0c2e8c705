//! Roots that come and go during the root scan (rule 8).

use gc_core::Phase;

use crate::node::{chain, spell, survivors};
use crate::search::explore;
use crate::world::{World, take};

#[test]
fn root_made_during_the_scan_keeps_its_object() {
    // With a spare slot the root lands in a chunk that is being scanned, and otherwise in a new one.
    for filled in [0, 1] {
        explore(2, move || {
            let world = World::new(["xy", ""]);
            let _fillers: Vec<_> =
                world.enter(|cx, cells| (0..filled).map(|_| cx.root(cells[1])).collect());
            world.start(Phase::Prepare);
            let mut root = None;
            world.race(|| {
                root = world.enter(|cx, cells| take(cx, &cells[0]).map(|list| cx.root(list)));
            });
            assert_eq!(root.unwrap().with(|_, list| spell(Some(list))), "xy");
            world.tear_down();
        });
    }
}

#[test]
fn root_cloned_and_dropped_during_the_scan_keeps_its_object() {
    explore(3, || {
        let world = World::new(["", ""]);
        let root = world.enter(|cx, _| cx.root(chain(cx, "xy").unwrap()));
        world.start(Phase::Prepare);
        let mut clone = None;
        world.race(|| {
            clone = Some(root.clone());
            drop(root);
        });
        assert_eq!(clone.unwrap().with(|_, list| spell(Some(list))), "xy");
        world.heap.collect();
        assert_eq!(survivors(), "");
    });
}

#[test]
fn root_dropped_and_its_slot_reused_during_the_scan() {
    explore(1, || {
        let world = World::new(["ab", ""]);
        let old = world.enter(|cx, _| cx.root(chain(cx, "xy").unwrap()));
        world.start(Phase::Prepare);
        let mut new = None;
        world.race(|| {
            world.enter(|cx, cells| {
                let held = old.get(cx);
                drop(old);
                new = take(cx, &cells[0]).map(|list| cx.root(list));
                assert_eq!(spell(Some(held)), "xy");
            });
        });
        assert_eq!(new.unwrap().with(|_, list| spell(Some(list))), "ab");
        world.tear_down();
    });
}

#[test]
fn root_outlives_the_freeing_of_empty_chunks() {
    explore(2, || {
        let world = World::new(["", ""]);
        let root = |name| world.enter(|cx, _| cx.root(chain(cx, name).unwrap()));
        // The middle two fill a chunk that no cursor holds.
        let [_a, b, c, _d] = ["a", "b", "c", "d"].map(root);
        drop(b);
        world.start(Phase::Close);
        world.step_to(Phase::Off);
        let mut last = None;
        world.race(|| {
            last = Some(c.clone());
            drop(c);
        });
        world.heap.collect();
        assert_eq!(survivors(), "acd");
        world.start(Phase::Close);
        drop(last);
        world.heap.collect();
        assert_eq!(survivors(), "ad");
    });
}
