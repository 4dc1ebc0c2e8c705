//! When the heap runs minor cycles, and what they must not keep for ever.

use std::sync::mpsc;
use std::time::Duration;

use gc_core::{
    CycleRecord, Gc, GcCell, GcMap, GcMutex, GcVec, Gogc, Heap, HeapBuilder, Phase, Root,
};

use crate::bounds::{receive, step_to_the_end, until, whole_cycles};
use crate::limits::load::{Chain, KIB, MIB, Window, threadless, try_chain};
use crate::probes::{Probe, Probes};

const OLD: u64 = 8 * MIB;

/// A heap with much old data, and one old cell that young garbage passes through.
struct Server {
    heap: Heap,
    latest: Root<GcCell<Chain<'static>>>,
    _old: Window,
}

impl Server {
    fn new(builder: HeapBuilder) -> Self {
        let heap = builder.build();
        let _old = Window::new(&heap, OLD);
        let latest = heap.enter(|cx| cx.root(cx.alloc(GcCell::<Chain<'_>>::new(None))));
        heap.collect();
        Self { heap, latest, _old }
    }

    fn serve(&self, bytes: u64) {
        for stamp in 0..bytes / KIB {
            (self.latest).with(|cx, latest| latest.set(cx, try_chain(cx, stamp, None).unwrap()));
        }
    }

    /// Serves until minor cycles have begun again, after any rest.
    fn warm_up(&self) {
        let before = self.heap.stats().minor_cycles;
        until(|| self.heap.stats().minor_cycles > before + 2).for_each(|()| self.serve(MIB / 4));
    }
}

fn minor_cycle(heap: &Heap) {
    let before = heap.stats().minor_cycles;
    heap.request_minor_collection();
    step_to_the_end(heap, 1000);
    assert_eq!(heap.stats().minor_cycles, before + 1);
}

/// A heap that runs the cycles that it is asked for, and remembers stores after each.
fn manual() -> Heap {
    let heap = threadless().gogc(Gogc::Off).build();
    heap.request_minor_collection();
    step_to_the_end(&heap, 1000);
    heap
}

#[test]
fn young_garbage_gets_minor_cycles_within_the_goal() {
    for percent in [25, 100, 400] {
        let (observed, records) = mpsc::channel();
        let observe = move |record: &CycleRecord| _ = observed.send(record.clone());
        let server = Server::new(threadless().gogc(Gogc::Percent(percent)).on_cycle(observe));
        server.warm_up();
        server.heap.flush_reports();
        records.try_iter().for_each(drop);
        server.serve(OLD * u64::from(percent) / 10);
        server.heap.flush_reports();
        let records = Vec::from_iter(records.try_iter());
        let minor = records.iter().filter(|record| record.minor).count();
        assert!(
            minor > 3 * (records.len() - minor),
            "{minor} of {}",
            records.len()
        );
        for record in records {
            assert!(record.heap_end <= record.goal * 21 / 20, "{record}");
            assert_eq!(record.to_string().ends_with(" P (minor)"), record.minor);
        }
    }
}

#[test]
fn one_that_the_program_leaves_unfinished_ends_and_is_reported() {
    let (observed, numbers) = mpsc::channel();
    let observe = move |record: &CycleRecord| _ = observed.send(record.number);
    let server = Server::new(Heap::builder().on_cycle(observe));
    for _ in 0..5 {
        server.warm_up();
        let before = server.heap.stats().cycles;
        let has_begun = || server.heap.phase() != Phase::Off || server.heap.stats().cycles > before;
        until(has_begun).for_each(|()| server.serve(KIB));
        while receive(&numbers) <= before {}
    }
}

#[test]
fn a_heap_that_is_told_to_runs_none() {
    let server = Server::new(threadless().minor_cycles(false));
    server.serve(4 * OLD);
    server.heap.request_minor_collection();
    step_to_the_end(&server.heap, 1000);
    assert_eq!(server.heap.stats().minor_cycles, 0);
}

#[test]
fn they_are_seldom_tried_where_everything_survives() {
    let heap = threadless().build();
    let mut window = Window::new(&heap, 4 * MIB);
    window.churn_for_cycles(16);
    let before = heap.stats().minor_cycles;
    window.churn_for_cycles(32);
    assert!(heap.stats().minor_cycles - before <= 3);
}

#[test]
fn old_garbage_goes_though_nothing_grows_old() {
    let (server, probes) = (Server::new(threadless()), Probes::default());
    let (root, weak) = server.heap.enter(|cx| {
        let probe = probes.make(cx);
        (cx.root(probe), cx.weak_root(probe))
    });
    server.warm_up();
    drop(root);
    server.serve(12 * OLD);
    step_to_the_end(&server.heap, 1000);
    assert_eq!(probes.alive(), 0);
    assert!(server.heap.enter(|cx| weak.upgrade(cx).is_none()));
}

#[test]
fn minor_cycles_do_not_put_off_the_idle_one() {
    let heap = threadless().idle_period(Duration::from_millis(200)).build();
    for () in until(|| whole_cycles(&heap) >= 3) {
        heap.request_minor_collection();
        step_to_the_end(&heap, 1000);
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn a_minor_cycle_frees_the_young_and_collect_frees_the_old() {
    let (heap, old, young) = (manual(), Probes::default(), Probes::default());
    let root = heap.enter(|cx| cx.root(old.make(cx)));
    minor_cycle(&heap);
    drop(root);
    heap.enter(|cx| _ = young.make(cx));
    minor_cycle(&heap);
    assert_eq!([old.alive(), young.alive()], [1, 0]);
    heap.collect();
    assert_eq!(old.alive(), 0);
}

#[test]
fn old_containers_and_handles_keep_young_objects() {
    let (heap, probes) = (manual(), Probes::default());
    heap.attach(|thread| {
        let cx = thread.safepoint();
        let holders = cx.keep(cx.alloc((
            GcVec::<Probe<'_>>::new(),
            GcMap::<usize, Probe<'_>>::new(),
            vec![GcCell::new(None::<Probe<'_>>)],
        )));
        let mut handle = cx.keep(None::<Probe<'_>>);
        for number in 1..200_usize {
            thread.blocking(|| minor_cycle(&heap));
            let cx = thread.safepoint();
            let (vec, map, cells) = Gc::as_ref(holders.get(cx));
            vec.push(cx, probes.make(cx));
            map.insert(cx, number, probes.make(cx));
            cells[0].set(cx, Some(probes.make(cx)));
            handle.set(cx, Some(probes.make(cx)));
            thread.blocking(|| minor_cycle(&heap));
            assert_eq!(probes.alive(), 4 * number);
        }
    });
}

#[test]
fn stores_without_end_take_bounded_memory_and_lose_nothing() {
    let (heap, probes) = (manual(), Probes::default());
    let cell = heap.enter(|cx| cx.root(cx.alloc(Box::new(GcCell::new(None::<Probe<'_>>)))));
    minor_cycle(&heap);
    cell.with(|cx, cell| {
        let probe = probes.make(cx);
        (0..200_000).for_each(|_| cell.set(cx, Some(probe)));
        cell.set(cx, Some(probes.make(cx)));
    });
    let before = whole_cycles(&heap);
    heap.request_minor_collection();
    step_to_the_end(&heap, 1000);
    assert_eq!((whole_cycles(&heap), probes.alive()), (before + 1, 1));
}

#[test]
fn what_old_objects_gain_still_counts_after_a_minor_cycle() {
    let heap = manual();
    let mutex = heap.enter(|cx| cx.stash(GcMutex::new(cx, (Vec::<u8>::new(), cx.charge(0)))));
    minor_cycle(&heap);
    heap.enter(|cx| {
        let mut contents = mutex.get(cx).lock(cx);
        contents.0.reserve(MIB as usize);
        contents.1.resize(cx, 2 * MIB as usize);
    });
    for _ in 0..3 {
        minor_cycle(&heap);
        let bytes = heap.stats().heap_bytes;
        assert!((3 * MIB..3 * MIB + 64 * KIB).contains(&bytes), "{bytes}");
    }
}
