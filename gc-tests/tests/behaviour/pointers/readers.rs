//! Shared borrows of a `GcMutex`.

use std::sync::Barrier;
use std::thread;

use gc_core::{Gc, GcMutex, Heap, Phase, Stash};

use super::support::{Token, Tokens, assert_panics, busy_heap, every_step, manual_heap};
use crate::bounds::{Watchdog, until, until_cycles};

type Number = Stash<GcMutex<'static, u32>>;

fn number(heap: &Heap) -> Number {
    heap.enter(|cx| cx.stash(GcMutex::new(cx, 1)))
}

/// Returns once a new reader would have to wait, which a thread that reads nothing finds out.
fn await_a_writer(heap: &Heap, number: &Number) {
    let is_refused = || heap.enter(|cx| number.get(cx).try_read(cx).is_none());
    thread::scope(|threads| {
        threads.spawn(|| until(is_refused).for_each(|()| thread::yield_now()));
    });
}

#[test]
fn table_is_compared_with_itself() {
    manual_heap().enter(|cx| {
        let table = GcMutex::new(cx, vec![cx.alloc(1u32)]);
        assert_eq!(*table.read(cx), *table.read(cx));
        assert!(table.try_lock(cx).is_some());
    });
}

#[test]
fn reading_while_this_thread_writes_panics_and_so_does_the_reverse() {
    let _watchdog = Watchdog::start();
    manual_heap().enter(|cx| {
        let mutex = GcMutex::new(cx, 1u32);
        let writer = mutex.lock(cx);
        assert!(mutex.try_read(cx).is_none());
        assert_panics("locked this GcMutex already", || mutex.read(cx));
        drop(writer);
        let [first, second] = [mutex.read(cx), mutex.try_read(cx).unwrap()];
        drop(first);
        assert!(mutex.try_lock(cx).is_none());
        assert_panics("is reading this GcMutex", || mutex.lock(cx));
        drop(second);
        assert_eq!(*mutex.lock(cx), 1);
    });
}

#[test]
fn read_in_another_of_the_threads_scopes_is_known_as_its_own() {
    let (_watchdog, heap) = (Watchdog::start(), manual_heap());
    heap.enter(|cx| {
        let (mutex, shared) = (GcMutex::new(cx, 1u32), cx.share());
        // An attached thread joins a shared scope in a second state.
        let guest = || {
            shared.enter(|outer| {
                let _reader = mutex.read(outer);
                shared.enter(|inner| {
                    assert_eq!(*mutex.read(inner), 1);
                    assert_panics("is reading this GcMutex", || mutex.lock(inner));
                });
                assert_panics("is reading this GcMutex", || mutex.lock(outer));
            });
        };
        thread::scope(|threads| _ = threads.spawn(|| heap.attach(|_| guest())));
        assert!(mutex.try_lock(cx).is_some());
    });
}

#[test]
fn thread_that_attaches_in_a_backdated_scope_knows_its_own_lock() {
    let (_watchdog, heap) = (Watchdog::start(), manual_heap());
    let number = number(&heap);
    let step_to = |phase| until(|| heap.phase() == phase).for_each(|()| _ = heap.step_once(64));
    heap.request_collection();
    step_to(Phase::Mark);
    heap.enter(|cx| {
        let shared = cx.share();
        let guest = || {
            step_to(Phase::Close);
            shared.enter(|cx| {
                let _writer = number.get(cx).lock(cx);
                heap.attach(|thread| {
                    let cx = thread.safepoint();
                    assert_panics("locked this GcMutex already", || number.get(cx).read(cx));
                });
            });
        };
        thread::scope(|threads| _ = threads.spawn(guest));
    });
}

#[test]
fn readers_that_waited_for_a_writer_all_hold_it_at_once() {
    const READERS: usize = 4;
    let (_watchdog, heap) = (Watchdog::start(), manual_heap());
    let (number, all) = (number(&heap), Barrier::new(READERS + 1));
    let read = || {
        all.wait();
        heap.enter(|cx| {
            let reader = number.get(cx).read(cx);
            all.wait();
            assert_eq!(*reader, 2);
        });
    };
    thread::scope(|threads| {
        heap.enter(|cx| {
            let mut writer = number.get(cx).lock(cx);
            (0..READERS).for_each(|_| _ = threads.spawn(read));
            all.wait();
            thread::yield_now();
            *writer = 2;
        });
        all.wait();
    });
}

