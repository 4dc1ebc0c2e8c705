//! What objects own counts toward both limits.

use gc_core::{Gogc, Heap};

use super::{CountsDrops, counter};
use crate::limits::load::{KIB, MIB, threadless};

fn buffer(bytes: u64) -> Vec<u8> {
    Vec::with_capacity(bytes as usize)
}

#[test]
fn a_soft_limit_holds_owned_garbage() {
    let heap = threadless().gogc(Gogc::Off).memory_limit(16 * MIB).build();
    for _ in 0..4000 {
        heap.enter(|cx| _ = cx.alloc(buffer(64 * KIB)));
        assert!(heap.stats().owned_bytes < 20 * MIB, "{:?}", heap.stats());
    }
}

#[test]
fn live_buffers_are_refused_at_a_hard_limit_and_dropped_once() {
    let (heap, drops) = (threadless().hard_limit(8 * MIB).build(), counter!());
    let keep = |_| {
        let value = (CountsDrops(drops), buffer(64 * KIB));
        heap.enter(|cx| Some(cx.root(cx.try_alloc(value).ok()?)))
    };
    let kept: Vec<_> = (0..1000).map_while(keep).collect();
    assert!((112..=128).contains(&kept.len()), "{}", kept.len());
    assert_eq!(drops.get(), 1);
    let made = kept.len() + 1;
    drop(kept);
    assert!(keep(0).is_some());
    assert_eq!(drops.get(), made);
}

#[test]
fn a_refused_value_is_dropped_once_and_leaves_nothing_counted() {
    let (heap, drops) = (threadless().hard_limit(8 * MIB).build(), counter!());
    let part = |mib| (CountsDrops(drops), buffer(mib * MIB));
    heap.enter(|cx| {
        assert!(cx.try_alloc(part(9)).is_err());
        assert!(cx.try_alloc_with(|| part(9)).is_err());
        assert!(cx.try_new_cyclic(|_| Ok(part(9))).is_err());
        assert!(cx.try_alloc_slice_fn(9, |_| part(1)).is_err());
    });
    assert_eq!(drops.get(), 12);
    heap.collect();
    let stats = heap.stats();
    assert_eq!(
        (drops.get(), stats.owned_bytes, stats.heap_bytes),
        (12, 0, 0)
    );
}

#[test]
fn a_buffer_with_a_charge_beside_it_is_not_refused_twice() {
    let heap = threadless().hard_limit(8 * MIB).build();
    let keep =
        |_| heap.try_enter(|cx| Ok(cx.root(cx.try_alloc((buffer(MIB), cx.charge(1 << 20)))?)));
    let kept: Result<Vec<_>, gc_core::AllocError> = (0..7).map(keep).collect();
    assert_eq!(kept.unwrap().len(), 7);
}

fn assert_never_refused(heap: &Heap, calls: u32, bytes: u64) {
    for call in 0..calls {
        let result =
            heap.try_enter(|cx| (0..10).try_for_each(|_| cx.try_alloc(buffer(bytes)).map(drop)));
        assert!(result.is_ok(), "call {call}: {result:?}");
    }
}

#[test]
fn temporaries_never_fill_a_hard_limit_with_no_thread_to_drop_them() {
    for (calls, bytes) in [(30_000, 4), (3000, 4 * KIB), (200, 100 * KIB)] {
        assert_never_refused(&threadless().hard_limit(4 * MIB).build(), calls, bytes);
    }
}
