//! What is reachable survives, whatever its shape and history, and the rest is freed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use gc_core::{Gc, GcCell, GcMutex, GcOnce, Heap, Phase, Root, Rootable, Trace, Tracer};

use super::support::{Token, Tokens, assert_panics, every_step, manual_heap};

#[derive(Trace)]
struct Link<'gc>(Option<Gc<'gc, Link<'gc>>>);

#[test]
fn list_of_ten_million_is_marked_and_freed() {
    const LEN: u64 = 10_000_000;
    let heap = manual_heap();
    let head = heap.enter(|cx| {
        let last = cx.alloc(Link(None));
        cx.root((1..LEN).fold(last, |next, _| cx.alloc(Link(Some(next)))))
    });
    heap.collect();
    assert_eq!(heap.stats().freed_objects, 0);
    let len = head.with(|_, head| std::iter::successors(Some(head), |link| link.0).count());
    assert_eq!(len as u64, LEN);

    drop(head);
    heap.collect();
    assert_eq!(heap.stats().freed_objects, LEN);
}

#[test]
fn long_list_with_destructors_is_dropped_without_recursion() {
    #[derive(Trace)]
    struct Owner<'gc>(Token, Option<Gc<'gc, Owner<'gc>>>);

    let (heap, tokens) = (Heap::new(), Tokens::default());
    heap.enter(|cx| {
        (0..200_000).fold(None, |next, _| Some(cx.alloc(Owner(tokens.make(), next))));
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
}

#[test]
fn unreachable_cycle_is_freed() {
    #[derive(Trace)]
    struct Ring<'gc>(Token, GcCell<Option<Gc<'gc, Ring<'gc>>>>);

    let (heap, tokens) = (manual_heap(), Tokens::default());
    let root = heap.enter(|cx| {
        let first = cx.alloc(Ring(tokens.make(), GcCell::new(None)));
        let second = cx.alloc(Ring(tokens.make(), GcCell::new(Some(first))));
        first.1.set(cx, Some(second));
        cx.root(first)
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 2);
    drop(root);
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
}

/// While it is armed, its `trace` panics before it reports the pointer.
struct Mine<'gc> {
    armed: Arc<AtomicBool>,
    hidden: Gc<'gc, Token>,
}

// SAFETY: it reports its pointer, or else does not return.
unsafe impl<'gc> Trace<'gc> for Mine<'gc> {
    fn trace(&self, tracer: &mut Tracer) {
        if self.armed.load(SeqCst) {
            // This skips the panic hook, which would print from the collector's threads.
            std::panic::resume_unwind(Box::new("the mine went off"));
        }
        self.hidden.trace(tracer);
    }
}

// SAFETY: only the brand changes.
unsafe impl Rootable for Mine<'_> {
    type Of<'a> = Mine<'a>;
}

#[test]
fn trace_that_panics_in_the_marker_frees_nothing_live() {
    for heap in [manual_heap(), Heap::new()] {
        let (tokens, armed) = (Tokens::default(), Arc::new(AtomicBool::new(false)));
        let (root, weak) = heap.enter(|cx| {
            let mine = || Mine {
                armed: armed.clone(),
                hidden: cx.alloc(tokens.make()),
            };
            let mines = cx.alloc((cx.alloc(mine()), GcMutex::new(cx, mine())));
            cx.alloc(tokens.make());
            (cx.root(mines), cx.weak_root(mines.0.hidden))
        });

        armed.store(true, SeqCst);
        for _ in 0..3 {
            assert!(tokens.alive_after_collecting(&heap) >= 2);
            heap.enter(|cx| assert_eq!(weak.upgrade(cx).map(|token| token.id), Some(0)));
        }
        armed.store(false, SeqCst);
        assert_eq!(tokens.alive_after_collecting(&heap), 2);
        root.with(|cx, mines| assert_eq!(mines.1.lock(cx).hidden.id, 1));
    }
}

#[test]
fn trace_that_panics_in_the_barrier_stores_nothing_and_frees_nothing_live() {
    let mut panics = 0;
    for step in every_step() {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        let root: Root<(Gc<Token>, GcOnce<Mine>)> =
            heap.enter(|cx| cx.root(cx.alloc((cx.alloc(tokens.make()), GcOnce::new()))));
        step.interrupt(&heap, || {
            if heap.phase() != Phase::Off {
                let armed = Arc::new(AtomicBool::new(true));
                assert_panics("the mine went off", || {
                    root.with(|cx, pair| {
                        _ = pair.1.set(
                            cx,
                            Mine {
                                armed,
                                hidden: pair.0,
                            },
                        )
                    });
                });
                panics += 1;
            }
        });
        assert_eq!(tokens.alive_after_collecting(&heap), 1, "{step:?}");
        assert!(root.with(|_, pair| pair.1.get().is_none()));
    }
    assert!(panics > 0);
}

#[test]
fn slot_that_lay_free_for_hundreds_of_cycles_is_scanned_when_reused() {
    #[derive(Trace)]
    struct Holder<'gc>(Token, Gc<'gc, Token>);

    // Marks are bytes, so the dead object's last mark comes round again about here.
    for idle_cycles in 251..=257 {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        let hold =
            || heap.enter(|cx| cx.root(cx.alloc(Holder(tokens.make(), cx.alloc(tokens.make())))));
        let (_neighbour, first) = (hold(), hold());
        heap.collect();
        let slot = first.addr();
        drop(first);
        (0..idle_cycles).for_each(|_| heap.collect());

        let second = hold();
        assert_eq!(second.addr(), slot, "the slot was not reused");
        assert_eq!(tokens.alive_after_collecting(&heap), 4);
        assert_eq!(tokens.alive_after_collecting(&heap), 4);
        drop(second);
        assert_eq!(tokens.alive_after_collecting(&heap), 2);
    }
}
