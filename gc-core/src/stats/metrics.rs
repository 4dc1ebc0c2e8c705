//! The figures for the `metrics` crate, each taken over all of the process's heaps.
//!
//! A label for the heap would leave a series behind for every heap that was ever made.

use std::collections::BTreeMap;
use std::time::Duration;

use metrics::Unit::{self, Bytes, Count, Microseconds, Seconds};
use metrics::{counter, describe_counter, describe_gauge, describe_histogram, gauge, histogram};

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

/// A name, a unit and help text.
#[derive(Clone, Copy)]
struct Metric(&'static str, Unit, &'static str);

/// Counters are integers, so times are in microseconds.
const CPU: Metric = Metric(
    "gc_cpu_microseconds_total",
    Microseconds,
    "Time that threads worked for the collector",
);
const STALL: Metric = Metric(
    "gc_stall_microseconds_total",
    Microseconds,
    "Time that mutators lost to the collector",
);
const MARK: Metric = Metric(
    "gc_mark_seconds",
    Seconds,
    "Each cycle's wall time, less its pauses",
);
const PAUSE: Metric = Metric(
    "gc_pause_seconds",
    Seconds,
    "Each pause, from the request to stop until threads could run again",
);
const OLDEST_SCOPE: Metric = Metric(
    "gc_oldest_scope_seconds",
    Seconds,
    "How long the oldest open scope has kept a cycle waiting, a lower bound on its age",
);

type Figure = (Metric, Kind, fn(&Stats) -> u64);

/// Those that are sums over the heaps.
#[rustfmt::skip]
const FIGURES: [Figure; 24] = [
    (Metric("gc_cycles_total", Count, "Finished cycles"), Counter, |stats| stats.cycles),
    (Metric("gc_forced_cycles_total", Count, "Finished cycles that the program asked for"), Counter, |stats| stats.forced_cycles),
    (Metric("gc_minor_cycles_total", Count, "Finished cycles that judged only young objects"), Counter, |stats| stats.minor_cycles),
    (Metric("gc_allocated_bytes_total", Bytes, "Bytes allocated"), Counter, |stats| stats.allocated_bytes),
    (Metric("gc_allocated_objects_total", Count, "Objects allocated"), Counter, |stats| stats.allocated_objects),
    (Metric("gc_freed_bytes_total", Bytes, "Bytes freed"), Counter, |stats| stats.freed_bytes),
    (Metric("gc_freed_objects_total", Count, "Objects freed"), Counter, |stats| stats.freed_objects),
    (Metric("gc_rewound_bytes_total", Bytes, "Bytes freed as a scope ended, with no cycle"), Counter, |stats| stats.rewound_bytes),
    (Metric("gc_live_bytes", Bytes, "What the last cycle found alive"), Gauge, |stats| stats.live_bytes),
    (Metric("gc_heap_bytes", Bytes, "The last cycle's survivors, and what was allocated since"), Gauge, |stats| stats.heap_bytes),
    (Metric("gc_owned_bytes", Bytes, "What objects own outside the heap"), Gauge, |stats| stats.owned_bytes),
    (Metric("gc_peak_heap_bytes", Bytes, "The most that each heap has held"), Gauge, |stats| stats.peak_heap_bytes),
    (Metric("gc_goal_bytes", Bytes, "The heap size at which the next cycle aims to end"), Gauge, |stats| stats.goal_bytes),
    (Metric("gc_resident_bytes", Bytes, "Memory held from the system"), Gauge, |stats| stats.resident_bytes),
    (Metric("gc_mapped_bytes", Bytes, "Address space mapped, resident or not"), Gauge, |stats| stats.mapped_bytes),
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

/// Wide, since a heap with no goal reports the largest there is.
type Sums = [u128; FIGURES.len()];

struct Books {
    sums: Sums,
    by_heap: BTreeMap<u64, [u64; FIGURES.len()]>,
    /// Of the heaps that are held up.
    oldest_scopes: BTreeMap<u64, Duration>,
}

static BOOKS: PlainMutex<Books> = PlainMutex::new(Books {
    sums: [0; _],
    by_heap: BTreeMap::new(),
    oldest_scopes: BTreeMap::new(),
});

impl Books {
    fn totals(&self) -> (Sums, Duration) {
        let oldest = self.oldest_scopes.values().max();
        (self.sums, oldest.copied().unwrap_or_default())
    }
}

pub(super) fn add_samples(record: &CycleRecord) {
    let [mark, pauses] = [MARK, PAUSE].map(|Metric(name, unit, help)| {
        describe_histogram!(name, unit, help);
        histogram!(name)
    });
    mark.record(record.mark);
    (record.pauses.iter()).for_each(|pause| pauses.record(pause.duration));
}

/// The recorder is a user's code, so it runs with nothing held. It may have been installed since
/// the last call, so each describes the metrics anew.
fn emit((sums, oldest_scope): (Sums, Duration)) {
    let set = |Metric(name, unit, help), value: f64| {
        describe_gauge!(name, unit, help);
        gauge!(name).set(value);
    };
    set(OLDEST_SCOPE, oldest_scope.as_secs_f64());
    for ((metric @ Metric(name, unit, help), kind, _), sum) in FIGURES.into_iter().zip(sums) {
        if !matches!(kind, Gauge) {
            describe_counter!(name, unit, help);
        }
        match kind {
            Gauge => set(metric, sum as f64),
            Counter => counter!(name).absolute(sum as u64),
            Labelled(key, value) => counter!(name, key => value).absolute(sum as u64),
        }
    }
}

/// The part that the heap of this id has in the figures.
pub(crate) struct Share(pub u64);

impl Share {
    pub fn update(&self, stats: &Stats) {
        let errand = Pass::for_errand();
        let mut books = BOOKS.lock();
        let new = FIGURES.map(|(.., read)| read(stats));
        let old = books.by_heap.insert(self.0, new).unwrap_or_default();
        for (sum, (new, old)) in books.sums.iter_mut().zip(new.into_iter().zip(old)) {
            *sum = *sum + u128::from(new) - u128::from(old);
        }
        match stats.oldest_scope {
            Duration::ZERO => books.oldest_scopes.remove(&self.0),
            age => books.oldest_scopes.insert(self.0, age),
        };
        let totals = books.totals();
        drop((books, errand));
        emit(totals);
    }
}

/// Takes the heap out of the gauges. The counters keep what it added.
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
        books.oldest_scopes.remove(&self.0);
        let totals = books.totals();
        drop((books, errand));
        crate::process::contain_panic(|| emit(totals));
    }
}
