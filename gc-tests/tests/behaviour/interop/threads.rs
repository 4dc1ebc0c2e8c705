use std::thread;

use gc_core::{GcCell, Heap, Phase};
use rayon::prelude::*;

use super::{List, collect_and_overwrite, push, values, while_collecting};
use crate::bounds::until_cycles;

#[test]
fn thousand_threads_come_and_go() {
    let heap = Heap::new();
    let list = heap.enter(|cx| cx.root(cx.alloc(GcCell::<List>::new(None))));
    let visit = |id| {
        list.with(|cx, list| {
            (0..100).fold(None, |garbage, _| Some(push(cx, u64::MAX, garbage)));
            list.update(cx, |head| Some(push(cx, id, head)));
        });
    };
    while_collecting(&heap, || {
        for wave in 0..50 {
            thread::scope(|threads| {
                for id in wave * 20..(wave + 1) * 20 {
                    threads.spawn(move || visit(id));
                }
            });
        }
    });

    collect_and_overwrite(&heap);
    let mut ids = list.with(|_, list| values(list.get()));
    ids.sort_unstable();
    assert_eq!(ids, Vec::from_iter(0..1000));
    heap.collect();
    let stats = heap.stats();
    assert_eq!(
        stats.allocated_objects - stats.freed_objects,
        1001,
        "a thread that left kept garbage"
    );
}

#[test]
fn rayon_reads_unrooted_objects_inside_a_scope() {
    let heap = Heap::new();
    while_collecting(&heap, || {
        for _ in 0..20 {
            heap.enter(|cx| {
                let links = cx.alloc_slice_fn(10_000, |index| push(cx, index as u64, None));
                let sum: u64 = links.par_iter().map(|link| link.value).sum();
                assert_eq!(sum, (0..10_000).sum::<u64>());
            });
        }
    });
}

#[test]
fn rayon_allocates_through_a_shared_scope() {
    let heap = Heap::new();
    let build = || {
        heap.enter(|cx| {
            let shared = cx.share();
            let make = |value| shared.enter(|cx| push(cx, value, Some(push(cx, !value, None))));
            let links: Vec<_> = (0..2000).into_par_iter().map(make).collect();
            cx.root(cx.alloc_slice(links))
        })
    };
    let batches = while_collecting(&heap, || [(); 20].map(|()| build()));
    collect_and_overwrite(&heap);
    for batch in batches {
        batch.with(|_, links| {
            for (value, &link) in (0..).zip(links.iter()) {
                assert_eq!(values(Some(link)), [value, !value]);
            }
        });
    }
}

#[test]
fn scoped_threads_mutate_through_a_shared_scope_in_every_phase() {
    let heap = Heap::builder().workers(0).build();
    let list = heap.enter(|cx| cx.root(cx.alloc(GcCell::<List>::new(None))));
    let (mut pushed, mut phases) = (0, Vec::new());
    for () in until_cycles(&heap, 3) {
        if heap.phase() == Phase::Off {
            heap.request_collection();
        }
        phases.push(heap.phase());
        list.with(|cx, list| {
            let shared = cx.share();
            thread::scope(|threads| {
                for value in pushed..pushed + 3 {
                    threads.spawn(move || {
                        shared.enter(|cx| list.update(cx, |head| Some(push(cx, value, head))))
                    });
                }
            });
        });
        pushed += 3;
        heap.step_once(64);
    }
    assert!(phases.contains(&Phase::Mark));

    collect_and_overwrite(&heap);
    let mut found = list.with(|_, list| values(list.get()));
    found.sort_unstable();
    assert_eq!(found, Vec::from_iter(0..pushed));
}
