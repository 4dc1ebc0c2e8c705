use gc_core::{GcMutex, Mutator};

// The end of the shared scope releases the lock.
fn escape<'gc>(cx: &Mutator<'gc>, mutex: GcMutex<'gc, u8>) {
    cx.share().enter(|cx| mutex.lock(cx)); //~ must outlive
}
