//! Spans that are freed with no cycle, since their thread published nothing (rule 13).
//!
//! Only types with no destructor are rewound, so a lost number shows by being overwritten.

use gc_core::{Gc, GcCell, GcMutex, Mutator, Phase};

use crate::search::{assert_reached, both, explore, reach, script};
use crate::world::World;

const KEPT: u64 = 7;

/// Fills three spans, and returns an object from the middle of them.
fn litter<'gc>(cx: &Mutator<'gc>, value: u64) -> Gc<'gc, u64> {
    [(); 9].map(|()| cx.alloc(value))[4]
}

/// Rewinds whatever may be, and reuses it.
fn churn(world: &World) {
    for _ in 0..2 {
        world.enter(|cx, _| _ = litter(cx, 0));
    }
}

#[test]
fn spans_are_rewound_only_once_their_scope_has_ended() {
    script(|| {
        let world = World::new(["", ""]);
        churn(&world);
        world.enter(|cx, _| {
            let kept = litter(cx, KEPT);
            litter(cx, 0);
            assert_eq!(*kept, KEPT);
        });
        churn(&world);
        world.heap.collect();
        assert!(world.heap.stats().rewound_bytes > 0);
    });
}

#[test]
fn every_way_out_of_a_scope_stops_the_rewind() {
    script(|| {
        let world = World::new(["", ""]);
        let (cell, mutex) = world.enter(|cx, _| {
            let cell = cx.root(cx.alloc(GcCell::new(None::<Gc<u64>>)));
            (cell, cx.stash(GcMutex::new(cx, None::<Gc<u64>>)))
        });
        churn(&world);
        let root = world.enter(|cx, _| cx.root(litter(cx, 1)));
        churn(&world);
        cell.with(|cx, cell| cell.set(cx, Some(litter(cx, 2))));
        churn(&world);
        world.enter(|cx, _| *mutex.get(cx).lock(cx) = Some(litter(cx, 3)));
        churn(&world);
        let weak = world.enter(|cx, _| cx.weak_root(litter(cx, 4)));
        churn(&world);
        world.enter(|cx, _| {
            let (locked, weak) = (*mutex.get(cx).lock(cx), weak.upgrade(cx));
            let kept = [Some(root.get(cx)), cell.get(cx).get(), locked, weak];
            assert_eq!(kept.map(|kept| *kept.unwrap()), [1, 2, 3, 4]);
        });
    });
}

#[test]
fn object_returned_from_a_shared_scope_is_not_rewound() {
    script(|| {
        let world = World::new(["", ""]);
        world.enter(|cx, _| {
            let (shared, mut kept) = (cx.share(), None);
            let child = || {
                churn(&world);
                kept = Some(shared.enter(|cx| litter(cx, KEPT)));
                churn(&world);
            };
            both(child, || ());
            assert_eq!(*kept.unwrap(), KEPT);
        });
    });
}

#[test]
fn rewinding_during_a_cycle_spares_what_was_published() {
    explore(1, || {
        let world = World::new(["", ""]);
        let cell = world.enter(|cx, _| cx.root(cx.alloc(GcCell::new(None::<Gc<u64>>))));
        world.start(Phase::Prepare);
        let mutate = || {
            churn(&world);
            cell.with(|cx, cell| cell.set(cx, Some(litter(cx, KEPT))));
            churn(&world);
        };
        both(mutate, || world.step_until_held_up());
        world.end_race();
        if world.heap.stats().rewound_bytes > 0 {
            reach("rewound");
        }
        churn(&world);
        assert_eq!(cell.with(|_, cell| *cell.get().unwrap()), KEPT);
    });
    assert_reached(&["rewound"]);
}
