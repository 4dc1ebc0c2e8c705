//! The last handle, dropped in any phase and on any thread, against roots that outlive it.

use gc_core::{Heap, Phase};

use crate::node::{chain, forget_nodes, node, spell, survivors};
use crate::search::{assert_reached, both, explore, reach};

#[test]
fn last_handle_drops_every_object_once_in_any_phase() {
    for steps in 0..8 {
        explore(2, move || {
            forget_nodes();
            let heap = Heap::new();
            let root = heap.enter(|cx| {
                node(cx, 'z', None);
                cx.root(chain(cx, "xy").unwrap())
            });
            heap.request_collection();
            (0..steps).for_each(|_| _ = heap.step_once(64));
            reach(["Off", "Prepare", "Mark", "Close"][heap.phase() as usize]);
            let (other, clone) = (heap.clone(), root.clone());
            let mutate = move || {
                other.enter(|cx| {
                    let list = clone.get(cx);
                    list.next.set(cx, Some(node(cx, 'n', list.next.get())));
                    assert_eq!(spell(Some(list)), "xny");
                });
            };
            both(mutate, move || _ = heap.step_once(64));
            assert_eq!(survivors(), "");
            assert!(root.heap().is_none());
        });
    }
    assert_reached(&crate::scopes::PHASES);
}

#[test]
fn root_reaches_its_heap_whole_or_not_at_all() {
    explore(3, || {
        forget_nodes();
        let heap = Heap::new();
        let root = heap.enter(|cx| cx.root(chain(cx, "xy").unwrap()));
        heap.request_collection();
        while heap.phase() != Phase::Mark {
            heap.step_once(64);
        }
        let visit = move || match root.clone().heap() {
            Some(heap) => {
                heap.enter(|cx| assert_eq!(spell(Some(root.get(cx))), "xy"));
                reach("whole");
            }
            None => reach("gone"),
        };
        both(visit, move || _ = heap.step_once(64));
        assert_eq!(survivors(), "");
    });
    assert_reached(&["whole", "gone"]);
}
