//! `Heap::stats`.

use std::thread;
use std::time::Duration;

use gc_core::{Gogc, Heap, Stats};

use super::{NODE_BYTES, churn, list, quiet_heap, rooted_list};
use crate::limits::load::eventually;

#[test]
fn new_heap_reports_only_its_settings() {
    let stats = Heap::builder()
        .gogc(Gogc::Percent(50))
        .memory_limit(1 << 30)
        .build()
        .stats();
    assert_eq!(
        (stats.gogc, stats.memory_limit),
        (Gogc::Percent(50), Some(1 << 30))
    );
    assert_eq!(stats.goal_bytes, 2 << 20);
    assert_eq!(
        [
            stats.cycles,
            stats.allocated_bytes,
            stats.resident_bytes,
            stats.pauses.count()
        ],
        [0; 4]
    );
}

#[test]
fn counts_are_exact_after_a_collection_whichever_threads_allocated() {
    let heap = Heap::builder().min_heap(256 << 10).build();
    let work = || {
        for _ in 0..20 {
            drop(rooted_list(&heap, 1_000));
            heap.enter(|cx| _ = list(cx, 4_000));
        }
        rooted_list(&heap, 777)
    };
    let _kept = thread::scope(|threads| {
        [(); 3]
            .map(|()| threads.spawn(work))
            .map(|thread| thread.join().unwrap())
    });
    heap.collect();

    let stats = heap.stats();
    let (live, freed) = (3 * 777, 3 * 20 * 5_000);
    assert_eq!(
        (stats.allocated_objects, stats.freed_objects),
        (live + freed, freed)
    );
    assert_eq!(
        [
            stats.allocated_bytes,
            stats.freed_bytes,
            stats.live_bytes,
            stats.heap_bytes
        ],
        [live + freed, freed, live, live].map(|objects| objects * NODE_BYTES)
    );
    assert!(stats.live_bytes <= stats.resident_bytes && stats.resident_bytes <= stats.mapped_bytes);
}

#[test]
fn rewound_bytes_count_as_freed_with_no_cycle() {
    let heap = quiet_heap();
    for _ in 0..20 {
        heap.enter(|cx| _ = list(cx, 50_000));
    }
    let stats = heap.stats();
    assert_eq!((stats.cycles, stats.freed_bytes), (0, stats.rewound_bytes));
    assert!(stats.rewound_bytes > stats.allocated_bytes / 2, "{stats:?}");
}

#[test]
fn with_no_workers_all_marking_is_assists_and_each_is_a_stall() {
    let heap = Heap::builder().workers(0).min_heap(256 << 10).build();
    churn(&heap, || heap.stats().cycles >= 5);
    let stats = heap.stats();
    assert_eq!(stats.cpu.background + stats.cpu.idle, Duration::ZERO);
    assert_eq!(
        (stats.cpu.assist, stats.cpu.sweep),
        (stats.assist_time, stats.sweep_time)
    );
    assert!(!stats.cpu.assist.is_zero() && !stats.cpu.sweep.is_zero());
    assert_eq!(
        stats.stalls.total(),
        stats.assist_time + stats.sweep_time + stats.throttle_time + stats.gate_time
    );
    assert!(stats.pauses.count() >= stats.cycles);
}

#[test]
fn marking_by_a_worker_is_background_time_and_stalls_no_one() {
    let heap = Heap::builder().workers(1).gogc(Gogc::Off).build();
    let _kept = rooted_list(&heap, 10_000);
    heap.request_collection();
    eventually(|| heap.stats().cycles > 0);
    let stats = heap.stats();
    assert!(!stats.cpu.background.is_zero());
    assert_eq!(
        (stats.cpu.assist + stats.cpu.idle, stats.stalls.count()),
        (Duration::ZERO, 0)
    );
}

#[test]
fn totals_that_the_collector_keeps_never_fall() {
    let heap = Heap::builder().min_heap(256 << 10).build();
    let totals = |stats: &Stats| {
        let cpu = stats.cpu.total().as_nanos() as u64;
        [
            stats.cycles,
            stats.freed_bytes,
            stats.freed_objects,
            stats.stalls.count(),
            cpu,
        ]
    };
    let mut before = heap.stats();
    for _ in 0..200 {
        drop(rooted_list(&heap, 700));
        for _ in 0..2 {
            let now = heap.stats();
            assert!(
                totals(&before)
                    .into_iter()
                    .zip(totals(&now))
                    .all(|(old, new)| old <= new),
                "{before:?}\n{now:?}"
            );
            before = now;
            heap.collect();
        }
    }
}
