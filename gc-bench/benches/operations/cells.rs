//! Cells and locks. Each twin is as thread-safe.

use std::hint::black_box;
use std::mem::replace;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::{Arc, Mutex, OnceLock};

use criterion::Criterion;
use gc_core::{Gc, GcCell, GcMutex, GcOnce, Trace};

use crate::harness::{Group, Node};

/// An interpreter's value, of 16 bytes.
#[derive(Trace, Clone, Copy)]
enum Value<'gc> {
    Number(f64),
    Object(Gc<'gc, u64>),
}

pub fn bench(criterion: &mut Criterion) {
    words(criterion);
    wider_values(criterion);
    once(criterion);
    mutexes(criterion);
}

fn words(criterion: &mut Criterion) {
    let atomic = AtomicPtr::<u64>::new(null_mut());
    // An `AtomicPtr` keeps nothing alive, so it is only a floor. This is what safe Rust would use.
    let arc = Arc::new(1u64);
    let locked = Mutex::new(arc.clone());
    Group::new(criterion, "word_read")
        .twin("AtomicPtr", || black_box(&atomic).load(Acquire))
        .twin("Mutex<Arc>", || black_box(&locked).lock().unwrap().clone())
        .scoped("get", |cx, batch| {
            let node = Node::list(cx, 2);
            batch.time(|| black_box(node).next.get())
        });
    Group::new(criterion, "word_write")
        .twin("AtomicPtr", || {
            black_box(&atomic).store(null_mut(), Release)
        })
        .twin("Mutex<Arc>", || {
            *black_box(&locked).lock().unwrap() = arc.clone()
        })
        .scoped("set", |cx, batch| {
            let node = Node::list(cx, 1);
            batch.time(|| black_box(node).next.set(cx, Some(node)))
        })
        .batched("set_to_unmarked", &|batch| {
            let targets = batch
                .heap
                .enter(|cx| cx.root(cx.alloc_slice_fn(batch.len, |_| Node::list(cx, 1))));
            batch.enter(|cx| {
                let (node, targets) = (Node::list(cx, 1), targets.get(cx));
                let mut targets = targets.iter().copied();
                batch.time(|| node.next.set(cx, targets.next()))
            })
        });
    Group::new(criterion, "word_exchange")
        .twin("AtomicPtr", || {
            black_box(&atomic).compare_exchange(null_mut(), null_mut(), AcqRel, Acquire)
        })
        .scoped("compare_exchange", |cx, batch| {
            let number = cx.alloc(1u64);
            let cell = cx.alloc(GcCell::new(number));
            batch.time(|| black_box(cell).compare_exchange(cx, number, number))
        })
        .scoped("swap", |cx, batch| {
            let node = Node::list(cx, 1);
            batch.time(|| black_box(node).next.swap(cx, Some(node)))
        });
}

fn wider_values(criterion: &mut Criterion) {
    let mutex = Mutex::new([0u64; 2]);
    Group::new(criterion, "16_bytes")
        .twin("Mutex", || *black_box(&mutex).lock().unwrap())
        .scoped("get", |cx, batch| {
            let cell = cx.alloc(GcCell::new(Value::Number(1.0)));
            batch.time(|| black_box(cell).get())
        })
        .scoped("set", |cx, batch| {
            let value = black_box(Value::Object(cx.alloc(1)));
            let cell = cx.alloc(GcCell::new(value));
            batch.time(|| black_box(cell).set(cx, value))
        });
    let mutex = Mutex::new([0u64; 4]);
    Group::new(criterion, "32_bytes")
        .twin("Mutex", || *black_box(&mutex).lock().unwrap())
        .twin("Mutex/swap", || {
            replace(&mut *black_box(&mutex).lock().unwrap(), [1; 4])
        })
        .scoped("get", |cx, batch| {
            let cell = cx.alloc(GcCell::new([0u64; 4]));
            batch.time(|| black_box(cell).get())
        })
        .scoped("set", |cx, batch| {
            let cell = cx.alloc(GcCell::new([0u64; 4]));
            batch.time(|| black_box(cell).set(cx, [1; 4]))
        })
        .scoped("swap", |cx, batch| {
            let cell = cx.alloc(GcCell::new([0u64; 4]));
            batch.time(|| black_box(cell).swap(cx, [1; 4]))
        })
        .scoped("update", |cx, batch| {
            let cell = cx.alloc(GcCell::new([0u64; 4]));
            batch.time(|| black_box(cell).update(cx, |old| old.map(|n| n + 1)))
        });
}

fn once(criterion: &mut Criterion) {
    let full = OnceLock::from(1u64);
    Group::new(criterion, "once_read")
        .twin("OnceLock", || black_box(&full).get().copied())
        .scoped("get", |cx, batch| {
            let once = cx.alloc(GcOnce::new());
            once.get_or_init(cx, || 1u64);
            batch.time(|| black_box(once).get().copied())
        });
    Group::new(criterion, "once_write")
        .twin("OnceLock", || black_box(&OnceLock::new()).set(1u64))
        .scoped("set", |cx, batch| {
            let number = cx.alloc(1u64);
            batch.time(|| black_box(&GcOnce::new()).set(cx, number))
        });
}

fn mutexes(criterion: &mut Criterion) {
    let mutex = Mutex::new(vec![1u64]);
    Group::new(criterion, "mutex")
        .twin("Mutex", || black_box(&mutex).lock().unwrap()[0] = 2)
        .scoped("read", |cx, batch| {
            let mutex = GcMutex::new(cx, vec![cx.alloc(1u64)]);
            batch.time(|| black_box(mutex).lock(cx)[0])
        })
        .scoped("write", |cx, batch| {
            let number = cx.alloc(1u64);
            let mutex = GcMutex::new(cx, vec![number]);
            batch.time(|| black_box(mutex).lock(cx)[0] = number)
        })
        .batched("enter_and_write", &|batch| {
            let heap = batch.heap;
            let mutex = heap.enter(|cx| cx.stash(GcMutex::new(cx, vec![cx.alloc(1u64)])));
            batch.begin();
            batch.time(|| heap.enter(|cx| mutex.get(cx).lock(cx).reverse()))
        });
}
