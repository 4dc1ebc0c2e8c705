//! A `ThreadBound` value is used and dropped only on its own thread.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, ThreadId};

use gc_core::{Gogc, Heap, Mutator, ThreadBound};

use super::support::{assert_panics, busy_heap, manual_heap};
use crate::bounds::{Watchdog, until};

/// Runs its closure as it is dropped.
struct OnDrop(Box<dyn FnMut()>);

impl Drop for OnDrop {
    fn drop(&mut self) {
        self.0();
    }
}

fn on_drop(cx: &Mutator<'_>, action: impl FnMut() + 'static) -> ThreadBound<OnDrop> {
    ThreadBound::new(cx, OnDrop(Box::new(action)))
}

fn reporting(cx: &Mutator<'_>, drops: &Sender<ThreadId>) -> ThreadBound<OnDrop> {
    let drops = drops.clone();
    on_drop(cx, move || drops.send(thread::current().id()).unwrap())
}

/// Makes bound values, and counts those that have not been dropped.
#[derive(Default)]
struct Counter(Rc<()>);

impl Counter {
    fn bind(&self, cx: &Mutator<'_>) -> ThreadBound<Rc<()>> {
        ThreadBound::new(cx, self.0.clone())
    }

    fn alive(&self) -> usize {
        Rc::strong_count(&self.0) - 1
    }
}

fn drop_elsewhere(value: impl Send + 'static) {
    thread::spawn(|| drop(value)).join().unwrap();
}

#[test]
fn closure_that_is_not_send_lives_in_the_heap_and_is_called() {
    let (heap, total) = (Heap::new(), Rc::new(Cell::new(0)));
    let sum = total.clone();
    let add: Box<dyn FnMut(u32)> = Box::new(move |n| sum.set(sum.get() + n));
    let root = heap.enter(|cx| cx.root(cx.alloc(ThreadBound::new(cx, RefCell::new(add)))));
    for n in 1..=3 {
        heap.collect();
        root.with(|_, add| add.get().borrow_mut()(n));
    }
    assert_eq!(total.get(), 6);
}

#[test]
fn another_thread_is_refused_by_name() {
    let counter = Counter::default();
    let bound = manual_heap().enter(|cx| counter.bind(cx));
    let owner = format!("{:?}", thread::current().id());
    let stranger = thread::Builder::new().name("stranger".into());
    let refused = stranger.spawn(move || {
        // It has a table of its own, with the same key in use.
        let own = manual_heap().enter(|cx| Counter::default().bind(cx));
        assert!(bound.try_get().is_none() && own.try_get().is_some());
        let cause = format!("{owner}, and was used on thread 'stranger'");
        assert_panics(&cause, || bound.get());
        bound
    });
    assert!(refused.unwrap().join().unwrap().try_get().is_some());
}

#[test]
fn collect_drops_the_dead_on_their_own_thread_and_keeps_the_live() {
    for heap in [Heap::new(), manual_heap()] {
        let (drops, dropped) = mpsc::channel();
        let _live = heap.enter(|cx| {
            cx.alloc(reporting(cx, &drops));
            cx.root(cx.alloc(reporting(cx, &drops)))
        });
        heap.collect();
        assert_eq!(Vec::from_iter(dropped.try_iter()), [thread::current().id()]);
    }
}

#[test]
fn wrapper_dropped_on_its_own_thread_drops_the_value_at_once() {
    let counter = Counter::default();
    manual_heap().enter(|cx| {
        drop(counter.bind(cx));
        assert_eq!(counter.alive(), 0);
    });
}

#[test]
fn value_that_is_sent_back_is_dropped_by_the_next_enter() {
    let (heap, counter) = (manual_heap(), Counter::default());
    for _ in 0..3 {
        drop_elsewhere(heap.enter(|cx| counter.bind(cx)));
        assert_eq!(counter.alive(), 1);
        heap.enter(|_| assert_eq!(counter.alive(), 0));
    }
}

#[test]
fn value_that_is_sent_back_is_dropped_by_the_next_safepoint() {
    let counter = Counter::default();
    manual_heap().attach(|thread| {
        for _ in 0..3 {
            drop_elsewhere(counter.bind(thread.safepoint()));
            assert_eq!(counter.alive(), 1);
            thread.safepoint();
            assert_eq!(counter.alive(), 0);
        }
    });
}

#[test]
fn nothing_is_dropped_inside_a_scope_of_any_heap() {
    let (heap, other, counter) = (manual_heap(), manual_heap(), Counter::default());
    heap.enter(|cx| {
        drop_elsewhere(counter.bind(cx));
        heap.enter(|_| ());
        other.enter(|_| ());
        other.collect();
        assert_eq!(counter.alive(), 1);
    });
    heap.enter(|_| assert_eq!(counter.alive(), 0));
}

