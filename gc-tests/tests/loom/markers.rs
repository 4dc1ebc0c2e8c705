//! Several markers at once, which share a long slice and race to mark one node (rule 4).

use gc_core::{Gc, Gogc, Phase, Root, Rootable, Trace, Tracer};
use loom::thread::{ThreadId, current};

use crate::node::{Link, chain, node, spell};
use crate::search::{assert_reached, both, explore, reach};
use crate::world::{World, pace};

/// Notes whether the thread that made it is the one to scan it.
struct Spy(ThreadId);

// SAFETY: it has no pointers.
unsafe impl Trace<'_> for Spy {
    fn trace(&self, _: &mut Tracer) {
        let by_maker = current().id() == self.0;
        reach(if by_maker {
            "by its maker"
        } else {
            "by another"
        });
    }
}

// SAFETY: it has no brand.
unsafe impl Rootable for Spy {
    type Of<'a> = Self;
}

type Tree<'gc> = (Spy, Gc<'gc, [Link<'gc>]>);

fn marking_a_tree() -> (World, Root<Tree<'static>>) {
    let world = World::new(["", ""]);
    let tree = world.enter(|cx, _| {
        let tail = chain(cx, "x");
        let [a, b] = ['a', 'b'].map(|name| Some(node(cx, name, tail)));
        let branches = cx.alloc_slice_copy(&[a, None, b, None]);
        cx.root(cx.alloc((Spy(current().id()), branches)))
    });
    world.start(Phase::Mark);
    (world, tree)
}

fn assert_intact(world: World, tree: Root<Tree<'static>>) {
    world.end_race();
    let names: String = tree.with(|_, tree| tree.1.iter().copied().map(spell).collect());
    assert_eq!(names, "axbx");
    world.tear_down();
}

#[test]
fn two_markers_finish_each_others_work() {
    explore(1, || {
        let (world, tree) = marking_a_tree();
        let mark = || while world.heap.phase() != Phase::Off && world.heap.step_once(6) {};
        both(mark, mark);
        assert_intact(world, tree);
    });
    assert_reached(&["by its maker", "by another"]);
}

#[test]
fn two_markers_and_an_assist_lose_no_work() {
    explore(1, || {
        let (world, tree) = marking_a_tree();
        // The charge then puts the heap past its goal, so the scope owes an assist.
        world.heap.set_gogc(Gogc::Percent(1));
        let mark = || _ = world.heap.step_once(8);
        both(mark, || both(mark, || world.enter(|cx, _| pace(cx))));
        assert_intact(world, tree);
    });
    assert_reached(&["by its maker", "by another"]);
}
