//! Code that runs once after an object has died.

use std::collections::HashMap;
use std::sync::mpsc;

use gc_core::{GcMutex, Heap, project};

use super::support::{Tokens, every_step, manual_heap};

#[test]
fn cleanup_inside_nested_containers_runs_once_and_cannot_revive_its_object() {
    for heap in [manual_heap(), Heap::new()] {
        let (sender, revived) = mpsc::channel();
        let nest = heap.enter(|cx| {
            let target = cx.alloc(7u32);
            let (weak, heap) = (cx.weak_root(target), heap.downgrade());
            cx.add_cleanup(target, move || {
                let heap = heap.upgrade().unwrap();
                _ = sender.send(heap.enter(|cx| weak.upgrade(cx).is_some()));
            });
            let inner = HashMap::from([(0u8, vec![Some(Box::new(target))])]);
            cx.root(cx.alloc_slice([GcMutex::new(cx, inner)]))
        });
        heap.collect();
        assert_eq!(revived.try_iter().count(), 0);

        nest.with(|cx, nest| nest[0].lock(cx).clear());
        heap.collect();
        assert_eq!(revived.try_recv(), Ok(false));
        drop(heap);
        assert_eq!(revived.try_recv(), Err(mpsc::TryRecvError::Disconnected));
    }
}

#[test]
fn every_cleanup_on_a_part_waits_for_the_whole_object() {
    let heap = manual_heap();
    let (sender, ran) = mpsc::channel();
    let first = heap.enter(|cx| {
        let whole = cx.alloc([0u64; 4]);
        for index in 0..4 {
            let sender = sender.clone();
            let part = project!(whole, [index]);
            cx.add_cleanup(part, move || _ = sender.send(index));
        }
        cx.root(project!(whole, [0]))
    });
    heap.collect();
    assert_eq!(ran.try_iter().count(), 0);
    drop(first);
    heap.collect();
    let mut ran: Vec<_> = ran.try_iter().collect();
    ran.sort_unstable();
    assert_eq!(ran, [0, 1, 2, 3]);
}

#[test]
fn cleanup_added_during_a_cycle_waits_for_its_object() {
    for step in every_step() {
        let heap = manual_heap();
        let (sender, ran) = mpsc::channel();
        let root = step.interrupt(&heap, || {
            heap.enter(|cx| {
                let target = cx.alloc(0u8);
                cx.add_cleanup(target, move || _ = sender.send(()));
                cx.root(target)
            })
        });
        assert_eq!(ran.try_iter().count(), 0, "{step:?}");
        drop(root);
        heap.collect();
        assert_eq!(ran.try_iter().count(), 1, "{step:?}");
    }
}

#[test]
fn cleanup_of_a_live_object_runs_when_the_heap_is_dropped() {
    let heap = Heap::new();
    let (sender, ran) = mpsc::channel();
    let _root = heap.enter(|cx| {
        let (target, heap) = (cx.alloc(0u8), heap.downgrade());
        cx.add_cleanup(target, move || _ = sender.send(heap.upgrade()));
        cx.root(target)
    });
    drop(heap);
    assert_eq!(ran.try_iter().collect::<Vec<_>>(), [None]);
}

#[test]
fn cleanup_that_panics_does_not_stop_the_others() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let (sender, ran) = mpsc::channel();
    heap.enter(|cx| {
        for _ in 0..3 {
            let (sender, token) = (sender.clone(), tokens.make());
            cx.add_cleanup(cx.alloc(0u8), move || {
                _ = sender.send(());
                panic!("on purpose, holding token {}", { token }.id);
            });
        }
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
    assert_eq!(ran.try_iter().count(), 3);
}
