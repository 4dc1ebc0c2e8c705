//! Entering the heap, from many threads and within other scopes.

use std::sync::mpsc;
use std::thread;

use gc_core::{Collector, ConfigError, Gc, GcCell, Heap, Phase, Root, Trace};

use super::support::{Tokens, assert_panics, manual_heap};
use crate::bounds::{Watchdog, receive, step_to_the_end};

#[test]
fn introductory_sample_builds_a_list() -> Result<(), ConfigError> {
    #[derive(Trace)]
    struct Node<'gc> {
        key: u64,
        next: GcCell<Option<Gc<'gc, Node<'gc>>>>,
    }

    let heap = Heap::from_env()?;
    let head: Root<Node<'static>> = heap.enter(|cx| {
        cx.root(cx.alloc(Node {
            key: 0,
            next: GcCell::new(None),
        }))
    });
    heap.enter(|cx| {
        let head = head.get(cx);
        let node = cx.alloc(Node {
            key: 1,
            next: GcCell::new(head.next.get()),
        });
        head.next.set(cx, Some(node));
    });

    heap.collect();
    let keys: Vec<_> = head.with(|_, head| {
        let nodes = std::iter::successors(Some(head), |node| node.next.get());
        nodes.map(|node| node.key).collect()
    });
    assert_eq!(keys, [0, 1]);
    Ok(())
}

#[test]
fn scope_may_wait_for_a_thread_that_is_about_to_enter() {
    let _watchdog = Watchdog::start();
    for collector in [Collector::Concurrent, Collector::StopTheWorld] {
        let heap = Heap::builder().collector(collector).min_heap(64 << 10);
        let (heap, tokens) = (heap.build(), Tokens::default());
        // Enough to want several cycles, none of which can end while the outer scope is open.
        let churn = || {
            (0..1000)
                .map(|_| heap.enter(|cx| cx.root(cx.alloc([1u64; 32])).get(cx)[0]))
                .sum::<u64>()
        };
        heap.enter(|cx| {
            let held = cx.alloc(tokens.make());
            heap.request_collection();
            let (sender, receiver) = mpsc::channel();
            thread::scope(|threads| {
                threads.spawn(|| sender.send(churn()));
                assert_eq!(receive(&receiver), 1000);
                assert_eq!(threads.spawn(churn).join().unwrap(), 1000);
            });
            assert_eq!((held.id, tokens.alive()), (0, 1), "{collector:?}");
        });
        assert_eq!(tokens.alive_after_collecting(&heap), 0, "{collector:?}");
    }
}

#[test]
fn collecting_inside_a_scope_panics_and_leaves_the_heap_usable() {
    let _watchdog = Watchdog::start();
    let (heap, other, tokens) = (Heap::new(), Heap::new(), Tokens::default());
    heap.enter(|cx| {
        cx.alloc(tokens.make());
        let expected = "`Heap::collect` was called inside a scope";
        assert_panics(expected, || heap.collect());
        other.enter(|_| assert_panics(expected, || heap.collect()));
        other.collect();
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
}

#[test]
fn panic_ends_the_scope() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    assert_panics("on purpose", || {
        heap.enter(|cx| {
            cx.alloc(tokens.make());
            heap.enter(|_| panic!("on purpose"));
        })
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
}

#[test]
fn only_the_outermost_scope_is_asked_to_yield() {
    let heap = manual_heap();
    heap.enter(|cx| {
        assert!(!cx.should_yield());
        heap.request_collection();
        thread::scope(|threads| _ = threads.spawn(|| step_to_the_end(&heap, 1)));
        assert_eq!(heap.phase(), Phase::Prepare);
        heap.enter(|inner| assert!(!inner.should_yield()));
        assert!(cx.should_yield());
    });
    heap.enter(|cx| assert!(!cx.should_yield()));
}

#[test]
fn scopes_of_two_heaps_interleave() {
    let (heaps, tokens) = ([manual_heap(), manual_heap()], Tokens::default());
    let roots = heaps[0].enter(|first| {
        let before = first.alloc(tokens.make());
        let second = heaps[1].enter(|second| {
            first.alloc(tokens.make());
            second.root(second.alloc(tokens.make()))
        });
        assert_eq!(tokens.alive_after_collecting(&heaps[1]), 3);
        [first.root(before), second]
    });
    assert_eq!(tokens.alive_after_collecting(&heaps[0]), 2);
    assert_eq!(roots.map(|root| root.with(|_, token| token.id)), [0, 2]);
}
