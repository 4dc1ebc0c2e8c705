//! The write-once cell, and cycles built with no `Option`.

use std::thread;

use gc_core::{Gc, GcCell, GcOnce, Late, Root, Trace};

use super::support::{Token, Tokens, assert_panics, every_step, manual_heap};

#[test]
fn second_value_is_handed_back() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    heap.enter(|cx| {
        let once = cx.alloc(GcOnce::new());
        assert!(once.get().is_none());
        assert!(once.set(cx, tokens.make()).is_ok());
        assert_eq!(once.set(cx, tokens.make()).map_err(|back| back.id), Err(1));
        assert_eq!(once.get_or_init(cx, || unreachable!()).id, 0);
        assert_eq!(tokens.alive(), 1);
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
}

#[test]
fn racing_initialisers_agree_on_one_value() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let cells: Root<[GcOnce<Token>]> =
        heap.enter(|cx| cx.root(cx.alloc_slice_fn(2000, |_| GcOnce::new())));
    let fill = || -> Vec<usize> {
        cells.with(|cx, cells| {
            let id = |once: &GcOnce<Token>| once.get_or_init(cx, || tokens.make()).id;
            cells.iter().map(id).collect()
        })
    };
    thread::scope(|threads| {
        let other = threads.spawn(fill);
        assert_eq!(fill(), other.join().unwrap());
    });
    assert_eq!(tokens.alive(), 2000);
}

#[test]
fn value_moved_into_a_scanned_cell_survives() {
    for (step, once_first) in every_step().flat_map(|step| [(step, true), (step, false)]) {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        let make_once = || -> Root<GcOnce<Vec<Gc<Token>>>> {
            heap.enter(|cx| cx.root(cx.alloc(GcOnce::new())))
        };
        let early = once_first.then(make_once);
        let source = heap.enter(|cx| cx.root(cx.alloc(GcCell::new(Some(cx.alloc(tokens.make()))))));
        let once = early.unwrap_or_else(make_once);
        step.interrupt(&heap, || {
            once.with(|cx, once| {
                once.get_or_init(cx, || Vec::from_iter(source.get(cx).swap(cx, None)));
            });
        });
        assert_eq!(tokens.alive(), 1, "{step:?}");
    }
}

#[derive(Trace)]
struct Parent<'gc> {
    token: Token,
    child: Gc<'gc, Child<'gc>>,
}

#[derive(Trace)]
struct Child<'gc> {
    token: Token,
    parent: Late<'gc, Parent<'gc>>,
}

#[test]
fn cyclic_value_lives_through_either_end_and_dies_whole() {
    for step in every_step().take(10) {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        let child = step.interrupt(&heap, || {
            heap.enter(|cx| {
                let parent = cx.new_cyclic(|parent| Parent {
                    token: tokens.make(),
                    child: cx.alloc(Child {
                        token: tokens.make(),
                        parent,
                    }),
                });
                assert!(Gc::ptr_eq(Late::gc(parent.child.parent), parent));
                cx.root(parent.child)
            })
        });
        assert_eq!(tokens.alive_after_collecting(&heap), 2, "{step:?}");
        let ids = child.with(|_, child| (child.parent.token.id, child.parent.child.token.id));
        assert_eq!(ids, (0, 1));
        drop(child);
        assert_eq!(tokens.alive_after_collecting(&heap), 0, "{step:?}");
    }
}

#[test]
fn pointer_to_a_value_that_was_never_built_cannot_be_followed() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let mut escaped = None;
    heap.enter(|cx| {
        assert_panics("before `new_cyclic` had built its value", || {
            cx.new_cyclic(|late: Late<Token>| {
                escaped = Some(cx.stash(late));
                assert_eq!(late.id, 0);
                tokens.make()
            })
        });
    });
    heap.collect();
    heap.enter(|cx| assert!(Late::try_gc(escaped.unwrap().get(cx)).is_none()));
    assert_eq!(tokens.made(), 0);
}
