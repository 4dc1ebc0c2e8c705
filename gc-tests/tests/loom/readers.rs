//! Pointers that a scope gets without the lock: from a `GcMutex` that it reads (rules 9 and 14), or
//! from a raw pointer (rule 5).

use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};

use gc_core::{Gc, GcMutex, Mutator, Phase, Untraced};
use loom::cell::Cell;
use loom::thread::yield_now;

use crate::mutexes::{Locked, contents, locked};
use crate::node::{Link, spell, survivors};
use crate::search::{assert_reached, both, either_first, explore, reach, script};
use crate::search::{spawn_borrowing, wait_until};
use crate::world::{World, take};

#[test]
fn reader_never_overlaps_a_writer() {
    /// loom checks that each write happens before or after every other access.
    struct Checked(Cell<u32>);
    // SAFETY: it is written only under the lock, and the model fails if that is not enough.
    unsafe impl Sync for Checked {}

    explore(2, || {
        let world = World::new(["", ""]);
        let checked = Untraced(Checked(Cell::new(0)));
        let mutex = world.enter(|cx, _| cx.stash(GcMutex::new(cx, checked)));
        let write = || world.enter(|cx, _| mutex.get(cx).lock(cx).0.0.set(1));
        either_first(write, || {
            world.enter(|cx, _| {
                let first = mutex.get(cx).read(cx);
                let seen = first.0.0.get();
                reach(if seen == 0 {
                    "read first"
                } else {
                    "wrote first"
                });
                assert_eq!(mutex.get(cx).read(cx).0.0.get(), seen);
                std::mem::forget(first);
            });
        });
    });
    assert_reached(&["read first", "wrote first"]);
}

#[test]
fn mutex_is_scanned_beside_its_reader() {
    explore(2, || {
        let world = World::new(["", ""]);
        let mutex = locked(&world, "xy");
        world.start(Phase::Mark);
        world.race(|| world.enter(|cx, _| assert_eq!(spell(*mutex.get(cx).read(cx)), "xy")));
        assert_eq!(contents(&world, &mutex), "xy");
        world.tear_down();
    });
}

#[test]
fn newer_reader_races_an_older_writer_and_the_driver() {
    explore(1, || {
        let world = World::new(["xyz", ""]);
        let mutex = locked(&world, "");
        let newer = || {
            world.enter(|cx, _| {
                let held = *mutex.get(cx).read(cx);
                reach(held.map_or("read first", |_| "read second"));
                yield_now();
                spell(held);
            });
        };
        world.race_in_close(
            |cx, _, held| {
                *mutex.get(cx).lock(cx) = held;
                yield_now();
            },
            newer,
        );
        assert_eq!(contents(&world, &mutex), "xyz");
        world.tear_down();
    });
    assert_reached(&["read first", "read second"]);
}

/// An older scope leaves a white list in a mutex, and takes it away again once a newer scope has it
/// by way of `get`. That must keep the cycle from ending.
fn check_newer_scope_keeps(
    get: impl for<'gc> Fn(&Mutator<'gc>, &Locked, *const ()) -> Link<'gc> + Sync,
) {
    let world = World::new(["xy", ""]);
    let (mutex, has_it) = (locked(&world, ""), AtomicBool::new(false));
    let raw = world.enter(|_, cells| Gc::as_ptr(cells[0].get().unwrap()).cast::<()>());
    let raw = AtomicPtr::new(raw.cast_mut());
    let newer = || {
        world.enter(|cx, _| {
            let held = get(cx, &mutex, raw.load(Relaxed));
            has_it.store(true, Relaxed);
            wait_until(|| !has_it.load(Relaxed));
            assert_eq!(spell(held), "xy");
        });
    };
    world.start(Phase::Mark);
    let thread = world.enter(|cx, cells| {
        let held = take(cx, &cells[0]);
        world.step_past_this_scope_to(Phase::Close);
        *mutex.get(cx).lock(cx) = held;
        // SAFETY: it is joined below.
        let thread = unsafe { spawn_borrowing(newer) };
        wait_until(|| has_it.load(Relaxed));
        *mutex.get(cx).lock(cx) = None;
        thread
    });
    world.step_until_held_up();
    assert_eq!(world.heap.phase(), Phase::Close, "the cycle ended");
    has_it.store(false, Relaxed);
    thread.join().unwrap();
}

#[test]
fn newer_reader_traces_what_an_older_scope_left_in_a_mutex() {
    script(|| check_newer_scope_keeps(|cx, mutex, _| *mutex.get(cx).read(cx)));
}

#[test]
fn raw_pointer_to_a_white_object_keeps_the_cycle_from_ending() {
    // SAFETY: the mutex has it, and the older scope held it on the way there.
    script(|| check_newer_scope_keeps(|cx, _, raw| Some(unsafe { Gc::from_ptr(cx, raw.cast()) })));
}

#[test]
fn newer_reader_inside_an_older_one_traces_too() {
    script(|| {
        let world = World::new(["xy", ""]);
        let mutex = locked(&world, "");
        world.start(Phase::Mark);
        world.enter(|cx, cells| {
            let (held, shared) = (take(cx, &cells[0]), cx.share());
            world.step_past_this_scope_to(Phase::Close);
            *mutex.get(cx).lock(cx) = held;
            let guest = || {
                shared.enter(|cx| {
                    let _outer = mutex.get(cx).read(cx);
                    // Were it on a coroutine, this scope could keep the list past the parent's end.
                    world.enter(|cx, _| drop(mutex.get(cx).read(cx)));
                });
            };
            both(guest, || ());
            *mutex.get(cx).lock(cx) = None;
        });
        world.finish_cycle();
        assert_eq!(survivors(), "xy", "the list was not shaded");
    });
}

#[test]
fn mutex_that_is_always_being_read_does_not_starve_the_cycle() {
    script(|| {
        let world = World::new(["", ""]);
        let mutex = locked(&world, "xy");
        world.start(Phase::Mark);
        world.enter(|cx, _| _ = &mut *mutex.get(cx).lock(cx));
        world.scopes_until_a_busy_cycle_ends(|cx| std::mem::forget(mutex.get(cx).read(cx)));
        world.finish_cycle();
        assert_eq!(contents(&world, &mutex), "xy");
    });
}
