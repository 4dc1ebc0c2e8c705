//! What the `tracing` and `metrics` features emit. Run with both on.
#![cfg(all(feature = "tracing", feature = "metrics", not(loom)))]

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use gc_core::{Heap, HeapBuilder, Root};
use metrics::atomics::AtomicU64;
use metrics::{Counter, Gauge, Histogram, HistogramFn, Key, KeyName, SharedString, Unit};
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};

/// Metrics are summed over the process, so the tests take turns.
static TURN: Mutex<()> = Mutex::new(());

/// With no threads it reports on the test's own, where the test's sink is installed.
fn collected_heap(builder: HeapBuilder, live: usize) -> (Heap, Root<[u8]>) {
    let heap = builder.workers(0).build();
    let root = heap.enter(|cx| cx.root(cx.alloc_slice_copy(&vec![0u8; live])));
    heap.collect();
    (heap, root)
}

struct Events(mpsc::Sender<BTreeMap<&'static str, String>>);

impl tracing::Subscriber for Events {
    fn enabled(&self, metadata: &tracing::Metadata<'_>) -> bool {
        metadata.target() == "gc_core::cycle" && *metadata.level() == tracing::Level::INFO
    }

    fn event(&self, event: &tracing::Event<'_>) {
        let mut fields = BTreeMap::new();
        event.record(&mut |field: &Field, value: &dyn Debug| {
            fields.insert(field.name(), format!("{value:?}"));
        });
        self.0.send(fields).unwrap();
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        unreachable!("the collector opens no span")
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn each_cycle_is_an_event_with_the_trace_line_and_its_figures() {
    let _turn = TURN.lock();
    let ((sink, events), (observer, lines)) = (mpsc::channel(), mpsc::channel());
    let _default = tracing::subscriber::set_default(Events(sink));
    let builder = Heap::builder().on_cycle(move |record| _ = observer.send(record.to_string()));
    let (heap, _root) = collected_heap(builder, 4096);
    heap.collect();

    let events: Vec<_> = events.try_iter().collect();
    assert_eq!(events.len(), 2);
    for (number, event) in (1..).zip(events) {
        assert_eq!(event["message"], lines.try_recv().unwrap());
        let figures = ["heap", "number", "live_bytes"].map(|name| event[name].parse());
        assert_eq!(figures, [heap.id(), number, 4096].map(Ok));
        assert_eq!(event["forced"], "true");
    }
}

#[derive(Default)]
struct Figures {
    /// By name and label. A gauge holds a float's bits, and a histogram its number of samples.
    cells: Mutex<BTreeMap<String, Arc<AtomicU64>>>,
    descriptions: Mutex<BTreeMap<String, (Option<Unit>, SharedString)>>,
    callers: Mutex<BTreeSet<String>>,
}

impl Figures {
    fn cell(&self, key: &Key) -> Arc<AtomicU64> {
        let labels = key
            .labels()
            .map(|label| format!(" {}={}", label.key(), label.value()));
        let name = key.name().to_owned() + &labels.collect::<String>();
        let caller = thread::current().name().unwrap_or_default().to_owned();
        self.callers.lock().unwrap().insert(caller);
        self.cells.lock().unwrap().entry(name).or_default().clone()
    }

    fn get(&self, name: &str) -> u64 {
        self.cells.lock().unwrap()[name].load(Relaxed)
    }

    fn gauge(&self, name: &str) -> Option<f64> {
        Some(f64::from_bits(
            self.cells.lock().unwrap().get(name)?.load(Relaxed),
        ))
    }

    fn describe(&self, name: KeyName, unit: Option<Unit>, help: SharedString) {
        (self.descriptions.lock().unwrap()).insert(name.as_str().to_owned(), (unit, help));
    }
}

struct Samples(Arc<AtomicU64>);

impl HistogramFn for Samples {
    fn record(&self, _: f64) {
        self.0.fetch_add(1, Relaxed);
    }
}

impl metrics::Recorder for Figures {
    fn register_counter(&self, key: &Key, _: &metrics::Metadata<'_>) -> Counter {
        Counter::from_arc(self.cell(key))
    }

    fn register_gauge(&self, key: &Key, _: &metrics::Metadata<'_>) -> Gauge {
        Gauge::from_arc(self.cell(key))
    }

    fn register_histogram(&self, key: &Key, _: &metrics::Metadata<'_>) -> Histogram {
        Histogram::from_arc(Arc::new(Samples(self.cell(key))))
    }

    fn describe_counter(&self, name: KeyName, unit: Option<Unit>, help: SharedString) {
        self.describe(name, unit, help);
    }

    fn describe_gauge(&self, name: KeyName, unit: Option<Unit>, help: SharedString) {
        self.describe(name, unit, help);
    }

    fn describe_histogram(&self, name: KeyName, unit: Option<Unit>, help: SharedString) {
        self.describe(name, unit, help);
    }
}

#[test]
fn metrics_are_summed_over_heaps_and_a_dropped_one_leaves_only_the_gauges() {
    let _turn = TURN.lock();
    let figures = Figures::default();
    let _default = metrics::set_default_local_recorder(&figures);
    let live = || f64::from_bits(figures.get("gc_live_bytes"));
    let counters = || {
        [
            "gc_cycles_total",
            "gc_allocated_bytes_total",
            "gc_cpu_microseconds_total class=assist",
            "gc_mark_seconds",
            "gc_pause_seconds",
        ]
        .map(|name| figures.get(name))
    };

    let _first = collected_heap(Heap::builder(), 4096);
    let before = counters();
    assert_eq!(live(), 4096.0);

    let second = collected_heap(Heap::builder(), 1024);
    let stats = second.0.stats();
    let added = [
        1,
        1024,
        stats.cpu.assist.as_micros() as u64,
        1,
        stats.pauses.count(),
    ];
    let after: [u64; 5] = std::array::from_fn(|index| before[index] + added[index]);
    assert_eq!((live(), counters()), (5120.0, after));

    drop(second);
    assert_eq!((live(), counters()), (4096.0, after));
}

#[test]
fn every_metric_has_help_and_the_unit_that_its_name_says() {
    let _turn = TURN.lock();
    let figures = Figures::default();
    let _default = metrics::set_default_local_recorder(&figures);
    drop(collected_heap(Heap::builder(), 4096));

    let (cells, descriptions) = (
        figures.cells.lock().unwrap(),
        figures.descriptions.lock().unwrap(),
    );
    assert_eq!(cells.len(), 27);
    for name in cells.keys().filter_map(|key| key.split(' ').next()) {
        let named = [Unit::Bytes, Unit::Microseconds, Unit::Seconds]
            .into_iter()
            .find(|unit| name.contains(unit.as_str()));
        let (unit, help) = &descriptions[name];
        assert_eq!(*unit, named.or(Some(Unit::Count)), "{name}");
        assert!(!help.is_empty(), "{name}");
    }
}

/// Runs `meanwhile` while another thread's scope has 32 MiB and holds the first cycle up.
fn while_held_up(heap: &Heap, meanwhile: impl FnOnce()) {
    let ((grown, has_grown), (release, is_released)) = (mpsc::channel(), mpsc::channel::<()>());
    thread::scope(move |threads| {
        threads.spawn(move || {
            heap.enter(|cx| {
                cx.alloc_slice_copy(&vec![0u8; 32 << 20]);
                heap.request_collection();
                grown.send(()).unwrap();
                _ = is_released.recv();
            })
        });
        let _release = release;
        has_grown.recv().unwrap();
        meanwhile();
        assert_eq!(heap.stats().cycles, 0);
    });
}

/// Does `nudge` until the figures show a hold-up, or none, and fails after a minute.
fn await_hold_up(figures: &Figures, is_held_up: bool, nudge: impl Fn()) {
    let is_shown = |_| {
        nudge();
        thread::sleep(Duration::from_millis(1));
        let [age, size] =
            ["gc_oldest_scope_seconds", "gc_heap_bytes"].map(|name| figures.gauge(name));
        match is_held_up {
            true => age > Some(0.0) && size >= Some(f64::from(32 << 20)),
            false => age == Some(0.0),
        }
    };
    assert!((0..60_000).any(is_shown), "held up: {is_held_up}");
}

#[test]
fn metrics_follow_a_held_up_cycle_from_the_thread_for_jobs() {
    let _turn = TURN.lock();
    let figures = Arc::new(Figures::default());
    metrics::set_global_recorder(figures.clone()).unwrap();
    let heap = Heap::new();
    while_held_up(&heap, || await_hold_up(&figures, true, || ()));
    await_hold_up(&figures, false, || ());
    let callers = figures.callers.lock().unwrap().clone();
    assert_eq!(Vec::from_iter(callers), ["gc-finalizer"]);
}

#[test]
fn with_no_threads_steps_keep_the_metrics_current() {
    let _turn = TURN.lock();
    let figures = Figures::default();
    let _default = metrics::set_default_local_recorder(&figures);
    let heap = Heap::builder().workers(0).build();
    let step = || _ = heap.step(Duration::MAX);
    while_held_up(&heap, || await_hold_up(&figures, true, step));
    await_hold_up(&figures, false, step);
}

#[test]
fn records_do_not_pile_up_in_a_heap_that_has_no_threads_and_takes_no_steps() {
    let _turn = TURN.lock();
    let (sink, events) = mpsc::channel();
    let _default = tracing::subscriber::set_default(Events(sink));
    let heap = Heap::builder().workers(0).build();
    while heap.stats().cycles < 200 {
        heap.enter(|cx| _ = cx.charge(1 << 20));
    }
    assert_eq!(events.try_iter().count(), 0);
    heap.flush_reports();
    let numbers: Vec<u64> = (events
        .try_iter()
        .map(|event| event["number"].parse().unwrap()))
    .collect();
    assert_eq!(numbers, Vec::from_iter(137..=200));
}
