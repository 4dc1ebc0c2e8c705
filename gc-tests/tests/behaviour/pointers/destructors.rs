//! Each value is dropped once, outside any scope, whatever its destructor does.

use std::sync::{Arc, mpsc};
use std::thread;

use gc_core::{Gc, GcCell, GcMutex, GcOnce, Heap, Mutator, Root, Trace};
use parking_lot::Mutex;

use super::support::{Token, Tokens, busy_heap, every_step, manual_heap};
use crate::bounds::{Watchdog, receive, until_cycles};

/// Runs a closure as it is dropped.
#[derive(Trace)]
struct OnDrop(#[trace(skip)] Option<Box<dyn FnOnce() + Send + Sync>>);

impl Drop for OnDrop {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|code| code());
    }
}

/// Arranges for `code` to run after the next cycle, as a destructor or as a cleanup.
fn after_death(cx: &Mutator<'_>, as_cleanup: bool, code: impl FnOnce() + Send + Sync + 'static) {
    if as_cleanup {
        cx.add_cleanup(cx.alloc(0u8), code);
    } else {
        cx.alloc(OnDrop(Some(Box::new(code))));
    }
}

/// Holds tokens in every kind of object.
#[derive(Trace)]
struct Assortment<'gc> {
    small: Gc<'gc, Token>,
    large: Gc<'gc, (Token, [u8; 40_000])>,
    slice: Gc<'gc, [Token]>,
    with_header: gc_core::GcSlice<'gc, Token, Token>,
    mutex: GcMutex<'gc, Vec<Token>>,
    once: GcOnce<Token>,
}

const IN_AN_ASSORTMENT: usize = 9;

fn assortment(heap: &Heap, tokens: &Tokens) -> Root<Assortment<'static>> {
    heap.enter(|cx| {
        let all = cx.alloc(Assortment {
            small: cx.alloc(tokens.make()),
            large: cx.alloc((tokens.make(), [0; _])),
            slice: cx.alloc_slice_fn(3, |_| tokens.make()),
            with_header: cx.alloc_with_header(tokens.make(), [tokens.make()]),
            mutex: GcMutex::new(cx, vec![tokens.make()]),
            once: GcOnce::new(),
        });
        all.once.get_or_init(cx, || tokens.make());
        cx.root(all)
    })
}

#[test]
fn every_kind_of_object_is_dropped_once_by_a_cycle_or_with_the_heap() {
    for heap in [manual_heap(), Heap::new()] {
        let tokens = Tokens::default();
        let (_kept, _) = (assortment(&heap, &tokens), assortment(&heap, &tokens));
        assert_eq!(tokens.made(), 2 * IN_AN_ASSORTMENT);
        assert_eq!(tokens.alive_after_collecting(&heap), IN_AN_ASSORTMENT);
        assortment(&heap, &tokens);
        drop(heap);
        assert_eq!(tokens.alive(), 0);
    }
}

#[test]
fn collect_drops_what_died_beside_objects_that_await_their_destructors() {
    for steps in 0..every_step().count() {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        let (neighbour, _) = (assortment(&heap, &tokens), assortment(&heap, &tokens));
        heap.request_collection();
        (0..steps).for_each(|_| _ = heap.step_once(64));
        drop(neighbour);
        assert_eq!(
            tokens.alive_after_collecting(&heap),
            0,
            "after {steps} steps"
        );
    }
}

#[test]
fn heap_dropped_at_any_point_of_a_cycle_drops_everything_once() {
    for steps in 0..every_step().count() {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        let (_kept, _) = (assortment(&heap, &tokens), assortment(&heap, &tokens));
        heap.request_collection();
        (0..steps).for_each(|_| _ = heap.step_once(1));
        assortment(&heap, &tokens);
        drop(heap);
        assert_eq!(tokens.alive(), 0, "after {steps} steps");
    }
}

#[test]
fn heap_dropped_while_its_threads_work_drops_everything_once() {
    let _watchdog = Watchdog::start();
    for round in 0..20 {
        let (heap, tokens) = (busy_heap(), Tokens::default());
        let churn = || (0..round * 100).for_each(|_| heap.enter(|cx| _ = cx.alloc(tokens.make())));
        thread::scope(|threads| (0..2).for_each(|_| _ = threads.spawn(churn)));
        drop(heap);
        assert_eq!(tokens.alive(), 0);
    }
}

