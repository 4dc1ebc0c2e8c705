//! Cycles end under loads that keep giving the marker something new.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use gc_core::{Gc, GcMutex, Heap, Root, Weak};

use super::load::{Chain, beside, threadless, try_chain};

const ENTRIES: usize = 20_000;

/// Runs three cycles with `disturb` between each two steps, then three with it on other threads.
fn assert_cycles_end<T: Sync>(build: impl Fn(&Heap) -> T, disturb: impl Fn(&T, usize) + Sync) {
    let heap = threadless().build();
    let data = build(&heap);
    let mut turns = 0..ENTRIES / 2;
    while heap.stats().cycles < 3 {
        heap.request_collection();
        heap.step_once(1024);
        disturb(&data, turns.next().expect("the cycle is starved"));
    }

    let heap = Heap::new();
    let data = build(&heap);
    let busy = |running: &AtomicBool| {
        (0..)
            .take_while(|_| running.load(SeqCst))
            .for_each(|turn| disturb(&data, turn));
    };
    beside(2, busy, || (0..3).for_each(|_| heap.collect()));
}

#[test]
fn cycles_end_under_a_busy_weak_cache() {
    type Cache<'gc> = [gc_core::GcCell<Weak<'gc, Chain<'gc>>>];
    let build = |heap: &Heap| -> Root<Cache<'static>> {
        heap.enter(|cx| {
            let entry = |_| gc_core::GcCell::new(cx.downgrade(cx.alloc::<Chain<'_>>(None)));
            cx.root(cx.alloc_slice_fn(ENTRIES, entry))
        })
    };
    // Each turn revives or replaces an entry that only the cache knows of.
    assert_cycles_end(build, |cache, turn| {
        cache.with(|cx, cache| {
            let entry = &cache[turn % ENTRIES];
            if entry.get().upgrade(cx).is_none() {
                entry.set(cx, cx.downgrade(cx.alloc(try_chain(cx, 0, None).unwrap())));
            }
        });
    });
}

#[test]
fn cycles_end_under_a_hot_mutex() {
    type Stack<'gc> = GcMutex<'gc, Vec<Gc<'gc, Chain<'gc>>>>;
    let build = |heap: &Heap| -> Root<Stack<'static>> {
        heap.enter(|cx| {
            let items = (0..100)
                .map(|_| cx.alloc::<Chain<'_>>(None))
                .collect::<Vec<_>>();
            cx.root(cx.alloc(GcMutex::new(cx, items)))
        })
    };
    assert_cycles_end(build, |stack, turn| {
        stack.with(|cx, stack| {
            let mut items = stack.lock(cx);
            items[turn % 100] = cx.alloc(try_chain(cx, 0, None).unwrap());
        });
    });
}
