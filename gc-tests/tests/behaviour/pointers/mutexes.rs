//! A `GcMutex`'s contents are written with no barrier, and are traced all the same.

use std::thread;

use gc_core::{Gc, GcMutex, Heap, Mutator, Stash};

use super::support::{Token, Tokens, assert_panics, busy_heap, every_step, manual_heap};
use crate::bounds::{Watchdog, until_cycles};

type Stack<'gc> = GcMutex<'gc, Vec<Gc<'gc, Token>>>;

/// Two stacks, with `count` tokens on the one at `full`.
fn stacks(heap: &Heap, tokens: &Tokens, full: usize, count: usize) -> Stash<[Stack<'static>; 2]> {
    heap.enter(|cx| {
        let stacks = [(); 2].map(|()| Stack::new(cx, Vec::new()));
        let tokens = (0..count).map(|_| cx.alloc(tokens.make()));
        stacks[full].lock(cx).extend(tokens);
        cx.stash(stacks)
    })
}

/// Moves a token between stacks at each point of a cycle, with `push`, and checks that it survives.
fn check_move(push: impl for<'gc> Fn(&Mutator<'gc>, Stack<'gc>, Gc<'gc, Token>)) {
    for step in every_step() {
        for (from, to) in [(0, 1), (1, 0)] {
            let (heap, tokens) = (manual_heap(), Tokens::default());
            let stacks = stacks(&heap, &tokens, from, 1);
            step.interrupt(&heap, || {
                heap.enter(|cx| {
                    let stacks = stacks.get(cx);
                    let token = stacks[from].lock(cx).pop().unwrap();
                    push(cx, stacks[to], token);
                });
            });
            assert_eq!((heap.stats().cycles, tokens.alive()), (1, 1), "{step:?}");
            let id = heap.enter(|cx| stacks.get(cx)[to].try_lock(cx).map(|stack| stack[0].id));
            assert_eq!(id, Some(0), "{step:?}");
        }
    }
}

#[test]
fn pointer_moved_into_a_scanned_mutex_survives() {
    check_move(|cx, stack, token| stack.lock(cx).push(token));
}

#[test]
fn contents_are_traced_after_a_panic_under_the_lock() {
    check_move(|cx, stack, token| {
        assert_panics("on purpose", || {
            let mut guard = stack.lock(cx);
            guard.push(token);
            panic!("on purpose");
        });
    });
}

#[test]
fn forgotten_guard_is_released_and_its_writes_are_traced() {
    check_move(|cx, stack, token| {
        let mut guard = stack.lock(cx);
        guard.push(token);
        std::mem::forget(guard);
    });
}

#[test]
fn scope_that_panics_with_a_forgotten_guard_releases_it() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let stacks = stacks(&heap, &tokens, 0, 1);
    assert_panics("on purpose", || {
        heap.enter(|cx| {
            std::mem::forget(stacks.get(cx)[0].lock(cx));
            panic!("on purpose");
        })
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 1);
    heap.enter(|cx| assert!(stacks.get(cx)[0].try_lock(cx).is_some()));
}

#[test]
fn locking_twice_on_one_thread_panics() {
    manual_heap().enter(|cx| {
        let mutex = GcMutex::new(cx, 1u32);
        let guard = mutex.lock(cx);
        assert!(mutex.try_lock(cx).is_none());
        assert_panics("locked this GcMutex already", || mutex.lock(cx));
        drop(guard);
        assert_eq!(*mutex.lock(cx), 1);
    });
}

#[test]
fn guards_may_be_dropped_in_any_order() {
    manual_heap().enter(|cx| {
        let mutexes = [0u32, 1, 2].map(|value| GcMutex::new(cx, value));
        let is_free = || mutexes.map(|mutex| mutex.try_lock(cx).is_some());
        let [first, second, third] = mutexes.map(|mutex| mutex.lock(cx));
        drop(first);
        assert_eq!(is_free(), [true, false, false]);
        drop(third);
        assert_eq!(is_free(), [true, false, true]);
        drop(second);
        assert_eq!(is_free(), [true; 3]);
    });
}

#[test]
fn removed_contents_die_and_the_rest_die_with_the_mutex() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let stacks = stacks(&heap, &tokens, 0, 5);
    heap.enter(|cx| stacks.get(cx)[0].lock(cx).truncate(2));
    assert_eq!(tokens.alive_after_collecting(&heap), 2);
    drop(stacks);
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
}

#[test]
fn threads_pass_pointers_between_hot_mutexes_while_cycles_end() {
    let _watchdog = Watchdog::start();
    let (heap, tokens) = (busy_heap(), Tokens::default());
    let stacks = stacks(&heap, &tokens, 0, 50);
    let shuttle = |from: usize| {
        for () in until_cycles(&heap, 20) {
            heap.request_collection();
            for _ in 0..100 {
                heap.enter(|cx| {
                    let stacks = stacks.get(cx);
                    let token = stacks[from].lock(cx).pop();
                    stacks[1 - from].lock(cx).extend(token);
                });
            }
        }
    };
    thread::scope(|threads| {
        threads.spawn(|| shuttle(0));
        shuttle(1);
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 50);
}