#[test]
fn destructor_that_panics_does_not_stop_the_others() {
    for at_teardown in [false, true] {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        heap.enter(|cx| {
            let item = |fails: bool| {
                let code = move || assert!(!fails, "on purpose");
                (OnDrop(Some(Box::new(code))), tokens.make())
            };
            (0..3).for_each(|_| _ = cx.alloc(item(true)));
            cx.alloc_with_header(tokens.make(), [false, true, false].map(item));
        });
        if at_teardown {
            drop(heap);
        } else {
            heap.collect();
        }
        assert_eq!(tokens.alive(), 0);
    }
}

#[test]
fn destructor_or_cleanup_may_want_a_lock_that_an_allocating_thread_holds() {
    let _watchdog = Watchdog::start();
    for as_cleanup in [false, true] {
        let (heap, count) = (busy_heap(), Arc::new(Mutex::new(0)));
        let held = count.lock();
        let mut made = 0;
        // Enough to put the destructors more than a heap behind, so that back-pressure sets in.
        for () in std::iter::repeat_n((), 800).chain(until_cycles(&heap, 3)) {
            heap.enter(|cx| {
                for count in std::iter::repeat_n(count.clone(), 100) {
                    after_death(cx, as_cleanup, move || *count.lock() += 1);
                }
            });
            made += 100;
        }
        drop(held);
        heap.collect();
        assert_eq!(*count.lock(), made);
    }
}

#[test]
fn with_no_workers_a_destructor_or_cleanup_may_want_a_lock_that_is_held_within_a_scope() {
    let _watchdog = Watchdog::start();
    for as_cleanup in [false, true] {
        let heap = Heap::builder().min_heap(16 << 10).workers(0).build();
        let count = Arc::new(Mutex::new(0));
        for _ in 0..200 {
            heap.enter(|cx| {
                let _held = count.lock();
                for count in std::iter::repeat_n(count.clone(), 1000) {
                    after_death(cx, as_cleanup, move || *count.lock() += 1);
                }
            });
        }
        assert!(*count.lock() > 0, "they piled up, and none was run");
        heap.collect();
        assert_eq!(*count.lock(), 200_000);
    }
}

#[test]
fn garbage_cycles_made_by_a_destructor_or_cleanup_are_collected() {
    #[derive(Trace)]
    struct Ring<'gc>(Token, GcCell<Option<Gc<'gc, Ring<'gc>>>>);

    for as_cleanup in [false, true] {
        for heap in [manual_heap(), Heap::new()] {
            let tokens = Tokens::default();
            let (maker, weak_heap) = (tokens.clone(), heap.downgrade());
            let make_rings = move || {
                weak_heap.upgrade().unwrap().enter(|cx| {
                    for _ in 0..1000 {
                        let ring = cx.alloc(Ring(maker.make(), GcCell::new(None)));
                        ring.1.set(cx, Some(ring));
                    }
                });
            };
            heap.enter(|cx| after_death(cx, as_cleanup, make_rings));
            heap.collect();
            assert_eq!(tokens.made(), 1000);
            assert_eq!(tokens.alive_after_collecting(&heap), 0);
        }
    }
}

#[test]
fn destructor_may_collect() {
    let _watchdog = Watchdog::start();
    for heap in [manual_heap(), Heap::new()] {
        let (sender, cycles) = mpsc::channel();
        let weak_heap = heap.downgrade();
        let collect = move || {
            let heap = weak_heap.upgrade().unwrap();
            heap.collect();
            _ = sender.send(heap.stats().cycles);
        };
        heap.enter(|cx| after_death(cx, false, collect));
        heap.collect();
        assert_eq!(receive(&cycles), 2);
    }
}

#[test]
fn destructor_may_drop_the_last_handle_to_its_heap() {
    let _watchdog = Watchdog::start();
    let (heap, tokens) = (Heap::new(), Tokens::default());
    let (sender, torn_down) = mpsc::channel();
    let gate = Arc::new(Mutex::new(()));
    let closed = gate.lock();
    let _witness = heap.enter(|cx| {
        let (last, gate) = (heap.clone(), gate.clone());
        after_death(cx, false, move || {
            drop(gate.lock());
            drop(last);
        });
        let report = OnDrop(Some(Box::new(move || _ = sender.send(()))));
        cx.root(cx.alloc((tokens.make(), report)))
    });
    heap.request_collection();
    drop(heap);
    drop(closed);
    receive(&torn_down);
    assert_eq!(tokens.alive(), 0);
}
