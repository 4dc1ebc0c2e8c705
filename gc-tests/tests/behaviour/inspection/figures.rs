//! The peak, the collector's share, stalls and a scope's age are what happened.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{env, thread};

use gc_core::{Collector, CpuTimes, Gc, GcMutex, Gogc, Heap, Mutator, Phase, Trace};

use super::observer::observed;
use super::{churn, quiet_heap, rooted_list};

const IN_CHILD: &str = "GC_TESTS_FIGURES_CHILD";

/// Allocates one private object of this many MiB, and then a small one, at which it is paced.
fn grow(cx: &Mutator<'_>, mebibytes: usize) {
    cx.alloc_slice_copy(&vec![0u8; mebibytes << 20]);
    cx.alloc(0u64);
}

/// Has the heap reach 32 MiB and fall again, with no cycle due.
fn spike(heap: &Heap) {
    heap.enter(|cx| grow(cx, 32));
    heap.enter(|cx| grow(cx, 1));
    assert_eq!(heap.stats().heap_bytes >> 20, 1);
}

fn step_until(heap: &Heap, done: impl Fn() -> bool) {
    assert!((0..10_000).any(|_| done() || heap.step_once(1 << 20) && done()));
}

#[test]
fn peak_of_a_scope_that_held_its_cycle_up_and_was_rewound_is_in_that_cycles_line() {
    let (heap, records) = observed(Heap::builder().workers(0));
    heap.enter(|cx| {
        grow(cx, 32);
        assert_ne!(heap.phase(), Phase::Off);
    });
    heap.collect();

    let [held, next] = [(); 2].map(|()| records.try_recv().unwrap());
    assert_eq!([held.heap_end >> 20, held.heap_peak >> 20], [0, 32]);
    assert!(held.to_string().contains("->32->0 MB"), "{held}");
    assert!(next.to_string().contains(" 0->0->0 MB"), "{next}");
    assert_eq!(heap.stats().peak_heap_bytes, held.heap_peak);
}

#[test]
fn peak_before_a_cycle_or_during_a_sweep_is_in_the_next_line() {
    let (heap, records) = observed(Heap::builder().workers(0).gogc(Gogc::Off));
    spike(&heap);
    heap.request_collection();
    step_until(&heap, || heap.stats().cycles == 1);
    spike(&heap);
    heap.collect();

    let lines = Vec::from_iter(records.try_iter().map(|record| record.to_string()));
    assert_eq!(lines.len(), 2);
    assert!(
        lines.iter().all(|line| line.contains(" 1->32->0 MB")),
        "{lines:?}"
    );
}

/// Runs the calling test again, and returns the first peak that it traces. In that child it runs
/// `body`, and returns `None`.
fn traced_peak(body: impl FnOnce()) -> Option<String> {
    if env::var_os(IN_CHILD).is_some() {
        body();
        return None;
    }
    let mut child = crate::limits::child::this_test(&[])
        .env(IN_CHILD, "1")
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    let line = lines.find_map(|line| Some(line.unwrap().strip_prefix("gc-core @")?.to_owned()));
    child.kill().unwrap();
    child.wait().unwrap();
    let line = line.expect("no peak was traced");
    let (time, peak) = line.split_once("s: ").unwrap();
    time.parse::<f64>().unwrap();
    Some(peak.to_owned())
}

fn spiked_heap() -> Heap {
    let heap = Heap::builder()
        .gogc(Gogc::Off)
        .workers(0)
        .gctrace(true)
        .build();
    spike(&heap);
    heap
}

#[test]
fn peak_that_no_cycle_saw_is_traced_as_the_heap_is_dropped() {
    if let Some(peak) = traced_peak(|| drop(spiked_heap())) {
        assert_eq!(peak, "32 MB peak");
    }
}

#[test]
fn peak_that_no_cycle_saw_is_traced_by_a_flush() {
    if let Some(peak) = traced_peak(|| Box::leak(Box::new(spiked_heap())).flush_reports()) {
        assert_eq!(peak, "32 MB peak");
    }
}

