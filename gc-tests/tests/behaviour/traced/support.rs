//! Small stacks, and values too deep or too cyclic to drop.

use std::mem::ManuallyDrop;
use std::sync::Mutex;
use std::thread;

use gc_core::{Gogc, Heap, Rootable, Trace, Tracer};

/// A heap that collects only when it is asked to, and on the asking thread.
pub fn manual_heap() -> Heap {
    Heap::builder().gogc(Gogc::Off).workers(0).build()
}

pub fn on_a_small_stack(test: impl FnOnce() + Send) {
    thread::scope(|threads| {
        let builder = thread::Builder::new().stack_size(128 << 10);
        builder.spawn_scoped(threads, test).unwrap();
    });
}

/// Is traced and never dropped.
pub struct Leaked<T>(ManuallyDrop<T>);

impl<T> Leaked<T> {
    pub fn new(value: T) -> Self {
        Self(ManuallyDrop::new(value))
    }
}

impl<T> Drop for Leaked<T> {
    fn drop(&mut self) {
        // A leak checker passes over what a static points to.
        static KEPT: Mutex<Vec<usize>> = Mutex::new(Vec::new());
        // SAFETY: the field is not used again.
        let value = Box::new(unsafe { ManuallyDrop::take(&mut self.0) });
        KEPT.lock().unwrap().push(Box::into_raw(value).addr());
    }
}

// SAFETY: it reports its value, and dropping it only moves that.
unsafe impl<'gc, T: Trace<'gc>> Trace<'gc> for Leaked<T> {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.trace(tracer);
    }
}

// SAFETY: only the value has a brand.
unsafe impl<T: Rootable> Rootable for Leaked<T> {
    type Of<'a> = Leaked<T::Of<'a>>;
}
