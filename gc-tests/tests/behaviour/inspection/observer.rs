//! The record that `on_cycle` gets.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use gc_core::{Activity, ActivityKind, Collector, CpuTimes, CycleRecord, Gogc, Heap, HeapBuilder};

use super::{NODE_BYTES, churn, rooted_list};

pub fn observed(builder: HeapBuilder) -> (Heap, Receiver<CycleRecord>) {
    let (sender, records) = mpsc::channel();
    (
        builder
            .on_cycle(move |record| _ = sender.send(record.clone()))
            .build(),
        records,
    )
}

#[test]
fn record_has_the_sizes_of_its_cycle() {
    let (heap, records) = observed(Heap::builder().workers(0).gogc(Gogc::Off).min_heap(0));
    let _kept = rooted_list(&heap, 1 << 16);
    heap.collect();
    drop(rooted_list(&heap, 1 << 15));
    heap.set_gogc(Gogc::Percent(300));
    heap.collect();

    let record = records.try_iter().nth(1).unwrap();
    let live = NODE_BYTES << 16;
    assert_eq!((record.number, record.forced, record.live), (2, true, live));
    assert!(
        record.heap_start.abs_diff(live * 3 / 2) <= 128 << 10,
        "{record:?}"
    );
    assert_eq!(record.next_goal, live + (live + record.root_bytes) * 3);
    assert_eq!(record.next_goal, heap.stats().goal_bytes);
    assert!(record.resident >= live * 3 / 2 && record.root_bytes > 0);
    assert_eq!(record.activities, []);
}

#[test]
fn every_cycle_is_reported_in_order_and_adds_up_to_the_totals() {
    for collector in [Collector::Concurrent, Collector::StopTheWorld] {
        let (heap, records) = observed(Heap::builder().collector(collector).min_heap(256 << 10));
        churn(&heap, || heap.stats().cycles >= 20);
        heap.set_gogc(Gogc::Off);
        heap.collect();

        let (stats, records) = (heap.stats(), Vec::from_iter(records.try_iter()));
        assert!(
            records
                .iter()
                .map(|record| record.number)
                .eq(1..=stats.cycles)
        );
        assert!(records.is_sorted_by_key(|record| record.start));
        assert_eq!(records.iter().filter(|record| record.forced).count(), 1);
        assert_eq!(stats.forced_cycles, 1);

        let pauses = records.iter().map(|record| record.pauses.len() as u64);
        assert_eq!(stats.pauses.count(), pauses.sum::<u64>());
        let paused: Duration = records.iter().map(CycleRecord::paused).sum();
        assert_eq!((stats.pauses.total(), stats.cpu.pause), (paused, paused));
        let cpu = records
            .iter()
            .fold(CpuTimes::default(), |sum, record| sum + record.cpu);
        assert_eq!(cpu - stats.cpu, CpuTimes::default());
        for record in &records {
            assert!((0.0..=1.0).contains(&record.cpu_fraction), "{record:?}");
        }
    }
}

#[test]
fn activities_name_each_phase_and_the_thread_that_worked() {
    let (heap, records) = observed(Heap::builder().workers(0).record_activity(true));
    let _kept = rooted_list(&heap, 10_000);
    heap.collect();
    let record = records.try_recv().unwrap();
    let (phases, work): (Vec<Activity>, Vec<_>) = record
        .activities
        .iter()
        .partition(|activity| activity.thread == Activity::NO_THREAD);
    let kinds: Vec<_> = phases.iter().map(|phase| phase.kind).collect();
    assert_eq!(
        kinds,
        [
            ActivityKind::Prepare,
            ActivityKind::Marking,
            ActivityKind::Close
        ]
    );
    assert!(
        phases
            .windows(2)
            .all(|two| two[0].start + two[0].duration == two[1].start)
    );
    assert!(
        work.iter()
            .all(|activity| activity.thread == 0 && !activity.background)
    );
    let marking = work
        .iter()
        .filter(|activity| activity.kind == ActivityKind::Mark);
    assert_eq!(
        marking.map(|activity| activity.duration).sum::<Duration>(),
        record.cpu.assist
    );
    assert!(!record.cpu.assist.is_zero());
}

#[test]
fn observer_that_panics_is_called_again() {
    let (sender, numbers) = mpsc::channel();
    let observer = move |record: &CycleRecord| {
        sender.send(record.number).unwrap();
        panic!("a faulty observer");
    };
    let heap = Heap::builder().on_cycle(observer).build();
    heap.collect();
    heap.collect();
    assert!(numbers.try_iter().eq([1, 2]));
}

#[test]
fn heap_with_no_threads_reports_when_flushed_or_dropped() {
    let (heap, records) = observed(Heap::builder().workers(0).min_heap(256 << 10));
    churn(&heap, || heap.stats().cycles >= 2);
    assert!(records.try_recv().is_err());
    heap.flush_reports();
    let flushed = heap.stats().cycles;
    assert_eq!(records.try_iter().count() as u64, flushed);
    churn(&heap, || heap.stats().cycles > flushed);
    drop(heap);
    assert_eq!(records.try_recv().unwrap().number, flushed + 1);
}
