//! Roots and stashes: how long they hold, and on which threads.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::{Arc, mpsc};
use std::thread;

use gc_core::{Gc, GcCell, Heap, Root, Trace};
use parking_lot::Mutex;

use super::support::{Token, Tokens, assert_panics, busy_heap, every_step, manual_heap};
use crate::bounds::receive;

fn rooted(heap: &Heap, tokens: &Tokens) -> Root<Token> {
    heap.enter(|cx| cx.root(cx.alloc(tokens.make())))
}

#[test]
fn object_lives_until_its_last_root_is_dropped_on_any_thread() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let first = rooted(&heap, &tokens);
    let (clone, second) = (first.clone(), first.with(|cx, token| cx.root(token)));
    for root in [first, second, clone] {
        assert_eq!(tokens.alive_after_collecting(&heap), 1);
        thread::spawn(|| drop(root)).join().unwrap();
    }
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
}

#[test]
fn object_passed_to_a_new_root_during_a_cycle_survives() {
    for step in every_step() {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        let holder = heap.enter(|cx| {
            let cell = GcCell::new(Some((cx.alloc(tokens.make()), cx.alloc(tokens.make()))));
            cx.root(cx.alloc(cell))
        });
        let _kept = step.interrupt(&heap, || {
            holder.with(|cx, cell| {
                let (first, second) = cell.swap(cx, None).unwrap();
                (cx.root(first), cx.stash(second))
            })
        });
        assert_eq!(tokens.alive(), 2, "{step:?}");
    }
}

fn check_forgotten_clones(count: u64) {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let root = rooted(&heap, &tokens);
    (0..count).for_each(|_| std::mem::forget(root.clone()));
    drop(root);
    assert_eq!(tokens.alive_after_collecting(&heap), 1);
    drop(heap);
    assert_eq!(tokens.alive(), 0);
}

#[test]
#[cfg_attr(gc_asan, ignore = "it leaks on purpose")]
fn forgotten_roots_leak_their_object_until_the_heap_is_dropped() {
    check_forgotten_clones(1 << 16);
}

#[test]
#[ignore = "four billion clones take ten seconds or more"]
fn count_of_forgotten_roots_does_not_wrap_at_32_bits() {
    check_forgotten_clones(1 << 32);
}

#[test]
fn root_outlives_its_heap_but_cannot_reach_the_object() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let root = rooted(&heap, &tokens);
    assert_eq!(root.heap().as_ref(), Some(&heap));
    drop(heap);
    assert_eq!((tokens.alive(), root.clone().heap()), (0, None));
    assert_panics("heap has been dropped", || root.with(|_, token| token.id));
    manual_heap().enter(|cx| assert_panics("another heap", || root.get(cx)));
}

#[test]
fn handles_refuse_a_scope_of_another_heap() {
    let heap = manual_heap();
    let (root, stash, weak) = heap.enter(|cx| {
        let number = cx.alloc(1u32);
        (cx.root(number), cx.stash(number), cx.weak_root(number))
    });
    manual_heap().enter(|cx| {
        assert_panics("belongs to another heap", || root.get(cx));
        assert_panics("belongs to another heap", || stash.get(cx));
        assert_panics("belongs to another heap", || weak.upgrade(cx));
    });
}

#[test]
fn root_stored_in_an_object_holds_its_target_but_not_the_heap() {
    let (heap, tokens) = (Heap::new(), Tokens::default());
    let hold = || heap.enter(|cx| cx.root(cx.alloc(rooted(&heap, &tokens))));
    let (_kept, dropped) = (hold(), hold());
    assert_eq!(tokens.alive_after_collecting(&heap), 2);
    drop(dropped);
    heap.collect();
    assert_eq!(tokens.alive_after_collecting(&heap), 1);
    drop(heap);
    assert_eq!(tokens.alive(), 0);
}

#[test]
fn roots_compare_and_hash_by_object() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let (first, other) = (rooted(&heap, &tokens), rooted(&heap, &tokens));
    let again = first.with(|cx, token| cx.root(token));
    assert!(first == again && first != other);
    assert_eq!(first.addr(), first.with(|_, token| Gc::addr(token)));
    assert_eq!(HashSet::from([first, again, other]).len(), 2);
}

#[test]
fn root_table_reuses_slots_among_long_lived_roots() {
    let root_bytes = Arc::new(Mutex::new(Vec::new()));
    let sizes = root_bytes.clone();
    let builder = Heap::builder().workers(0);
    let heap = builder.on_cycle(move |cycle| sizes.lock().push(cycle.root_bytes));
    let heap = heap.build();
    let object = heap.enter(|cx| cx.root(cx.alloc(0u8)));
    let another = || object.with(|cx, object| cx.root(object));
    let mut roots: Vec<_> = (0..10_000).map(|_| another()).collect();
    heap.collect();
    for turn in 0..300_000 {
        roots[turn * 7919 % 10_000] = another();
    }
    heap.collect();
    let sizes = root_bytes.lock();
    assert!(sizes[1] <= 3 * sizes[0], "{sizes:?}");
}

