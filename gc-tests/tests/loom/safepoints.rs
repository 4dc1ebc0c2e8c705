//! Pointers that cross safepoints in handles (rule 15). Here a chunk has two slots, and one is open.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gc_core::{GcCell, Kept, Mutator, Phase};
use loom::thread::yield_now;

use crate::node::{Link, chain, spell};
use crate::search::{both, explore, script, spawn_borrowing, wait_until};
use crate::world::{World, take};

type KeptLink = Kept<Link<'static>>;

fn take_first<'gc>(world: &World, cx: &Mutator<'gc>) -> Link<'gc> {
    take(cx, &world.cells(cx)[0])
}

/// A scope that is older than the first Close round keeps a white list. The thread's next scope
/// takes it out before the round is judged, and holds it for as long as the collector can get on.
fn pass_to_a_newer_scope<K>(
    keep: impl for<'gc> FnOnce(&Mutator<'gc>, Link<'gc>) -> K,
    take_out: impl for<'gc> FnOnce(&Mutator<'gc>, K) -> Link<'gc>,
) {
    let world = World::new(["xy", ""]);
    let (is_inside, is_taken) = (AtomicBool::new(false), AtomicBool::new(false));
    let delay_the_verdict = || {
        world.enter(|_, _| {
            is_inside.store(true, Relaxed);
            wait_until(|| is_taken.load(Relaxed));
        });
    };
    world.heap.attach(|thread| {
        // So that the chunk is scanned before the list is put there.
        let _neighbour = thread.safepoint().keep(0u8);
        thread.blocking(|| world.start(Phase::Mark));
        // SAFETY: it is joined below.
        let other = unsafe { spawn_borrowing(delay_the_verdict) };
        wait_until(|| is_inside.load(Relaxed));
        let cx = thread.safepoint();
        let held = take_first(&world, cx);
        world.step_past_this_scope_to(Phase::Close);
        let kept = keep(cx, held);
        thread.blocking(|| ());
        let held = take_out(thread.safepoint(), kept);
        is_taken.store(true, Relaxed);
        other.join().unwrap();
        both(|| world.step_until_held_up(), || ());
        assert_eq!(spell(held), "xy");
    });
}

#[test]
fn pointer_moved_into_a_handle_survives_safepoints() {
    explore(2, || {
        let world = World::new(["xy", ""]);
        world.heap.attach(|thread| {
            let mut kept: KeptLink = thread.safepoint().keep(None);
            thread.blocking(|| world.start(Phase::Prepare));
            world.race(|| {
                let cx = thread.safepoint();
                kept.set(cx, take_first(&world, cx));
                yield_now();
                assert_eq!(spell(kept.get(thread.safepoint())), "xy");
                thread.blocking(|| ());
            });
            assert_eq!(spell(kept.get(thread.safepoint())), "xy");
        });
        world.tear_down();
    });
}

#[test]
fn handles_are_dropped_outside_a_scope_while_they_are_marked() {
    explore(2, || {
        let world = World::new(["", ""]);
        world.heap.attach(|thread| {
            let cx = thread.safepoint();
            let [first, second] = ["x", "y"].map(|name| cx.keep(vec![chain(cx, name)]));
            thread.blocking(|| {
                world.start(Phase::Mark);
                world.race(|| drop(first));
            });
            assert_eq!(spell(second.borrow(thread.safepoint())[0]), "y");
        });
        world.tear_down();
    });
}

#[test]
fn safepoints_alone_let_a_cycle_end() {
    script(|| {
        let world = World::new(["", ""]);
        world.heap.attach(|thread| {
            let cx = thread.safepoint();
            // More than the open chunk holds.
            let kept = ["x", "y", "z"].map(|name| cx.keep(chain(cx, name)));
            world.heap.request_collection();
            let cycles = world.heap.stats().cycles;
            wait_until(|| {
                both(|| world.step_until_held_up(), || ());
                thread.safepoint();
                world.heap.stats().cycles > cycles
            });
            thread.blocking(|| world.finish_cycle());
            let cx = thread.safepoint();
            assert_eq!(kept.map(|kept| spell(kept.get(cx))), ["x", "y", "z"]);
        });
    });
}

#[test]
fn copy_outlives_its_handle() {
    script(|| {
        pass_to_a_newer_scope(
            |cx, held| -> KeptLink { cx.keep(held) },
            |cx, kept| kept.get(cx),
        );
    });
}

#[test]
fn pointer_taken_from_a_kept_cell_survives() {
    script(|| {
        pass_to_a_newer_scope(
            |cx, held| -> Kept<GcCell<Link>> { cx.keep(GcCell::new(held)) },
            |cx, kept| take(cx, kept.borrow(cx)),
        );
    });
}
