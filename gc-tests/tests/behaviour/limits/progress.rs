//! Cycles end under loads that keep giving the marker something new.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use std::{fs, thread};

use gc_core::{Collector, Ephemeron, Gc, GcCell, GcMutex, GcVec, Heap, Mutator, Root, Weak};
use rayon::prelude::*;

use super::load::{Chain, beside, eventually, threadless, try_chain};
use crate::bounds::{Watchdog, until, until_cycles};

const ENTRIES: usize = 20_000;

/// Runs three cycles with `disturb` between each two steps, then three with it on other threads.
fn assert_cycles_end<T: Sync>(build: impl Fn(&Heap) -> T, disturb: impl Fn(&T, usize) + Sync) {
    let _watchdog = Watchdog::start();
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
    assert_cycles_end_beside(&heap, 2, |turn| disturb(&data, turn));
}

/// Waits for three whole cycles, once `threads` others are all repeating `work`.
fn assert_cycles_end_beside(heap: &Heap, threads: usize, work: impl Fn(usize) + Sync) {
    let started = AtomicUsize::new(0);
    let busy = |running: &AtomicBool| {
        work(0);
        started.fetch_add(1, SeqCst);
        (1..).take_while(|_| running.load(SeqCst)).for_each(&work);
    };
    beside(threads, busy, || {
        eventually(|| started.load(SeqCst) == threads);
        // One more, since a cycle may be under way.
        let last = heap.stats().cycles + 4;
        for () in until_cycles(heap, last) {
            heap.request_collection();
            thread::sleep(Duration::from_millis(1));
        }
    });
}

#[test]
fn cycles_end_under_a_busy_weak_cache() {
    type Cache<'gc> = [GcCell<Weak<'gc, Chain<'gc>>>];
    let build = |heap: &Heap| -> Root<Cache<'static>> {
        heap.enter(|cx| {
            let entry = |_| GcCell::new(cx.downgrade(cx.alloc::<Chain<'_>>(None)));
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

#[test]
fn cycles_end_while_the_barrier_keeps_finding_white_objects() {
    type Cells<'gc> = [GcCell<Chain<'gc>>];
    let build = |heap: &Heap| -> Root<Cells<'static>> {
        heap.enter(|cx| {
            let entry = |_| GcCell::new(try_chain(cx, 0, None).unwrap());
            cx.root(cx.alloc_slice_fn(ENTRIES / 16, entry))
        })
    };
    assert_cycles_end(build, |cells, turn| {
        cells.with(|cx, cells| {
            let [from, to] = [turn, turn * 7].map(|at| &cells[at % cells.len()]);
            to.set(cx, from.swap(cx, try_chain(cx, 0, None).unwrap()));
        });
    });
}

#[test]
fn cycles_end_while_ephemerons_are_read_and_replaced() {
    type Pairs<'gc> = [(Gc<'gc, usize>, GcCell<Ephemeron<'gc, usize, usize>>)];
    let build = |heap: &Heap| -> Root<Pairs<'static>> {
        heap.enter(|cx| {
            let pair = |key| (key, GcCell::new(Ephemeron::new(cx, key, cx.alloc(0))));
            cx.root(cx.alloc_slice_fn(ENTRIES, |key| pair(cx.alloc(key))))
        })
    };
    assert_cycles_end(build, |pairs, turn| {
        pairs.with(|cx, pairs| {
            let (key, pair) = &pairs[turn % ENTRIES];
            let (_, value) = pair.get().upgrade(cx).unwrap();
            pair.set(cx, Ephemeron::new(cx, *key, cx.alloc(*value + 1)));
        });
    });
}

#[test]
fn cycles_end_while_requests_fan_out_through_shared_scopes() {
    for collector in [Collector::Concurrent, Collector::StopTheWorld] {
        let heap = Heap::builder().collector(collector).build();
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(3)
            .build()
            .unwrap();
        let request = |cx: &Mutator<'_>| {
            let (shared, results) = (cx.share(), GcMutex::new(cx, Vec::new()));
            let task = |n| shared.enter(|cx| results.lock(cx).push(cx.alloc(n)));
            pool.install(|| (0..32u64).into_par_iter().for_each(task));
            assert_eq!(results.lock(cx).iter().map(|n| **n).sum::<u64>(), 496);
        };
        assert_cycles_end_beside(&heap, 4, |_| {
            heap.enter(request);
            // Here a request's thread takes other requests' tasks while it waits for its own.
            pool.install(|| heap.enter(request));
        });
    }
}

/// Tells other threads whether this one is asleep. Where the system does not say, it always is.
fn sleep_detector() -> impl Fn() -> bool + Sync {
    let folder = fs::canonicalize("/proc/thread-self").ok();
    move || {
        let status = folder
            .as_ref()
            .map(|folder| fs::read_to_string(folder.join("status")));
        status.is_none_or(|status| status.unwrap().contains("State:\tS"))
    }
}

/// One thread holds a lock back to back, and this one must get it twenty times meanwhile.
fn assert_waiter_is_served(most_overtakings: u64, hold: impl Fn(&dyn Fn()) + Sync) {
    let (holds, overtakings) = (AtomicU64::new(0), AtomicU64::new(0));
    let (is_waiting, is_asleep) = (AtomicBool::new(false), sleep_detector());
    let is_starved = || overtakings.load(SeqCst) >= most_overtakings;
    let work = || {
        holds.fetch_add(1, SeqCst);
        if is_waiting.load(SeqCst) {
            // A waiter that has no core is not the lock's fault, so it gets to do all that it can.
            until(&is_asleep).for_each(|()| thread::yield_now());
            overtakings.fetch_add(1, SeqCst);
        }
        thread::sleep(Duration::from_micros(200));
    };
    let hog = |running: &AtomicBool| {
        // The limit lets a starved waiter through at last.
        while running.load(SeqCst) && !is_starved() {
            hold(&work);
        }
    };
    beside(1, hog, || {
        for _ in 0..20 {
            let before = holds.load(SeqCst);
            eventually(|| holds.load(SeqCst) > before);
            is_waiting.store(true, SeqCst);
            hold(&|| is_waiting.store(false, SeqCst));
            assert!(!is_starved(), "it was overtaken {most_overtakings} times");
        }
    });
}

#[test]
fn waiter_for_a_busy_mutex_is_served() {
    let heap = Heap::new();
    let mutex = heap.enter(|cx| cx.stash(GcMutex::new(cx, ())));
    // Its third sleep at the latest earns a waiter the lock, but only Linux shows when it sleeps.
    let most_overtakings = if cfg!(target_os = "linux") { 100 } else { 2000 };
    assert_waiter_is_served(most_overtakings, |work| {
        heap.enter(|cx| {
            let _guard = mutex.get(cx).lock(cx);
            work();
        });
    });
}

#[test]
fn waiter_for_a_busy_container_is_served() {
    let heap = Heap::new();
    let vec = heap.enter(|cx| cx.root(cx.alloc(GcVec::from_iter_in(cx, [0u8]))));
    assert_waiter_is_served(2000, |work| vec.with(|cx, vec| vec.edit(cx, |_| work())));
}
