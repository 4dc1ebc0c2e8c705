//! Cycles end though two threads keep giving the marker something new.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use gc_core::{GcCell, GcMutex, Heap, Histogram, Mutator, Root, Weak};

use crate::window::{Chain, MIB, Window, chain, quantiles};

fn cycles_under<T: Sync>(
    build: impl FnOnce(&Mutator<'_>) -> T,
    turn: impl Fn(&Mutator<'_>, &T, usize) + Sync,
) {
    let (observed, records) = mpsc::channel();
    let heap = Heap::builder()
        .on_cycle(move |record| _ = observed.send(record.clone()))
        .build();
    let _resident = Window::new(&heap, 16 * MIB);
    let data = heap.enter(build);
    heap.collect();
    records.try_iter().for_each(drop);

    let end = Instant::now() + Duration::from_secs(1);
    thread::scope(|threads| {
        for stride in [7, 11] {
            let (heap, data, turn) = (&heap, &data, &turn);
            threads.spawn(move || {
                let mut window = Window::new(heap, MIB);
                for number in (0..).step_by(stride).take_while(|_| Instant::now() < end) {
                    heap.enter(|cx| turn(cx, data, number));
                    window.churn(1024);
                }
            });
        }
    });
    let (mut lengths, mut rounds, mut peak) = (Histogram::default(), 0, 0.0_f64);
    for record in records.try_iter() {
        lengths.record(record.mark);
        rounds = rounds.max(record.rounds);
        peak = peak.max(record.heap_end as f64 / record.goal as f64);
    }
    println!("  cycles: {}", quantiles(&lengths));
    println!("  at most {rounds} closing rounds, and {peak:.2} times the goal");
}

/// Each turn revives an entry that only the cache knows of, or replaces a dead one.
pub fn weak_cache() {
    type Cache<'gc> = [GcCell<Weak<'gc, Chain<'gc>>>];
    cycles_under(
        |cx| -> Root<Cache<'static>> {
            cx.root(cx.alloc_slice_fn(10_000, |_| GcCell::new(cx.downgrade(cx.alloc(chain(cx))))))
        },
        |cx, cache, number| {
            let entry = &cache.get(cx)[number % 10_000];
            if entry.get().upgrade(cx).is_none() {
                entry.set(cx, cx.downgrade(cx.alloc(chain(cx))));
            }
        },
    );
}

/// Each turn stores new objects in a locked vector, where no barrier sees them.
pub fn hot_mutex() {
    type Stack<'gc> = GcMutex<'gc, Vec<Chain<'gc>>>;
    cycles_under(
        |cx| -> Root<Stack<'static>> { cx.root(cx.alloc(GcMutex::new(cx, vec![chain(cx); 1000]))) },
        |cx, stack, number| stack.get(cx).lock(cx)[number % 1000] = chain(cx),
    );
}