#[test]
fn peak_is_traced_before_a_process_is_killed_in_a_scope() {
    let stay_in_scope = || {
        Heap::builder().gctrace(true).build().enter(|cx| {
            grow(cx, 32);
            // The parent kills it long before, unless the line never comes.
            thread::sleep(Duration::from_secs(60));
            std::process::exit(0)
        })
    };
    if let Some(peak) = traced_peak(stay_in_scope) {
        assert_eq!(peak, "32 MB peak");
    }
}

#[test]
fn peak_is_traced_while_a_full_stop_waits_and_no_worker_is_awake() {
    let grow_slowly = || {
        let builder = Heap::builder().collector(Collector::StopTheWorld);
        builder.huge_pages(false).gctrace(true).build().enter(|cx| {
            for _ in 0..10_000 {
                (0..32).for_each(|_| _ = cx.alloc([0u8; 1024]));
                thread::sleep(Duration::from_millis(1));
            }
            std::process::exit(0)
        })
    };
    if let Some(peak) = traced_peak(grow_slowly) {
        let mebibytes = peak.strip_suffix(" MB peak").unwrap();
        assert!(mebibytes.parse::<u64>().unwrap() >= 4);
    }
}

#[test]
fn percentage_has_assists_workers_and_pauses_on_every_core_but_no_sweeping_or_idle_marking() {
    for builder in [
        Heap::builder().workers(0),
        Heap::builder().workers(1),
        Heap::builder(),
    ] {
        let (heap, records) = observed(builder.min_heap(256 << 10));
        churn(&heap, || heap.stats().cycles >= 5);
        heap.collect();

        let mut cpu = CpuTimes::default();
        for record in records.try_iter() {
            cpu += record.cpu;
            let cores = record.cores as u32;
            let taken = cpu.assist + cpu.background + cpu.pause * cores;
            let there_was = (record.start + record.mark + record.paused()) * cores;
            let share = taken.div_duration_f64(there_was).min(1.0);
            assert!((record.cpu_fraction - share).abs() < 1e-9, "{record:?}");
        }
        assert!(!cpu.sweep.is_zero());
    }
}

#[test]
fn oldest_scope_ages_from_when_a_cycle_first_waits_for_it_until_it_ends() {
    let heap = quiet_heap();
    heap.enter(|_| {
        assert_eq!(heap.stats().oldest_scope, Duration::ZERO);
        let before = Instant::now();
        heap.request_collection();
        thread::scope(|threads| _ = threads.spawn(|| heap.step(Duration::MAX)));
        let after = Instant::now();
        while after.elapsed().is_zero() {}
        let (least, age, most) = (after.elapsed(), heap.stats().oldest_scope, before.elapsed());
        assert!((least..=most).contains(&age), "{least:?} {age:?} {most:?}");
    });
    assert_eq!(
        (heap.stats().oldest_scope, heap.stats().cycles),
        (Duration::ZERO, 0)
    );
}

#[derive(Trace)]
struct Stack<'gc>(GcMutex<'gc, Vec<Gc<'gc, u64>>>);

#[test]
fn retracing_a_mutex_is_one_stall() {
    let heap = quiet_heap();
    let stack = heap.enter(|cx| cx.root(cx.alloc(Stack(GcMutex::new(cx, Vec::new())))));
    let write = || {
        heap.enter(|cx| stack.get(cx).0.lock(cx).clear());
        heap.stats()
    };
    heap.request_collection();
    step_until(&heap, || heap.phase() == Phase::Prepare);
    let before = write();
    step_until(&heap, || heap.phase() == Phase::Mark);
    let [retraced, again] = [write(), write()];

    let counts = [&before, &retraced, &again].map(|stats| stats.stalls.count());
    assert_eq!(counts, [0, 1, 1]);
    assert_eq!(retraced.assist_time, retraced.stalls.total());
}

#[test]
fn collect_is_no_stall_but_the_threads_later_assists_are() {
    let heap = Heap::builder().workers(0).min_heap(256 << 10).build();
    let _kept = rooted_list(&heap, 1_000);
    heap.collect();
    let stats = heap.stats();
    let lost = stats.assist_time + stats.sweep_time + stats.throttle_time + stats.gate_time;
    assert_eq!((stats.stalls.count(), lost), (0, Duration::ZERO));
    assert!(!stats.cpu.assist.is_zero());

    churn(&heap, || heap.stats().cycles >= 3);
    assert!(heap.stats().stalls.count() > 0);
}
