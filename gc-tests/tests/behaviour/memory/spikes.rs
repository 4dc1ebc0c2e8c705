//! A burst leaves nothing behind, and a long loop that yields stays near the goal.

use gc_core::{Gc, GcCell};

use crate::bounds::step_to_the_end;
use crate::limits::load::{MIB, threadless};

#[test]
fn the_goal_returns_after_a_spike_of_roots() {
    let heap = threadless().build();
    let root = |number: u64| heap.enter(|cx| cx.root(cx.alloc(number)));
    heap.collect();
    let before = heap.stats().goal_bytes;
    let mut roots: Vec<_> = (0..500_000).map(root).collect();
    heap.collect();
    assert!(heap.stats().goal_bytes > 2 * before);

    let last = roots.pop().unwrap();
    drop(roots);
    heap.collect();
    step_to_the_end(&heap, 1000);
    assert_eq!(heap.stats().goal_bytes, before);

    let again: Vec<_> = (0..10_000).map(root).collect();
    heap.collect();
    assert_eq!(last.with(|_, number| *number), 499_999);
    assert!(
        (0..)
            .zip(&again)
            .all(|(at, root)| root.with(|_, number| *number == at))
    );
}

#[test]
fn a_loop_that_yields_stays_near_twice_its_live_data() {
    const SLOTS: usize = 16 << 10;
    let heap = threadless().build();
    let table = heap.enter(|cx| {
        let cell = |_| GcCell::<Option<Gc<'_, [u64; 64]>>>::new(Some(cx.alloc([0; 64])));
        cx.root(cx.alloc_slice_fn(SLOTS, cell))
    });
    heap.collect();
    let mut steps = 0..500_000;
    while !steps.is_empty() {
        table.with(|cx, table| {
            steps.any(|step| {
                cx.alloc([0u64; 64]);
                if step % 16 == 0 {
                    table[step / 16 % SLOTS].set(cx, Some(cx.alloc([0; 64])));
                }
                cx.should_yield()
            })
        });
    }
    assert!(
        heap.stats().peak_heap_bytes < 21 * MIB,
        "{:?}",
        heap.stats()
    );
}
