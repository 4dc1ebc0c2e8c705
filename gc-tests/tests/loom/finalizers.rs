//! Dead objects that are handed back to the program (rule 18).

use std::sync::Arc;

use gc_core::{Finalizers, Gc, GcCell, Phase, Stash, Trace, WeakRoot};

use crate::node::{Link, Node, chain, node, spell, survivors};
use crate::search::{assert_reached, both, either_first, explore, reach};
use crate::world::{World, take};

type Queue = Stash<Finalizers<'static, Node<'static>>>;

fn queue(world: &World) -> Queue {
    world.enter(|cx, _| cx.stash(Finalizers::new(cx)))
}

/// A list `xy` that only the queue and a weak pointer know of.
fn watched_garbage(world: &World, dead: &Queue) -> WeakRoot<Node<'static>> {
    world.enter(|cx, _| {
        let list = chain(cx, "xy").unwrap();
        dead.get(cx).watch(cx, list);
        cx.weak_root(list)
    })
}

#[test]
fn object_is_revived_whole_though_another_thread_sweeps_and_takes_it() {
    explore(2, || {
        let world = World::new(["", ""]);
        let dead = queue(&world);
        world.enter(|cx, _| dead.get(cx).watch(cx, chain(cx, "xyz").unwrap()));
        world.start(Phase::Close);
        world.step_to(Phase::Off);
        let mut seen = String::new();
        let sweep_and_take = || {
            world.step_until_held_up();
            seen = world.enter(|cx, _| spell(dead.get(cx).pop(cx)));
        };
        either_first(|| world.step_until_held_up(), sweep_and_take);
        world.end_race();
        seen += &world.enter(|cx, _| spell(dead.get(cx).pop(cx)));
        assert_eq!([seen, survivors()], ["xyz", "xyz"]);
        world.heap.collect();
        assert_eq!(survivors(), "");
    });
}

#[test]
fn object_is_either_upgraded_or_finalized() {
    explore(2, || {
        let world = World::new(["", ""]);
        let dead = queue(&world);
        let weak = watched_garbage(&world, &dead);
        world.start(Phase::Close);
        world.race(|| world.enter(|cx, cells| cells[0].set(cx, weak.upgrade(cx))));
        let finalized = world.enter(|cx, _| spell(dead.get(cx).pop(cx)));
        assert_eq!(
            world.enter(|cx, _| spell(weak.upgrade(cx))),
            world.lists()[0]
        );
        reach(if finalized.is_empty() { "kept" } else { "dead" });
        assert_eq!(finalized + &world.lists()[0], "xy");
        world.tear_down();
    });
    assert_reached(&["kept", "dead"]);
}

#[test]
fn object_whose_weak_pointer_is_dead_can_be_taken_at_once() {
    explore(2, || {
        let world = World::new(["", ""]);
        let dead = queue(&world);
        let weak = watched_garbage(&world, &dead);
        world.start(Phase::Close);
        world.race(|| {
            world.enter(|cx, _| {
                let found = weak.upgrade(cx).or_else(|| {
                    reach("dead");
                    dead.get(cx).pop(cx)
                });
                assert_eq!(spell(found), "xy");
            });
        });
        world.tear_down();
    });
    assert_reached(&["dead"]);
}

#[test]
fn object_that_is_watched_during_a_cycle_is_handed_back_once() {
    explore(1, || {
        let world = World::new(["xy", ""]);
        let dead = queue(&world);
        world.start(Phase::Mark);
        world
            .race(|| world.enter(|cx, cells| dead.get(cx).watch(cx, take(cx, &cells[0]).unwrap())));
        world.heap.collect();
        let popped = [(); 2].map(|()| world.enter(|cx, _| spell(dead.get(cx).pop(cx))));
        assert_eq!(popped, ["xy", ""]);
        world.tear_down();
    });
}

#[test]
fn newborn_that_a_revival_reaches_keeps_what_is_stored_in_it() {
    /// It is long, so that the newborn is there before the revival gets to its end.
    #[derive(Trace)]
    enum Trail<'gc> {
        Step(Gc<'gc, Trail<'gc>>),
        End(Arc<GcCell<Link<'gc>>>),
    }
    explore(1, || {
        let world = World::new(["", ""]);
        // An old owner is not scanned, so the revival is the first to look in the `Arc`.
        let live = world.enter(|cx, _| cx.root(cx.alloc(Arc::new(GcCell::<Link<'_>>::new(None)))));
        world.age();
        let _dead = live.with(|cx, shared| {
            let (dead, end) = (
                Finalizers::new(cx),
                cx.alloc(Trail::End(Arc::clone(&shared))),
            );
            dead.watch(cx, (0..12).fold(end, |rest, _| cx.alloc(Trail::Step(rest))));
            cx.stash(dead)
        });
        world.heap.request_minor_collection();
        world.step_to(Phase::Close);
        world.step_to(Phase::Off);
        world.enter(|cx, _| {
            let (head, tail) = (node(cx, 'x', None), chain(cx, "y"));
            live.get(cx).set(cx, Some(head));
            both(|| world.step_until_held_up(), || head.next.set(cx, tail));
        });
        world.end_race();
        world.age();
        assert_eq!(live.with(|_, live| spell(live.get())), "xy");
    });
}
