//! `GOMEMLIMIT` holds while it can, and gives way before the collector takes over the program.

use std::sync::mpsc;
use std::time::Duration;

use gc_core::{ActivityKind, CycleRecord, Gogc, Heap};

use super::child::isolated_with;
use super::load::{KIB, MIB, Window, eventually, settled_cycles, threadless};

#[test]
fn the_environment_sets_the_limit_and_it_holds_with_gogc_off() {
    isolated_with(&[("GOGC", "off"), ("GOMEMLIMIT", "24MiB")], || {
        for record in settled_cycles(threadless().env().unwrap(), 8 * MIB, 5) {
            assert!(
                (20 * MIB..=24 * MIB).contains(&record.resident),
                "{record:?}"
            );
        }
    });
}

#[test]
fn the_lower_of_the_limit_and_gogc_sets_the_goal() {
    let goal_at = |percent| {
        let builder = Heap::builder()
            .gogc(Gogc::Percent(percent))
            .memory_limit(64 * MIB);
        builder.build().stats().goal_bytes
    };
    assert_eq!(goal_at(100), 4 * MIB);
    assert!((48 * MIB..64 * MIB).contains(&goal_at(10_000)));
}

#[test]
fn lowering_the_limit_collects_and_gives_memory_back() {
    let heap = Heap::builder().gogc(Gogc::Off).build();
    let mut window = Window::new(&heap, 256 * KIB);
    window.churn(48 * MIB);

    assert_eq!(heap.set_memory_limit(16 * MIB), None);
    eventually(|| heap.stats().resident_bytes <= 17 * MIB);

    assert_eq!(heap.set_memory_limit(None), Some(16 * MIB));
    assert_eq!(heap.stats().goal_bytes, u64::MAX);
}

/// The cycles whose marking took over three fifths of the time since the one before, by the heap's
/// own books. A thread that loses its core makes cycles look cheap, and they then rightly come sooner.
fn costly_cycles(records: &[CycleRecord]) -> usize {
    /// The heap takes a longer slice to have lost its core.
    const LONGEST_SLICE: Duration = Duration::from_millis(1);
    let end = |record: &CycleRecord| record.start + record.mark + record.paused();
    let is_costly = |[earlier, record]: &&[CycleRecord; 2]| {
        let marking: Duration = (record.activities.iter())
            .filter(|activity| activity.kind == ActivityKind::Mark)
            .map(|activity| activity.duration.min(LONGEST_SLICE))
            .sum();
        marking * 5 > (end(record) - end(earlier)) * 3
    };
    records.array_windows().filter(is_costly).count()
}

#[test]
#[cfg_attr(feature = "verify", ignore = "the second mark upsets the pacing")]
fn a_limit_below_the_live_data_is_exceeded_rather_than_thrashed_on() {
    for limit in [0, 2 * MIB, 8 * MIB] {
        let (observed, records) = mpsc::channel();
        let heap = threadless()
            .gogc(Gogc::Off)
            .memory_limit(limit)
            .record_activity(true)
            .on_cycle(move |record| _ = observed.send(record.clone()))
            .build();
        let mut window = Window::new(&heap, 8 * MIB);
        let before = heap.stats().cycles;
        window.churn(32 * MIB);
        heap.flush_reports();
        let records: Vec<_> = records
            .try_iter()
            .filter(|record| record.number >= before)
            .collect();
        // With the least headroom that a goal can have, there would be over 100, most of them costly.
        // Each costly one earns the next half as much room again, so there are 51 at the most.
        let cycles = costly_cycles(&records);
        assert!(cycles <= 60, "{cycles} costly cycles under {limit}");
        assert!(
            heap.stats().resident_bytes < 20 * MIB,
            "more than `GOGC=100` takes"
        );
    }
}
