//! What the `tracing` and `metrics` features emit. Run with both on.
#![cfg(all(feature = "tracing", feature = "metrics", not(loom)))]

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, mpsc};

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

/// By name and label. A gauge holds a float's bits, and a histogram its number of samples.
#[derive(Default)]
struct Figures(Mutex<BTreeMap<String, Arc<AtomicU64>>>);

impl Figures {
    fn cell(&self, key: &Key) -> Arc<AtomicU64> {
        let labels = key
            .labels()
            .map(|label| format!(" {}={}", label.key(), label.value()));
        let name = key.name().to_owned() + &labels.collect::<String>();
        self.0.lock().unwrap().entry(name).or_default().clone()
    }

    fn get(&self, name: &str) -> u64 {
        self.0.lock().unwrap()[name].load(Relaxed)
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

    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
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
