//! One-word values, shared borrows, and values that are bound to a thread.

use std::cell::Cell;
use std::hint::black_box;
use std::rc::Rc;
use std::sync::RwLock;

use criterion::Criterion;
use gc_core::{CellAlign, Gc, GcCell, GcMutex, Heap, Pack, Packed, ThreadBound, Trace};

use crate::harness::{Group, repeat};

/// How many values an operation goes round: one, and more than the inner caches hold.
const SIZES: [usize; 2] = [1, 1 << 20];

#[derive(Clone, Copy, Trace, Pack)]
enum Value<'gc> {
    Nil,
    Int(i32),
    Float(f64),
    Object(Gc<'gc, u64>),
}

impl Value<'_> {
    #[inline(always)]
    fn plus_one(self) -> Self {
        match self {
            Self::Int(int) => Self::Int(int.wrapping_add(1)),
            Self::Float(float) => Self::Float(float + 1.0),
            Self::Nil | Self::Object(_) => panic!("it is not a number"),
        }
    }
}

pub fn bench(criterion: &mut Criterion) {
    for size in SIZES {
        increments(criterion, size);
        reads(criterion, size);
        bound(criterion, size);
    }
}

/// Goes round `items`, whose number is a power of two.
#[inline(always)]
fn round<T, R>(items: &[T], mut operation: impl FnMut(&T) -> R) -> impl FnMut() -> R {
    let mut index = 0;
    move || {
        index = (index + 1) & (items.len() - 1);
        operation(&items[index])
    }
}

fn cells<T: CellAlign + Copy>(value: T, size: usize) -> Vec<GcCell<T>> {
    vec![GcCell::new(value); size]
}

fn increments(criterion: &mut Criterion, size: usize) {
    let plain = vec![Cell::new(Value::Int(0)); size];
    let mut group = Group::new(criterion, &format!("increment/{size}"));
    group.twin("Cell", round(&plain, |x| x.set(x.get().plus_one())));
    Heap::new().enter(|cx| {
        let (wide, packed) = (Value::Int(0), Packed::new(Value::Int(0)));
        let (wide, packed) = (cells(wide, size), cells(packed, size));
        group
            .twin("16_bytes", round(&wide, |x| x.set(cx, x.get().plus_one())))
            .twin(
                "packed",
                round(&packed, |x| x.set(cx, x.get().get().plus_one().into())),
            );
    });
}

fn reads(criterion: &mut Criterion, size: usize) {
    let plain = Vec::from_iter((0..size).map(RwLock::new));
    let mut group = Group::new(criterion, &format!("shared_borrow/{size}"));
    group.twin("RwLock", round(&plain, |lock| *lock.read().unwrap()));
    Heap::new().enter(|cx| {
        let mutexes = Vec::from_iter((0..size).map(|value| GcMutex::new(cx, value)));
        group
            .twin("read", round(&mutexes, |mutex| *mutex.read(cx)))
            .twin("lock", round(&mutexes, |mutex| *mutex.lock(cx)));
    });
}

fn bound(criterion: &mut Criterion, size: usize) {
    let (heap, mut plain) = (Heap::new(), Vec::from_iter((0..size).map(Rc::new)));
    let bind = |value| heap.enter(|cx| ThreadBound::new(cx, value));
    let bound = Vec::from_iter((0..size).map(bind));
    Group::new(criterion, &format!("bound_read/{size}"))
        .twin("Rc", round(&plain, |value| *black_box(value.clone())))
        .twin("get", round(&bound, |value| *value.get()));
    // Each new value is garbage at once, and all that frees it is on the clock.
    Group::new(criterion, &format!("bound_life/{size}"))
        .twin("Rc", || plain[0] = black_box(Rc::new(0)))
        .custom("new", &mut |times| {
            let making = heap.attach(|thread| {
                repeat(times, || {
                    let cx = thread.safepoint();
                    cx.alloc(ThreadBound::new(cx, 0usize));
                })
            });
            making + repeat(1, || heap.collect())
        });
}
