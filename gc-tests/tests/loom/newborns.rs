//! The pointers that a black object is born with, which are shaded late or never (rule 3).

use gc_core::{Gc, GcCell, Mutator, Phase};

use crate::mutexes::{contents, locked};
use crate::node::{Link, chain, node, spell, survivors};
use crate::search::{both, explore, script};
use crate::world::{Cells, World, take};

/// A new node, which is all that leads to the first list.
fn newborn<'gc>(cx: &Mutator<'gc>, cells: Cells<'gc>) -> Link<'gc> {
    Some(node(cx, 'n', take(cx, &cells[0])))
}

#[test]
fn newborn_published_through_a_root_keeps_its_pointers() {
    explore(1, || {
        let world = World::new(["xy", ""]);
        world.start(Phase::Mark);
        let mut root = None;
        world.race(|| root = world.enter(|cx, cells| newborn(cx, cells).map(|new| cx.root(new))));
        assert_eq!(root.unwrap().with(|_, new| spell(Some(new))), "nxy");
        world.tear_down();
    });
}

#[test]
fn newborn_published_through_a_mutex_keeps_its_pointers() {
    for forget in [false, true] {
        explore(1, move || {
            let world = World::new(["xy", ""]);
            let mutex = locked(&world, "");
            world.start(Phase::Mark);
            world.race(|| {
                world.enter(|cx, cells| {
                    let mut guard = mutex.get(cx).lock(cx);
                    *guard = newborn(cx, cells);
                    if forget {
                        std::mem::forget(guard);
                    }
                });
            });
            assert_eq!(contents(&world, &mutex), "nxy");
            world.tear_down();
        });
    }
}

#[test]
fn newborn_published_by_a_shared_scope_keeps_its_pointers() {
    for born_before_sharing in [true, false] {
        script(move || {
            let world = World::new(["xy", ""]);
            world.start(Phase::Mark);
            world.enter(|cx, cells| {
                let early = born_before_sharing.then(|| newborn(cx, cells));
                let shared = cx.share();
                let new = early.unwrap_or_else(|| newborn(cx, cells));
                both(|| shared.enter(|cx| cells[1].set(cx, new)), || ());
            });
            world.finish_cycle();
            assert_eq!(world.lists(), ["", "nxy"]);
            world.tear_down();
        });
    }
}

#[test]
fn newborn_slice_keeps_its_items() {
    explore(1, || {
        let world = World::new(["xy", ""]);
        let cell = world.enter(|cx, _| cx.root(cx.alloc(GcCell::new(None::<Gc<[Link]>>))));
        world.start(Phase::Mark);
        world.race(|| {
            world.enter(|cx, cells| {
                let slice = cx.alloc_slice_copy(&[take(cx, &cells[0])]);
                cell.get(cx).set(cx, Some(slice));
            });
        });
        assert_eq!(cell.with(|_, cell| spell(cell.get().unwrap()[0])), "xy");
        world.tear_down();
    });
}

#[test]
fn unpublished_newborn_keeps_nothing_in_this_cycle_or_the_next() {
    script(|| {
        let world = World::new(["x", "k"]);
        world.start(Phase::Mark);
        let freed =
            world.enter(|cx, cells| Gc::addr(newborn(cx, cells).unwrap().next.get().unwrap()));
        world.finish_cycle();
        assert_eq!(survivors(), "kn");

        let reused = world.enter(|cx, _| chain(cx, "z").map(Gc::addr));
        assert_eq!(reused, Some(freed), "garbage now has the noted address");
        world.start(Phase::Mark);
        world.enter(|cx, cells| cells[0].set(cx, cells[1].get()));
        world.finish_cycle();
        assert_eq!(survivors(), "k");
    });
}
