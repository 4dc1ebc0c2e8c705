use std::sync::Arc;

use gc_core::Heap;
use tokio::runtime::Builder;
use tokio::sync::Barrier;
use tokio::task::{JoinSet, yield_now};

use super::{collect_and_overwrite, push, values, while_collecting};
use crate::probes::Probes;

const TASKS: usize = 10_000;

#[test]
fn ten_thousand_tasks_hold_roots_across_awaits() {
    let heap = Heap::new();
    let runtime = Builder::new_multi_thread()
        .worker_threads(4)
        .build()
        .unwrap();
    let all_waiting = Arc::new(Barrier::new(TASKS + 1));
    let task = |id: u64| {
        let (heap, all_waiting) = (heap.clone(), all_waiting.clone());
        async move {
            let mut list = heap.enter(|cx| cx.root(push(cx, id, None)));
            all_waiting.wait().await;
            all_waiting.wait().await;
            for step in 1..4 {
                list = list.with(|cx, list| cx.root(push(cx, id + step, Some(list))));
                yield_now().await;
            }
            assert_eq!(
                list.with(|_, list| values(Some(list))),
                [id + 3, id + 2, id + 1, id]
            );
        }
    };
    while_collecting(&heap, || {
        runtime.block_on(async {
            let tasks: JoinSet<_> = (0..TASKS as u64).map(task).collect();
            all_waiting.wait().await;
            collect_and_overwrite(&heap);
            all_waiting.wait().await;
            tasks.join_all().await;
        });
    });
}

#[test]
fn cancelled_tasks_release_their_roots() {
    let (heap, probes) = (Heap::new(), Probes::default());
    let runtime = Builder::new_multi_thread()
        .worker_threads(2)
        .build()
        .unwrap();
    for _ in 0..TASKS {
        let root = heap.enter(|cx| cx.root(probes.make(cx)));
        runtime.spawn(async move {
            std::future::pending::<()>().await;
            drop(root);
        });
    }
    probes.assert_held_by(&heap, runtime);
}
