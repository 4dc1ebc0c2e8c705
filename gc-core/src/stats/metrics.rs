//! The figures for the `metrics` crate, each summed over the process's heaps.
//!
//! A label for the heap would leave a series behind for every heap that was ever made.

use std::collections::BTreeMap;
use std::time::Duration;

use metrics::{counter, gauge, histogram};

use super::{CycleRecord, Stats};
use crate::process::fork::Pass;
use crate::sync::PlainMutex;

enum Kind {
    Gauge,
    Counter,
    /// A counter, with a label's key and value.
    Labelled(&'static str, &'static str),
}
use Kind::{Counter, Gauge, Labelled};

/// Counters are integers, so times are in microseconds.
const CPU: &str = "gc_cpu_microseconds_total";
const STALL: &str = "gc_stall_microseconds_total";

type Figure = (&'static str, Kind, fn(&Stats) -> u64);

#[rustfmt::skip]
const FIGURES: [Figure; 21] = [
    ("gc_cycles_total", Counter, |stats| stats.cycles),
    ("gc_forced_cycles_total", Counter, |stats| stats.forced_cycles),
    ("gc_allocated_bytes_total", Counter, |stats| stats.allocated_bytes),
    ("gc_allocated_objects_total", Counter, |stats| stats.allocated_objects),
    ("gc_freed_bytes_total", Counter, |stats| stats.freed_bytes),
    ("gc_freed_objects_total", Counter, |stats| stats.freed_objects),
    ("gc_rewound_bytes_total", Counter, |stats| stats.rewound_bytes),
    ("gc_live_bytes", Gauge, |stats| stats.live_bytes),
    ("gc_heap_bytes", Gauge, |stats| stats.heap_bytes),
    ("gc_goal_bytes", Gauge, |stats| stats.goal_bytes),
    ("gc_resident_bytes", Gauge, |stats| stats.resident_bytes),
    ("gc_mapped_bytes", Gauge, |stats| stats.mapped_bytes),
    (CPU, Labelled("class", "assist"), |stats| micros(stats.cpu.assist)),
    (CPU, Labelled("class", "background"), |stats| micros(stats.cpu.background)),
    (CPU, Labelled("class", "idle"), |stats| micros(stats.cpu.idle)),
    (CPU, Labelled("class", "pause"), |stats| micros(stats.cpu.pause)),
    (CPU, Labelled("class", "sweep"), |stats| micros(stats.cpu.sweep)),
    (STALL, Labelled("cause", "assist"), |stats| micros(stats.assist_time)),
    (STALL, Labelled("cause", "sweep"), |stats| micros(stats.sweep_time)),
    (STALL, Labelled("cause", "throttle"), |stats| micros(stats.throttle_time)),
    (STALL, Labelled("cause", "gate"), |stats| micros(stats.gate_time)),
];

fn micros(time: Duration) -> u64 {
    time.as_micros() as u64
}

struct Books {
    /// Wide, since a heap with no goal reports the largest there is.
    sums: [u128; FIGURES.len()],
    by_heap: BTreeMap<u64, [u64; FIGURES.len()]>,
}

static BOOKS: PlainMutex<Books> = PlainMutex::new(Books {
    sums: [0; _],
    by_heap: BTreeMap::new(),
});

pub(super) fn update(record: &CycleRecord, stats: &Stats) {
    let sums = {
        let _errand = Pass::for_errand();
        let mut books = BOOKS.lock();
        let new = FIGURES.map(|(.., read)| read(stats));
        let old = books.by_heap.insert(record.heap, new).unwrap_or_default();
        for (sum, (new, old)) in books.sums.iter_mut().zip(new.into_iter().zip(old)) {
            *sum = *sum + u128::from(new) - u128::from(old);
        }
        books.sums
    };
    emit(sums);
    histogram!("gc_mark_seconds").record(record.mark);
    for pause in &record.pauses {
        histogram!("gc_pause_seconds").record(pause.duration);
    }
}

/// The recorder is a user's code, so it runs with nothing held.
fn emit(sums: [u128; FIGURES.len()]) {
    for ((name, kind, _), sum) in FIGURES.into_iter().zip(sums) {
        match kind {
            Gauge => gauge!(name).set(sum as f64),
            Counter => counter!(name).absolute(sum as u64),
            Labelled(key, value) => counter!(name, key => value).absolute(sum as u64),
        }
    }
}

/// Takes the heap of this id out of the gauges as it is dropped. The counters keep what it added.
pub(crate) struct Share(pub u64);

impl Drop for Share {
    fn drop(&mut self) {
        let errand = Pass::for_errand();
        let mut books = BOOKS.lock();
        let Some(old) = books.by_heap.remove(&self.0) else {
            return;
        };
        for ((sum, old), (_, kind, _)) in books.sums.iter_mut().zip(old).zip(FIGURES) {
            if matches!(kind, Gauge) {
                *sum -= u128::from(old);
            }
        }
        let sums = books.sums;
        drop((books, errand));
        crate::process::contain_panic(|| emit(sums));
    }
}
