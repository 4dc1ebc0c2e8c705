//! Values that live only while their keys do (rule 7).

use gc_core::{Ephemeron, Gc, Mutator, Phase, Stash};

use crate::node::{Link, Node, chain, node, spell, survivors};
use crate::search::{assert_reached, explore, reach};
use crate::world::World;

type Pair<'gc> = Ephemeron<'gc, Node<'gc>, Node<'gc>>;

fn pair<'gc>(cx: &Mutator<'gc>, key: Gc<'gc, Node<'gc>>, names: &str) -> Stash<Pair<'static>> {
    cx.stash(Ephemeron::new(cx, key, chain(cx, names).unwrap()))
}

fn value<'gc>(cx: &Mutator<'gc>, pair: &Stash<Pair<'static>>) -> Link<'gc> {
    pair.get(cx).upgrade(cx).map(|(_, value)| value)
}

#[test]
fn value_shaded_by_a_scope_of_the_closing_round_is_scanned() {
    explore(2, || {
        let world = World::new(["k", ""]);
        let pair = world.enter(|cx, cells| pair(cx, cells[0].get().unwrap(), "vw"));
        // The key is black, and only the driver's next step would mark the value.
        world.start(Phase::Close);
        world.race(|| world.enter(|cx, cells| cells[1].set(cx, value(cx, &pair))));
        assert_eq!(world.lists(), ["k", "vw"]);
        world.tear_down();
    });
}

#[test]
fn key_revived_against_termination_brings_back_a_chain_of_values() {
    explore(1, || {
        let world = World::new(["", ""]);
        let pairs = world.enter(|cx, _| {
            let first = pair(cx, node(cx, 'k', None), "uv");
            let second = pair(cx, value(cx, &first).unwrap().next.get().unwrap(), "w");
            [first, second]
        });
        world.start(Phase::Close);
        let mut seen = String::new();
        world.race(|| {
            world.enter(|cx, cells| {
                let (key, value) = pairs[0].get(cx).upgrade(cx).unzip();
                cells[0].set(cx, key);
                seen = spell(value);
            });
        });
        let last = world.enter(|cx, _| spell(value(cx, &pairs[1])));
        let outcome = [seen, last, survivors()];
        let allowed = [["uv", "w", "kuvw"], ["", "", ""]];
        assert!(
            allowed.iter().any(|allowed| outcome == *allowed),
            "{outcome:?}"
        );
        reach(if outcome[0].is_empty() {
            "dead"
        } else {
            "revived"
        });
        world.tear_down();
    });
    assert_reached(&["dead", "revived"]);
}
