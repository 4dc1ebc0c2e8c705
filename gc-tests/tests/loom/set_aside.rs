//! Private spans that are many enough to be rewound as their scope ends (rule 13).

use gc_core::{Gc, GcMutex, Gogc, Mutator};

use crate::search::{both, explore, script};
use crate::world::World;

type Block = [u64; 128];
const KEPT: Block = [7; _];

/// Allocates enough to be set aside, and returns an object from a span that is full.
fn litter<'gc>(cx: &Mutator<'gc>, value: Block) -> Gc<'gc, Block> {
    [(); 15].map(|()| cx.alloc(value))[4]
}

/// Spans are set aside only if they are a fair share of the trigger.
fn small_world() -> World {
    let world = World::new(["", ""]);
    world.heap.set_gogc(Gogc::Percent(5));
    world
}

/// Has a thread that has published nothing run `scope`, and then reuses whatever was rewound.
fn on_a_quiet_thread(world: &World, scope: impl FnOnce() + Send) {
    both(scope, || ());
    world.enter(|cx, _| _ = litter(cx, [0; _]));
}

#[test]
fn spans_set_aside_are_rewound_with_no_further_refill() {
    script(|| {
        let world = small_world();
        both(|| world.enter(|cx, _| _ = litter(cx, KEPT)), || ());
        assert!(world.heap.stats().rewound_bytes > 0, "nothing was rewound");
    });
}

#[test]
fn object_published_after_the_last_refill_is_not_rewound() {
    script(|| {
        let (world, mut root) = (small_world(), None);
        on_a_quiet_thread(&world, || {
            root = Some(world.enter(|cx, _| cx.root(litter(cx, KEPT))));
        });
        assert!(root.unwrap().with(|_, kept| *kept == KEPT), "it was reused");
    });
}

#[test]
fn object_behind_a_forgotten_guard_is_not_rewound() {
    script(|| {
        let world = small_world();
        let mutex = world.enter(|cx, _| cx.stash(GcMutex::new(cx, None::<Gc<Block>>)));
        on_a_quiet_thread(&world, || {
            world.enter(|cx, _| {
                let mut guard = mutex.get(cx).lock(cx);
                *guard = Some(litter(cx, KEPT));
                std::mem::forget(guard);
            });
        });
        let kept = world.enter(|cx, _| *mutex.get(cx).lock(cx).unwrap());
        assert!(kept == KEPT, "it was reused");
    });
}

#[test]
fn rewinding_at_a_scopes_end_races_safely_with_a_whole_cycle() {
    explore(1, || {
        let (world, mut root) = (small_world(), None);
        world.heap.request_collection();
        let mutate = || {
            world.enter(|cx, _| _ = litter(cx, [0; _]));
            root = Some(world.enter(|cx, _| cx.root(litter(cx, KEPT))));
        };
        both(mutate, || world.step_until_held_up());
        world.end_race();
        world.enter(|cx, _| _ = litter(cx, [0; _]));
        assert!(root.unwrap().with(|_, kept| *kept == KEPT), "it was reused");
    });
}
