//! Stores that race with the marker (rules 1, 2, 4 and 5).

use crate::node::{chain, node, spell, survivors};
use crate::search::explore;
use crate::world::{heap, race, tear_down};

#[test]
fn pointer_moved_behind_the_marker_survives() {
    // The marker reaches one holder first, whichever that is.
    for (from, to) in [(0, 1), (1, 0)] {
        explore(1, move || {
            let heap = heap();
            let holders = heap.enter(|cx| {
                let holders = ['a', 'b'].map(|name| node(cx, name, None));
                holders[from].next.set(cx, chain(cx, "xy"));
                node(cx, 'z', None);
                cx.root(cx.alloc(holders))
            });
            heap.request_collection();
            race(&heap, || {
                heap.enter(|cx| {
                    let holders = holders.get(cx);
                    let moved = holders[from].next.get();
                    holders[from].next.set(cx, None);
                    holders[to].next.set(cx, moved);
                });
            });
            assert_eq!(survivors(), "abxy");
            heap.enter(|cx| assert_eq!(spell(holders.get(cx)[to].next.get()), "xy"));
            tear_down(heap);
        });
    }
}
