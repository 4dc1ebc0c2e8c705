//! Scopes that other threads join, perhaps in another round (rule 14).

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gc_core::{Collector, Heap, Mutator, Phase};

use crate::mutexes::{contents, locked};
use crate::node::{node, spell, survivors};
use crate::scopes::reach_phase_of;
use crate::search::{assert_reached, both, explore, script, spawn_borrowing, wait_until};
use crate::world::{World, take};

#[test]
fn newer_shared_scope_can_lock_away_its_parents_white_pointer() {
    explore(1, || {
        let world = World::new(["xy", ""]);
        let mutex = locked(&world, "");
        world.start(Phase::Mark);
        world.race(|| {
            world.enter(|cx, cells| {
                let (held, shared) = (take(cx, &cells[0]), cx.share());
                let child = || {
                    shared.enter(|cx| {
                        reach_phase_of(cx);
                        *mutex.get(cx).lock(cx) = held;
                    });
                };
                both(child, || ());
            });
        });
        assert_eq!(contents(&world, &mutex), "xy");
        world.tear_down();
    });
    assert_reached(&["Mark", "Close"]);
}

#[test]
fn object_from_a_shared_scope_lives_as_long_as_the_parent() {
    for phase in [Phase::Off, Phase::Mark, Phase::Close] {
        explore(1, move || {
            let world = World::new(["xy", ""]);
            world.start(phase);
            world.race(|| {
                world.enter(|cx, cells| {
                    let (held, shared, mut new) = (take(cx, &cells[0]), cx.share(), None);
                    both(|| new = Some(shared.enter(|cx| node(cx, 'n', held))), || ());
                    assert_eq!(spell(new), "nxy");
                });
            });
            world.tear_down();
        });
    }
}

#[test]
fn scope_around_a_shared_one_keeps_its_own_date() {
    script(|| {
        let world = World::new(["xy", ""]);
        let (mutex, taken) = (locked(&world, ""), AtomicBool::new(false));
        world.start(Phase::Mark);
        let thread = world.enter(|cx, cells| {
            let (held, shared) = (take(cx, &cells[0]), cx.share());
            world.step_past_this_scope_to(Phase::Close);
            *mutex.get(cx).lock(cx) = held;
            let (world, mutex, taken) = (&world, &mutex, &taken);
            let newer = move || {
                world.enter(|own, _| {
                    let held = shared.enter(|_| mutex.get(own).lock(own).take());
                    taken.store(true, Relaxed);
                    wait_until(|| !taken.load(Relaxed));
                    assert_eq!(spell(held), "xy");
                });
            };
            // SAFETY: it is done with this scope's borrows once it has set the flag, and is joined.
            let thread = unsafe { spawn_borrowing(newer) };
            wait_until(|| taken.load(Relaxed));
            thread
        });
        world.step_until_held_up();
        assert_eq!(world.heap.phase(), Phase::Close, "the cycle ended");
        taken.store(false, Relaxed);
        thread.join().unwrap();
    });
}

#[test]
fn scope_inside_a_shared_one_has_its_own_date() {
    script(|| {
        let world = World::new(["xy", ""]);
        let mutex = locked(&world, "");
        world.start(Phase::Mark);
        world.enter(|cx, cells| {
            let (held, shared) = (take(cx, &cells[0]), cx.share());
            world.step_past_this_scope_to(Phase::Close);
            *mutex.get(cx).lock(cx) = held;
            // Were it on a coroutine, this scope could keep the list past the parent's end.
            let inner = || world.enter(|cx, _| _ = mutex.get(cx).lock(cx).take());
            both(|| shared.enter(|_| inner()), || ());
        });
        world.finish_cycle();
        assert_eq!(survivors(), "xy", "the list was not shaded");
    });
}

