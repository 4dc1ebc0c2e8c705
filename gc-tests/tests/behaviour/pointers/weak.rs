//! Weak pointers and weak roots.

use std::thread;

use gc_core::{Gc, GcCell, Heap, Root, WeakRoot, project};

use super::support::{Token, Tokens, busy_heap, every_step, manual_heap};
use crate::bounds::until_cycles;

fn watched(heap: &Heap, tokens: &Tokens) -> (Root<Token>, WeakRoot<Token>) {
    heap.enter(|cx| {
        let token = cx.alloc(tokens.make());
        (cx.root(token), cx.weak_root(token))
    })
}

fn id_of(heap: &Heap, weak: &WeakRoot<Token>) -> Option<usize> {
    heap.enter(|cx| weak.upgrade(cx).map(|token| token.id))
}

#[test]
fn weak_root_upgrades_while_its_target_lives_and_never_after() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let (root, weak) = watched(&heap, &tokens);
    // Long enough for the cycles' one-byte names to come round again.
    let check = |expected| {
        for _ in 0..300 {
            heap.collect();
            assert_eq!(id_of(&heap, &weak.clone()), expected);
        }
    };
    check(Some(0));
    drop(root);
    check(None);
    assert_eq!(tokens.alive(), 0);
}

#[test]
fn upgrade_during_a_cycle_fails_or_saves_all_that_the_target_reaches() {
    let mut outcomes = Vec::new();
    for step in every_step() {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        let weak = heap.enter(|cx| cx.weak_root(cx.alloc(cx.alloc(tokens.make()))));
        let saved = step.interrupt(&heap, || {
            heap.enter(|cx| weak.upgrade(cx).map(|outer| cx.root(outer)))
        });
        assert_eq!(tokens.alive(), usize::from(saved.is_some()), "{step:?}");
        heap.enter(|cx| assert_eq!(weak.upgrade(cx).is_some(), saved.is_some()));
        outcomes.push(saved.is_some());
    }
    outcomes.dedup();
    assert_eq!(outcomes, [true, false]);
}

#[test]
fn weak_pointer_made_during_a_cycle_follows_its_target() {
    for step in every_step() {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        let (root, weak) = step.interrupt(&heap, || watched(&heap, &tokens));
        assert_eq!(id_of(&heap, &weak), Some(0), "{step:?}");
        drop(root);
        heap.collect();
        assert_eq!((id_of(&heap, &weak), tokens.alive()), (None, 0), "{step:?}");
    }
}

#[test]
fn dead_weak_pointer_never_matches_a_new_object_in_the_same_slot() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let _neighbour = watched(&heap, &tokens);
    let weak = heap.enter(|cx| {
        let old = cx.alloc(tokens.make());
        let weak = cx.downgrade(old);
        assert!(weak.is(old) && !weak.is_dead() && weak.ptr_eq(cx.downgrade(old)));
        cx.stash(weak)
    });
    heap.collect();
    heap.enter(|cx| {
        let (weak, new) = (weak.get(cx), cx.alloc(tokens.make()));
        assert_eq!(weak.addr(), Gc::addr(new), "the slot was not reused");
        assert!(weak.is_dead() && !weak.is(new) && weak.upgrade(cx).is_none());
        assert!(weak.ptr_eq(weak) && !weak.ptr_eq(cx.downgrade(new)));
    });
}

#[test]
fn weak_pointer_in_a_cell_does_not_keep_its_target() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let cell = heap.enter(|cx| {
        let cell = cx.alloc(GcCell::new(None));
        cell.set(cx, Some(cx.downgrade(cx.alloc(tokens.make()))));
        cx.root(cell)
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
    assert!(cell.with(|_, cell| cell.get().is_some_and(|weak| weak.is_dead())));
}

#[test]
fn weak_pointer_to_part_of_a_slice_lives_as_long_as_the_whole() {
    let heap = manual_heap();
    let (whole, part) = heap.enter(|cx| {
        let text = cx.alloc_str("weak part");
        let part = project!(text, [5..]);
        (cx.root(text), cx.weak_root(part))
    });
    heap.collect();
    heap.enter(|cx| assert_eq!(part.upgrade(cx).as_deref(), Some("part")));
    drop(whole);
    heap.collect();
    heap.enter(|cx| assert!(part.upgrade(cx).is_none()));
}

#[test]
fn busy_weak_cache_gives_only_right_answers_and_lets_cycles_end() {
    let (heap, tokens) = (busy_heap(), Tokens::default());
    let run = || {
        let fresh = || {
            let (root, weak) = watched(&heap, &tokens);
            (root.with(|_, token| token.id), weak)
        };
        let mut cache: Vec<_> = (0..64).map(|_| fresh()).collect();
        for () in until_cycles(&heap, 10) {
            heap.request_collection();
            for entry in &mut cache {
                match id_of(&heap, &entry.1) {
                    Some(id) => assert_eq!(id, entry.0),
                    None => *entry = fresh(),
                }
            }
        }
    };
    thread::scope(|threads| (0..2).for_each(|_| _ = threads.spawn(run)));
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
}
