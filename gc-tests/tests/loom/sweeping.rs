//! Sweeping against refills and against the next cycle (rule 10).

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gc_core::{Gc, Phase, Rootable, Trace, Tracer, WeakHeap};

use crate::node::{Link, chain, node, survivors};
use crate::scopes::reach_phase_of;
use crate::search::{assert_reached, both, explore, reach, script};
use crate::world::{World, pace, take};

/// Two spans of nodes, each part garbage.
fn ragged_world() -> World {
    let world = World::new(["ab", ""]);
    world.enter(|cx, cells| {
        chain(cx, "yz");
        cells[1].set(cx, chain(cx, "c"));
    });
    world.start(Phase::Close);
    world
}

#[test]
fn objects_allocated_during_the_sweep_are_not_swept() {
    explore(2, || {
        let world = ragged_world();
        world.step_to(Phase::Off);
        world.race(|| {
            world.enter(|cx, cells| {
                // Enough to fill a span, which then goes back to the heap's lists.
                let prepend = |next, name| Some(node(cx, name, next));
                cells[1].set(cx, "ponm".chars().fold(cells[1].get(), prepend));
            });
        });
        assert_eq!(world.lists(), ["ab", "mnopc"]);
        assert_eq!(survivors(), "abcmnop");
        world.tear_down();
    });
}

#[test]
fn idle_cursors_are_taken_back_only_from_a_thread_that_is_outside() {
    explore(2, || {
        let world = World::new(["ab", "c"]);
        world.enter(|cx, _| _ = chain(cx, "yz"));
        // Another thread gets the cycle this far, so that this one keeps its white cursors.
        both(|| world.start(Phase::Close), || ());
        world.race(|| {
            world.enter(|cx, cells| {
                reach_phase_of(cx);
                cells[1].set(cx, Some(node(cx, 'n', cells[1].get())));
            });
        });
        assert_eq!(world.lists(), ["ab", "nc"]);
        assert_eq!(survivors(), "abcn");
        world.tear_down();
    });
    assert_reached(&["Close", "Off"]);
}

#[test]
fn next_cycle_waits_for_the_sweep() {
    explore(2, || {
        let world = ragged_world();
        world.step_to(Phase::Off);
        world.heap.request_collection();
        let sweep = || while world.heap.phase() == Phase::Off && world.heap.step_once(64) {};
        both(sweep, || {
            world.enter(|cx, cells| {
                pace(cx);
                cells[0].set(cx, cells[1].swap(cx, cells[0].get()));
            });
        });
        world.end_race();
        assert_eq!(world.lists(), ["c", "ab"]);
        world.tear_down();
    });
}

#[test]
fn reused_slot_is_scanned_though_its_old_epoch_recurs() {
    // Under loom there are three epochs.
    for idle_cycles in 1..=3 {
        script(move || {
            let world = World::new(["xy", "z"]);
            world.heap.collect();
            let old = world.enter(|cx, cells| take(cx, &cells[1]).map(Gc::addr));
            (0..idle_cycles).for_each(|_| world.heap.collect());
            world.enter(|cx, cells| {
                let new = node(cx, 'n', take(cx, &cells[0]));
                assert_eq!(Some(Gc::addr(new)), old, "the slot is reused");
                cells[0].set(cx, Some(new));
            });
            world.heap.collect();
            assert_eq!(world.lists(), ["nxy", ""]);
        });
    }
}

/// Its first scan panics before it has reported its list.
struct Faulty<'gc>(AtomicBool, Link<'gc>);

// SAFETY: it reports its one pointer, or panics.
unsafe impl<'gc> Trace<'gc> for Faulty<'gc> {
    fn trace(&self, tracer: &mut Tracer) {
        if self.0.swap(false, Relaxed) {
            // With a message, the panic would fail the model.
            std::panic::resume_unwind(Box::new(()));
        }
        self.1.trace(tracer);
    }
}

// SAFETY: only the brand changes.
unsafe impl Rootable for Faulty<'_> {
    type Of<'a> = Faulty<'a>;
}

#[test]
fn nothing_is_swept_after_a_trace_panics() {
    explore(2, || {
        let world = World::new(["", ""]);
        let faulty = world.enter(|cx, _| cx.root(cx.alloc(Faulty(true.into(), chain(cx, "xy")))));
        world.start(Phase::Mark);
        world.race(|| faulty.with(|cx, faulty| _ = take(cx, &faulty.1.unwrap().next)));
        assert_eq!(survivors(), "xy");
        world.heap.collect();
        assert_eq!(survivors(), "x");
    });
}

#[test]
fn payload_of_a_traces_panic_is_dropped_outside_any_scope() {
    struct Payload(WeakHeap);
    impl Drop for Payload {
        fn drop(&mut self) {
            // This panics inside a scope.
            self.0.upgrade().unwrap().step_once(0);
            reach("dropped");
        }
    }
    struct Throws(Mutex<Option<Payload>>);
    // SAFETY: it holds no pointer.
    unsafe impl Trace<'_> for Throws {
        fn trace(&self, _: &mut Tracer) {
            let payload = self.0.lock().unwrap().take();
            if let Some(payload) = payload {
                std::panic::resume_unwind(Box::new(payload));
            }
        }
    }
    // SAFETY: it has no brand.
    unsafe impl Rootable for Throws {
        type Of<'a> = Self;
    }
    script(|| {
        let world = World::new(["", ""]);
        let throws = Throws(Mutex::new(Some(Payload(world.heap.downgrade()))));
        let _root = world.enter(|cx, _| cx.root(cx.alloc(throws)));
        world.heap.collect();
    });
    assert_reached(&["dropped"]);
}

/// Under loom a panic with a message is not contained, so this one unwinds through the driver.
#[test]
fn nothing_is_swept_after_the_driver_unwinds() {
    struct Fatal<'gc>(AtomicBool, Link<'gc>);
    // SAFETY: it reports its one pointer, or panics.
    unsafe impl<'gc> Trace<'gc> for Fatal<'gc> {
        fn trace(&self, tracer: &mut Tracer) {
            if self.0.swap(false, Relaxed) {
                std::panic::resume_unwind(Box::new("in the driver"));
            }
            self.1.trace(tracer);
        }
    }
    // SAFETY: only the brand changes.
    unsafe impl Rootable for Fatal<'_> {
        type Of<'a> = Fatal<'a>;
    }
    script(|| {
        let builder = gc_core::Heap::builder().collector(gc_core::Collector::StopTheWorld);
        let world = World::with(builder, ["", ""]);
        let _root = world.enter(|cx, _| cx.root(cx.alloc(Fatal(true.into(), chain(cx, "xy")))));
        world.heap.request_collection();
        assert!(std::panic::catch_unwind(|| world.heap.step_once(64)).is_err());
        world.step_until_held_up();
        assert_eq!(survivors(), "xy");
    });
}
