//! A collection of a heap whose pointers are in another crate's container, beside its twin in std.

#![forbid(unsafe_code)]

use std::collections::HashMap;
use std::hash::RandomState;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use gc_core::{Gogc, Heap};
use indexmap::IndexMap;
use smallvec::SmallVec;

fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("collect");
    for len in [100, 1_000_000] {
        group.throughput(Throughput::Elements(len));
        macro_rules! time {
            ($name:literal, $container:ty) => {
                let heap = Heap::builder().gogc(Gogc::Off).workers(0).build();
                let _root = heap.enter(|cx| {
                    let entries = (0..len).map(|key| (key, cx.alloc(key)));
                    cx.root(cx.alloc(<$container>::from_iter(entries)))
                });
                group.bench_function(BenchmarkId::new($name, len), |b| b.iter(|| heap.collect()));
            };
        }
        time!("Vec", Vec<_>);
        time!("SmallVec", SmallVec<[_; 4]>);
        time!("HashMap", HashMap<_, _>);
        time!("hashbrown", hashbrown::HashMap<_, _, RandomState>);
        time!("IndexMap", IndexMap<_, _>);
    }
}

criterion_group!(benches, bench);
criterion_main!(benches);