#[test]
fn heap_that_is_entered_only_within_another_leaves_its_values_to_that_one() {
    let (inner, counter) = (manual_heap(), Counter::default());
    manual_heap().attach(|thread| {
        thread.safepoint();
        drop_elsewhere(inner.enter(|cx| counter.bind(cx)));
        inner.enter(|_| assert_eq!(counter.alive(), 1));
        thread.safepoint();
        assert_eq!(counter.alive(), 0);
    });
}

#[test]
fn background_cycle_has_the_value_dropped_with_no_call() {
    let (heap, counter) = (Heap::new(), Counter::default());
    heap.enter(|cx| _ = cx.alloc(counter.bind(cx)));
    for () in until(|| counter.alive() == 0) {
        heap.request_collection();
        heap.enter(|_| ());
        thread::yield_now();
    }
}

#[test]
fn dropping_the_heap_drops_the_live_and_what_was_sent_back() {
    let (heap, counter) = (Heap::new(), Counter::default());
    let _root = heap.enter(|cx| {
        drop_elsewhere(counter.bind(cx));
        cx.root(cx.alloc(counter.bind(cx)))
    });
    assert_eq!(counter.alive(), 2);
    drop(heap);
    assert_eq!(counter.alive(), 0);
}

#[test]
fn exiting_thread_drops_its_values_once_though_their_wrappers_live() {
    let (heap, (drops, dropped)) = (Heap::new(), mpsc::channel());
    let inner = heap.clone();
    let owner = thread::spawn(move || {
        inner.enter(|cx| {
            drop_elsewhere(reporting(cx, &drops));
            cx.root(cx.alloc(reporting(cx, &drops)))
        })
    });
    let (id, root) = (owner.thread().id(), owner.join().unwrap());
    assert_eq!(Vec::from_iter(dropped.try_iter()), [id, id]);
    root.with(|_, bound| assert_panics("dropped it as it exited", || bound.get()));
    drop(heap);
    assert_eq!(dropped.try_iter().count(), 0);
}

#[test]
fn thread_locals_that_are_destroyed_before_or_after_the_values_are_safe() {
    thread_local!(static LAST_WORDS: Cell<Option<OnDrop>> = const { Cell::new(None) });
    for is_registered_first in [true, false] {
        let (drops, dropped) = mpsc::channel();
        let (keep, _kept) = mpsc::channel();
        let owner = thread::spawn(move || {
            if is_registered_first {
                LAST_WORDS.set(None);
            }
            let heap = manual_heap();
            let bound = heap.enter(|cx| ThreadBound::new(cx, String::from("whole")));
            let lent = bound.get();
            LAST_WORDS.set(Some(OnDrop(Box::new(move || {
                assert!(bound.try_get().is_none_or(|text| *text == "whole"));
                assert_eq!(*lent, "whole");
                heap.enter(|cx| keep.send(reporting(cx, &drops)).unwrap());
            }))));
        });
        let id = owner.thread().id();
        owner.join().unwrap();
        assert_eq!(Vec::from_iter(dropped.try_iter()), [id]);
    }
}

#[test]
fn destructors_may_panic_enter_and_collect_without_nesting() {
    let (heap, depth, done) = (manual_heap(), Rc::new(Cell::new(0)), Rc::new(Cell::new(0)));
    let values = heap.enter(|cx| {
        let entering = (0..3).map(|_| {
            let (heap, depth, done) = (heap.clone(), depth.clone(), done.clone());
            on_drop(cx, move || {
                assert_eq!(depth.replace(1), 0);
                let (depth_then, done_then) = (depth.clone(), done.clone());
                let count = move || done_then.set(done_then.get() + 1 - depth_then.get());
                drop_elsewhere(heap.enter(|cx| on_drop(cx, count)));
                heap.enter(|_| ());
                heap.collect();
                depth.set(0);
            })
        });
        let panicking = on_drop(cx, || panic!("on purpose"));
        (panicking, Vec::from_iter(entering))
    });
    drop_elsewhere(values);
    heap.enter(|_| assert_eq!(done.get(), 3));
}

#[test]
fn loop_that_makes_garbage_values_drops_them_as_it_goes() {
    let (_watchdog, heap, counter) = (Watchdog::start(), busy_heap(), Counter::default());
    let made = Cell::new(0);
    heap.attach(|thread| {
        for () in until(|| made.get() - counter.alive() >= 10_000) {
            let cx = thread.safepoint();
            cx.alloc(counter.bind(cx));
            made.set(made.get() + 1);
            assert!(counter.alive() < 10_000_000, "the values piled up");
        }
    });
    heap.collect();
    assert_eq!(counter.alive(), 0);
}

#[test]
fn size_of_the_value_counts_toward_the_heap() {
    let heap = Heap::builder().gogc(Gogc::Off).build();
    let _root = heap.enter(|cx| cx.root(cx.alloc(ThreadBound::new(cx, [0u8; 100_000]))));
    heap.collect();
    assert!(heap.stats().heap_bytes >= 100_000);
}
