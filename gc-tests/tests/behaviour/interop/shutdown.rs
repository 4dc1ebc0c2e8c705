//! Work that outlives the heap.

use gc_core::Heap;
use tokio::runtime::Builder;
use tokio::sync::oneshot;
use tokio::task::{JoinSet, yield_now};

use crate::bounds::{Watchdog, until};
use crate::probes::Probes;

#[test]
fn roots_and_stashes_of_a_dropped_heap_say_so_and_are_harmless() {
    let (heap, probes) = (Heap::new(), Probes::default());
    let (root, stash) = heap.enter(|cx| (cx.root(probes.make(cx)), cx.stash(probes.make(cx))));
    let weak = heap.downgrade();
    assert_eq!(root.try_with(|cx, _| stash.get(cx).0), Some(1));
    drop(heap);
    assert_eq!(
        (root.try_with(|_, probe| probe.0), probes.alive()),
        (None, 0)
    );
    assert!(root.heap().is_none() && weak.upgrade().is_none());
    drop((root.clone(), stash.clone()));
}

#[test]
fn heap_lasts_until_a_scope_that_was_let_in_has_ended() {
    let (heap, probes) = (Heap::new(), Probes::default());
    let root = heap.enter(|cx| cx.root(probes.make(cx)));
    let alive = root.try_with(|cx, _| {
        drop(heap);
        probes.make(cx);
        probes.alive()
    });
    assert_eq!((alive, probes.alive()), (Some(2), 0));
}

#[test]
fn tasks_that_race_with_the_heaps_drop_end_with_no_panic() {
    let _watchdog = Watchdog::start();
    // With one worker their scopes never overlap, which could keep the heap alive.
    let runtime = Builder::new_multi_thread().worker_threads(1).build();
    let runtime = runtime.unwrap();
    for _ in 0..20 {
        let (heap, probes) = (Heap::new(), Probes::default());
        let root = heap.enter(|cx| cx.root(probes.make(cx)));
        runtime.block_on(async {
            let mut tasks = JoinSet::new();
            for _ in 0..4 {
                let (root, (start, started)) = (root.clone(), oneshot::channel());
                tasks.spawn(async move {
                    start.send(root.try_with(|_, probe| probe.0)).unwrap();
                    for () in until(|| root.try_with(|cx, probe| _ = cx.alloc(probe)).is_none()) {
                        yield_now().await;
                    }
                });
                assert_eq!(started.await, Ok(Some(0)));
            }
            drop(heap);
            tasks.join_all().await;
        });
        assert_eq!(probes.alive(), 0);
    }
}
