//! Saving and loading a list through postcard, beside the same nodes in a `Vec`, linked by index.

#![forbid(unsafe_code)]

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use gc_core::{Gc, GcCell, Heap, Save, Trace};
use serde::{Deserialize, Serialize};

#[derive(Trace, Save)]
struct Node<'gc> {
    key: u64,
    next: GcCell<Option<Gc<'gc, Self>>>,
}

#[derive(Serialize, Deserialize)]
struct Indexed {
    key: u64,
    next: Option<u32>,
}

fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("saving");
    for len in [100, 1_000_000] {
        group.throughput(Throughput::Elements(len));
        let id = |name: &str| BenchmarkId::new(name, len);

        let plain = Vec::from_iter((0..len).map(|key| Indexed {
            key,
            next: Some(key as u32 + 1),
        }));
        let bytes = postcard::to_stdvec(&plain).unwrap();
        group.bench_function(id("save/vec"), |b| {
            b.iter(|| postcard::to_stdvec(&plain).unwrap())
        });
        group.bench_function(id("load/vec"), |b| {
            b.iter(|| postcard::from_bytes::<Vec<Indexed>>(&bytes).unwrap())
        });

        for (shape, is_ring) in [("list", false), ("ring", true)] {
            let heap = Heap::new();
            let first = heap.enter(|cx| {
                let node = |next, key| {
                    cx.alloc(Node {
                        key,
                        next: GcCell::new(next),
                    })
                };
                let last = node(None, 0);
                let first = (1..len).fold(last, |next, key| node(Some(next), key));
                last.next.set(cx, is_ring.then_some(first));
                cx.root(first)
            });
            let save = || {
                let saved = heap.enter(|cx| cx.save(&first.get(cx)));
                postcard::to_stdvec(&saved.unwrap()).unwrap()
            };
            let bytes = save();
            group.bench_function(id(&format!("save/{shape}")), |b| b.iter(save));
            group.bench_function(id(&format!("load/{shape}")), |b| {
                b.iter(|| {
                    let saved = postcard::from_bytes(&bytes).unwrap();
                    heap.enter(|cx| cx.load::<Gc<Node>>(saved).unwrap().key)
                })
            });
        }
    }
}

criterion_group!(benches, bench);
criterion_main!(benches);
