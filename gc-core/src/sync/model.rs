//! The same primitives on loom. Time stands still, so every bounded wait gives up at once.

use std::cell::UnsafeCell;
use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::time::Duration;

pub(crate) use loom::sync::atomic::fence;

pub(crate) use super::model_atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};
use super::{AcqRel, Acquire, Relaxed, Release};

/// loom's macro, taught std's `const` initialisers.
macro_rules! model_thread_local {
    ($(static $name:ident: $type:ty = const $value:block;)*) => {
        loom::thread_local! { $(static $name: $type = $value;)* }
    };
}
pub(crate) use model_thread_local as thread_local;

#[derive(Default)]
pub(crate) struct Mutex<T>(loom::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(loom::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> loom::sync::MutexGuard<'_, T> {
        self.0
            .lock()
            .expect("a model failed while it held this lock")
    }

    pub fn try_lock(&self) -> Option<loom::sync::MutexGuard<'_, T>> {
        self.0.try_lock().ok()
    }
}

/// A real lock. If loom switched threads while one was held, the whole model would hang on it.
#[derive(Default)]
pub(crate) struct PlainMutex<T>(parking_lot::Mutex<T>);

impl<T> PlainMutex<T> {
    pub const fn new(value: T) -> Self {
        Self(parking_lot::Mutex::new(value))
    }

    pub fn lock(&self) -> parking_lot::MutexGuard<'_, T> {
        self.0
            .try_lock_for(Duration::from_secs(30))
            .expect("a `PlainMutex` is not held across an operation that loom sees")
    }
}

/// An `UnsafeCell` that passes between threads. loom checks that each use happens after the last.
#[derive(Default)]
pub(crate) struct HandedCell<T>(loom::cell::UnsafeCell<T>);

impl<T> HandedCell<T> {
    pub fn new(value: T) -> Self {
        Self(loom::cell::UnsafeCell::new(value))
    }

    pub fn get(&self) -> *mut T {
        self.0.with_mut(|value| value)
    }
}

pub(crate) unsafe fn init_handed<T>(place: *mut HandedCell<T>, init: impl FnOnce(*mut T)) {
    let mut value = std::mem::MaybeUninit::uninit();
    init(value.as_mut_ptr());
    // SAFETY: the caller's promise, as for the real one.
    unsafe { place.write(HandedCell::new(value.assume_init())) };
}

pub(crate) struct Queue<T>(Mutex<VecDeque<T>>);

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self(Mutex::new(VecDeque::new()))
    }
}

impl<T> Queue<T> {
    pub fn push(&self, item: T) {
        self.0.lock().push_back(item);
    }

    pub fn pop(&self) -> Option<T> {
        self.0.lock().pop_front()
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }
}

pub(crate) struct Clock;

impl Clock {
    pub fn start() -> Self {
        Self
    }

    pub fn now(&self) -> Duration {
        Duration::ZERO
    }

    pub fn since(&self, _start: Duration) -> Duration {
        Duration::ZERO
    }

    pub fn spin_until(&self, _limit: Duration, mut done: impl FnMut() -> bool) -> bool {
        done()
    }
}

#[derive(Default)]
pub(crate) struct Signal {}

impl Signal {
    pub fn wait(&self, _limit: Duration) {
        loom::thread::yield_now();
    }

    pub fn notify(&self) {}
}

pub(crate) use loom::hint::spin_loop;

pub(crate) fn wait_briefly(mut done: impl FnMut() -> bool) {
    while !done() {
        loom::thread::yield_now();
    }
}

const HISTORY: usize = 24;

/// A value of any size behind one loom atomic, which holds an index into the values written so far.
pub(crate) struct AtomicValue<T> {
    current: AtomicUsize,
    written: std::sync::atomic::AtomicUsize,
    history: UnsafeCell<[MaybeUninit<T>; HISTORY]>,
}

// SAFETY: loom runs one thread at a time, and each entry is written once.
unsafe impl<T: Send> Sync for AtomicValue<T> {}

impl<T: Copy> AtomicValue<T> {
    pub fn new(value: T) -> Self {
        let history = UnsafeCell::new([MaybeUninit::new(value); HISTORY]);
        Self {
            current: AtomicUsize::new(0),
            written: 1.into(),
            history,
        }
    }

    pub fn is_lock_free(&self) -> bool {
        true
    }

    fn entry(&self, index: usize) -> T {
        // SAFETY: `new` filled every entry.
        unsafe { (*self.history.get())[index].assume_init() }
    }

    fn record(&self, value: T) -> usize {
        let index = self.written.fetch_add(1, Relaxed);
        assert!(
            index < HISTORY,
            "under loom a cell takes fewer than {HISTORY} writes"
        );
        // SAFETY: the index is new, so nothing reads this entry yet.
        unsafe { (*self.history.get())[index] = MaybeUninit::new(value) };
        index
    }

    pub fn load(&self) -> T {
        self.entry(self.current.load(Acquire))
    }

    pub fn store(&self, value: T) {
        self.current.store(self.record(value), Release);
    }

    pub fn swap(&self, new: T) -> T {
        self.try_update(|_| Some(new)).unwrap_or_else(|old| old)
    }

    pub fn try_update(&self, mut change: impl FnMut(T) -> Option<T>) -> Result<T, T> {
        self.current
            .fetch_update(AcqRel, Acquire, |old| {
                change(self.entry(old)).map(|new| self.record(new))
            })
            .map(|old| self.entry(old))
            .map_err(|old| self.entry(old))
    }
}