#[test]
fn thread_in_an_older_scope_hands_its_newer_parent_nothing_white() {
    type Job<'a> = &'a mut (dyn FnMut() + Send);
    script(|| {
        let world = World::new(["xy", ""]);
        let (mutex, job) = (locked(&world, ""), Mutex::new(None::<Job<'static>>));
        let is_judged = AtomicBool::new(false);
        world.start(Phase::Mark);
        let parent = || {
            world.enter(|cx, _| {
                let (shared, mut held) = (cx.share(), None);
                let mut child = || held = shared.enter(|cx| mutex.get(cx).lock(cx).take());
                // SAFETY: the other thread is done with it before it sets the flag.
                let child = unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(&mut child) };
                *job.lock().unwrap() = Some(child);
                wait_until(|| is_judged.load(Relaxed));
                assert_eq!(spell(held), "xy");
            });
        };
        let parent = world.enter(|cx, cells| {
            let held = take(cx, &cells[0]);
            world.step_past_this_scope_to(Phase::Close);
            *mutex.get(cx).lock(cx) = held;
            // SAFETY: it is joined below.
            let parent = unsafe { spawn_borrowing(parent) };
            wait_until(|| job.lock().unwrap().is_some());
            let child = job.lock().unwrap().take();
            child.unwrap()();
            parent
        });
        world.step_until_held_up();
        assert_eq!(world.heap.phase(), Phase::Close, "the cycle ended");
        is_judged.store(true, Relaxed);
        parent.join().unwrap();
    });
}

#[test]
fn guard_forgotten_in_a_shared_scope_is_stamped_before_the_parent_ends() {
    explore(1, || {
        let world = World::new(["xy", ""]);
        let mutex = locked(&world, "");
        world.race_in_close(
            |cx, _, held| {
                let shared = cx.share();
                let child = |_: &Mutator<'_>| {
                    shared.enter(|cx| {
                        let mut guard = mutex.get(cx).lock(cx);
                        *guard = held;
                        std::mem::forget(guard);
                    });
                };
                both(|| world.heap.enter(child), || ());
            },
            || (),
        );
        assert_eq!(contents(&world, &mutex), "xy");
        world.tear_down();
    });
}

#[test]
fn newer_shared_scope_that_shades_nothing_leaves_the_round_clean() {
    script(|| {
        let world = World::new(["", ""]);
        let mutex = locked(&world, "xy");
        let (is_open, is_judged) = (AtomicBool::new(false), AtomicBool::new(false));
        world.start(Phase::Mark);
        let bystander = world.enter(|cx, _| {
            let shared = cx.share();
            world.step_past_this_scope_to(Phase::Close);
            both(
                || shared.enter(|cx| _ = &mut *mutex.get(cx).lock(cx)),
                || (),
            );
            // With this scope open, only a clean round can end the cycle.
            let bystander = || {
                world.enter(|_, _| {
                    is_open.store(true, Relaxed);
                    wait_until(|| is_judged.load(Relaxed));
                });
            };
            // SAFETY: it is joined below.
            let bystander = unsafe { spawn_borrowing(bystander) };
            wait_until(|| is_open.load(Relaxed));
            bystander
        });
        world.step_until_held_up();
        assert_eq!(world.heap.phase(), Phase::Off, "the round was spoiled");
        is_judged.store(true, Relaxed);
        bystander.join().unwrap();
    });
}

#[test]
fn shared_scope_passes_the_gate_that_waits_for_its_parent() {
    explore(2, || {
        let builder = Heap::builder().collector(Collector::StopTheWorld);
        let world = World::with(builder, ["xy", ""]);
        world.heap.request_collection();
        let mutate = || {
            world.enter(|cx, cells| {
                let shared = cx.share();
                both(
                    || shared.enter(|cx| cells[1].set(cx, take(cx, &cells[0]))),
                    || (),
                );
            });
        };
        both(|| world.step_until_held_up(), mutate);
        world.end_race();
        assert_eq!(world.lists(), ["", "xy"]);
        world.tear_down();
    });
}