#[test]
fn waiting_writer_keeps_out_new_readers_but_not_one_that_is_reading() {
    let (_watchdog, heap) = (Watchdog::start(), manual_heap());
    let number = number(&heap);
    thread::scope(|threads| {
        heap.enter(|cx| {
            let first = number.get(cx).read(cx);
            threads.spawn(|| heap.enter(|cx| *number.get(cx).lock(cx) = 2));
            await_a_writer(&heap, &number);
            let (second, third) = (number.get(cx).read(cx), number.get(cx).try_read(cx));
            assert_eq!((*first, *second, third.as_deref()), (1, 1, Some(&1)));
            drop((first, second, third));
            assert_eq!(*number.get(cx).read(cx), 2);
        });
    });
}

#[test]
fn forgotten_read_guards_are_released_with_their_scope() {
    let (_watchdog, heap) = (Watchdog::start(), manual_heap());
    let number = number(&heap);
    thread::scope(|threads| {
        heap.enter(|cx| {
            (0..2000).for_each(|_| std::mem::forget(number.get(cx).read(cx)));
            threads.spawn(|| heap.enter(|cx| *number.get(cx).lock(cx) = 2));
            await_a_writer(&heap, &number);
        });
    });
    heap.attach(|thread| {
        let cx = thread.safepoint();
        std::mem::forget(number.get(cx).read(cx));
        thread.blocking(|| heap.enter(|cx| assert_eq!(*number.get(cx).lock(cx), 2)));
    });
}

#[test]
fn pointer_copied_out_by_a_reader_survives_at_each_point_of_a_cycle() {
    for step in every_step() {
        let (heap, tokens) = (manual_heap(), Tokens::default());
        let mutex = heap.enter(|cx| cx.stash(GcMutex::new(cx, Some(cx.alloc(tokens.make())))));
        let root = step.interrupt(&heap, || {
            let root = heap.enter(|cx| cx.root(mutex.get(cx).read(cx).unwrap()));
            heap.enter(|cx| *mutex.get(cx).lock(cx) = None);
            root
        });
        assert_eq!(tokens.alive(), 1, "{step:?}");
        drop(root);
        assert_eq!(tokens.alive_after_collecting(&heap), 0, "{step:?}");
    }
}

#[test]
fn readers_see_whole_writes_while_cycles_end() {
    let (_watchdog, heap, tokens) = (Watchdog::start(), busy_heap(), Tokens::default());
    let pair: Stash<GcMutex<[Gc<Token>; 2]>> =
        heap.enter(|cx| cx.stash(GcMutex::new(cx, [cx.alloc(tokens.make()); 2])));
    let play = |writes: bool| {
        for () in until_cycles(&heap, 20) {
            heap.request_collection();
            heap.enter(|cx| {
                let pair = pair.get(cx);
                for _ in 0..20 {
                    if writes {
                        let (token, mut writer) = (cx.alloc(tokens.make()), pair.lock(cx));
                        writer[0] = token;
                        writer[1] = token;
                    }
                    let reader = pair.read(cx);
                    assert_eq!(reader[0].id, pair.read(cx)[1].id);
                }
            });
        }
    };
    thread::scope(|threads| {
        for writes in [true, true, false, false] {
            threads.spawn(move || play(writes));
        }
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 1);
}

#[test]
fn only_the_thread_with_the_lock_finds_it_locked_here() {
    let heap = Heap::new();
    heap.enter(|cx| {
        let mutex = GcMutex::new(cx, 0u32);
        let stash = cx.stash(mutex);
        let ask = || heap.enter(|cx| stash.get(cx).is_locked_here(cx));
        assert!(!ask());

        let reading = mutex.read(cx);
        assert!(!ask());
        drop(reading);

        let writing = mutex.lock(cx);
        assert!(mutex.is_locked_here(cx) && ask());
        assert!(!std::thread::scope(|threads| threads
            .spawn(ask)
            .join()
            .unwrap()));
        drop(writing);
        assert!(!ask());
    });
}