#[test]
fn roots_made_and_dropped_on_different_threads_hold_throughout() {
    let (heap, tokens) = (busy_heap(), Tokens::default());
    let (sender, receiver) = mpsc::sync_channel(1000);
    thread::scope(|threads| {
        threads.spawn(|| (0..20_000).try_for_each(|_| sender.send(rooted(&heap, &tokens))));
        for (id, root) in receiver.iter().take(20_000).enumerate() {
            assert_eq!(root.with(|_, token| token.id), id);
        }
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
}

/// Enters the heap as it is dropped, and roots a copy of its token's number there.
struct UsedAtExit(Root<Token>, mpsc::Sender<Root<usize>>);

impl Drop for UsedAtExit {
    fn drop(&mut self) {
        let id = self.0.with(|cx, token| cx.root(cx.alloc(token.id)));
        self.1.send(id).unwrap();
    }
}

#[test]
fn thread_exits_with_roots_in_thread_locals_in_either_order() {
    thread_local!(static KEPT: RefCell<Vec<UsedAtExit>> = const { RefCell::new(Vec::new()) });

    for storage_first in [true, false] {
        let (heap, tokens) = (Heap::new(), Tokens::default());
        let (sender, receiver) = mpsc::channel();
        let run = {
            let (heap, tokens) = (heap.clone(), tokens.clone());
            move || {
                // The order of first use decides the order of the destructors.
                if storage_first {
                    KEPT.with_borrow_mut(Vec::clear);
                }
                let kept = [(); 2].map(|()| UsedAtExit(rooted(&heap, &tokens), sender.clone()));
                KEPT.with_borrow_mut(|all| all.extend(kept));
            }
        };
        thread::spawn(run).join().unwrap();
        assert_eq!(tokens.alive_after_collecting(&heap), 0);
        let ids: Vec<_> = receiver.iter().map(|id| id.with(|_, id| *id)).collect();
        assert_eq!(ids, [0, 1]);
    }
}

#[test]
fn collect_inside_two_heaps_scopes_panics_even_as_the_thread_exits() {
    struct CollectsAtExit(Heap, mpsc::Sender<bool>);
    impl Drop for CollectsAtExit {
        fn drop(&mut self) {
            let collect = std::panic::AssertUnwindSafe(|| self.0.collect());
            let outcome =
                (self.0).enter(|_| Heap::new().enter(|_| std::panic::catch_unwind(collect)));
            self.1.send(outcome.is_err()).unwrap();
        }
    }
    thread_local!(static KEPT: RefCell<Option<CollectsAtExit>> = const { RefCell::new(None) });

    let (sender, panicked) = mpsc::channel();
    thread::spawn(|| {
        let heap = Heap::new();
        // First used before the collector's own storage, and so dropped after it.
        KEPT.set(Some(CollectsAtExit(heap.clone(), sender)));
        heap.enter(|_| ());
    });
    assert!(receive(&panicked));
}

#[test]
fn thread_local_may_hold_the_last_handle_to_its_heap() {
    thread_local!(static KEPT: RefCell<Option<(Heap, Root<Token>)>> = const { RefCell::new(None) });

    for storage_first in [true, false] {
        let tokens = Tokens::default();
        let maker = tokens.clone();
        let run = move || {
            if storage_first {
                KEPT.set(None);
            }
            let heap = Heap::new();
            let root = rooted(&heap, &maker);
            heap.collect();
            KEPT.set(Some((heap, root)));
        };
        thread::spawn(run).join().unwrap();
        assert_eq!((tokens.made(), tokens.alive()), (1, 0));
    }
}

#[derive(Trace, Clone, Copy)]
enum Value<'gc> {
    Number(f64),
    Tokens([Gc<'gc, Token>; 3]),
}

#[test]
fn stash_holds_every_pointer_in_its_value_and_allocates_no_object() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let (number, three) = heap.enter(|cx| {
        let three = Value::Tokens([(); 3].map(|()| cx.alloc(tokens.make())));
        (cx.stash(Value::Number(1.5)), cx.stash(three))
    });
    let clone = three.clone();
    drop(three);
    assert_eq!(tokens.alive_after_collecting(&heap), 3);
    assert_eq!(heap.stats().allocated_objects, 3);
    heap.enter(|cx| {
        assert!(matches!(number.get(cx), Value::Number(1.5)));
        assert!(matches!(clone.get(cx), Value::Tokens(all) if all.map(|t| t.id) == [0, 1, 2]));
    });
    drop(clone);
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
}
