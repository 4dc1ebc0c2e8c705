//! Values that are scanned a piece at a time, and shared ones that are scanned once (rules 3 and 4).
//! Here a piece is two pointers.

use std::sync::Arc;

use gc_core::{GcCell, Mutator, Phase};

use crate::node::{Link, chain, spell};
use crate::search::{both, explore, script};
use crate::world::{World, take};

fn lists<'gc>(cx: &Mutator<'gc>, names: &str) -> Vec<Link<'gc>> {
    Vec::from_iter(names.chars().map(|name| chain(cx, &name.to_string())))
}

fn spell_all(lists: &[Link<'_>]) -> String {
    lists.iter().map(|&list| spell(list)).collect()
}

#[test]
fn rest_that_a_marker_leaves_is_scanned_by_another() {
    explore(1, || {
        let world = World::new(["", ""]);
        let root = world.enter(|cx, _| cx.root(cx.alloc(lists(cx, "xyz"))));
        world.start(Phase::Mark);
        // So little at a time that it stops just after meeting the list.
        world.race(|| (0..6).for_each(|_| _ = world.heap.step_once(1)));
        assert_eq!(root.with(|_, lists| spell_all(&lists)), "xyz");
    });
}

#[test]
fn shared_value_is_scanned_again_in_each_cycle() {
    script(|| {
        let world = World::new(["", ""]);
        let root = world.enter(|cx, _| {
            let shared = Arc::new(lists(cx, "xyz"));
            cx.root(cx.alloc([shared.clone(), shared]))
        });
        for _ in 0..2 {
            world.heap.collect();
            assert_eq!(root.with(|_, owners| spell_all(&owners[1])), "xyz");
        }
    });
}

#[test]
fn black_owner_of_a_shared_value_keeps_all_of_it() {
    explore(1, || {
        let world = World::new(["xy", ""]);
        let holder = world
            .enter(|cx, _| cx.root(cx.alloc(GcCell::new(None::<gc_core::Gc<Arc<Vec<Link>>>>))));
        world.start(Phase::Mark);
        world.enter(|cx, cells| {
            let shared = Arc::new(vec![None, None, take(cx, &cells[0])]);
            both(
                || world.step_until_held_up(),
                || holder.get(cx).set(cx, Some(cx.alloc(shared.clone()))),
            );
        });
        world.end_race();
        let kept = holder.with(|_, holder| spell_all(&holder.get().unwrap()));
        assert_eq!(kept, "xy");
    });
}
