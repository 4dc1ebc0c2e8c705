//! What small heaps, waking a worker, tracked roots and the allocation profile cost, each beside
//! plain Rust. The profile's rows need `--features profile`.

#![forbid(unsafe_code)]

use std::hint::black_box;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion};
use gc_core::{Heap, Phase};

/// Makes this many heaps of one object each, and drops them.
fn lives(criterion: &mut Criterion, count: usize) {
    let mut group = criterion.benchmark_group("lives");
    let tenant = |number| {
        let heap = Heap::new();
        (heap.enter(|cx| cx.root(cx.alloc(number))), heap)
    };
    group.bench_function(BenchmarkId::new("Heap", count), |bencher| {
        bencher.iter(|| Vec::from_iter((0..count).map(tenant)));
    });
    group.bench_function(BenchmarkId::new("Vec<Box>", count), |bencher| {
        bencher.iter(|| Vec::from_iter((0..count).map(|number| vec![Box::new(number)])));
    });
}

/// Has a worker run a whole cycle of each of this many heaps in turn.
fn wake(criterion: &mut Criterion, count: usize) {
    let mut group = criterion.benchmark_group("wake");
    let heaps = Vec::from_iter((0..count).map(|_| Heap::builder().workers(1).build()));
    (heaps.iter()).for_each(|heap| heap.enter(|cx| _ = cx.alloc(0u8)));
    let mut turns = heaps.iter().cycle();
    group.bench_function(BenchmarkId::new("Heap", count), |bencher| {
        bencher.iter(|| {
            let heap = turns.next().expect("there is a heap");
            let before = heap.stats().cycles;
            heap.request_collection();
            while heap.phase() != Phase::Off || heap.stats().cycles == before {
                thread::yield_now();
            }
        });
    });
    let ((ask, asked), (answer, answered)) = (mpsc::channel(), mpsc::channel());
    thread::spawn(move || asked.iter().try_for_each(|()| answer.send(())));
    group.bench_function(BenchmarkId::new("channel", count), |bencher| {
        bencher.iter(|| (ask.send(()), answered.recv()));
    });
}

fn roots(criterion: &mut Criterion, count: usize) {
    let mut group = criterion.benchmark_group("roots");
    for (name, tracks) in [("untracked", false), ("tracked", true)] {
        let heap = Heap::builder().track_roots(tracks).build();
        let root = heap.enter(|cx| cx.root(cx.alloc(0u64)));
        group.bench_function(BenchmarkId::new(name, count), |bencher| {
            bencher.iter(|| root.with(|cx, gc| Vec::from_iter((0..count).map(|_| cx.root(gc)))));
        });
    }
    let shared = Arc::new(0u64);
    group.bench_function(BenchmarkId::new("Arc", count), |bencher| {
        bencher.iter(|| Vec::from_iter((0..count).map(|_| shared.clone())));
    });
}

/// Allocates this many objects of 32 bytes in a scope.
fn profile(criterion: &mut Criterion, count: usize) {
    let mut group = criterion.benchmark_group("profile");
    for (name, builder) in [
        ("off", Heap::builder()),
        #[cfg(feature = "profile")]
        ("512 KiB", Heap::builder().profile_allocations(512 << 10)),
    ] {
        let heap = builder.build();
        group.bench_function(BenchmarkId::new(name, count), |bencher| {
            bencher
                .iter(|| heap.enter(|cx| (0..count).for_each(|n| _ = black_box(cx.alloc([n; 4])))));
        });
    }
    group.bench_function(BenchmarkId::new("Box", count), |bencher| {
        bencher.iter(|| (0..count).for_each(|n| _ = black_box(Box::new([n; 4]))));
    });
}

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(50))
        .measurement_time(Duration::from_millis(200))
        .sample_size(10)
        .nresamples(1001)
        .configure_from_args();
    for (heaps, objects) in [(1, 100), (1000, 100_000)] {
        lives(&mut criterion, heaps);
        wake(&mut criterion, heaps);
        roots(&mut criterion, objects);
        profile(&mut criterion, objects);
    }
    criterion.final_summary();
}
