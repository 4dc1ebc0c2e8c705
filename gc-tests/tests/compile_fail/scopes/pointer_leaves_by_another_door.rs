use gc_core::{Gc, GcMutex, Heap, Mutator, Root};

fn try_enter(heap: &Heap) {
    let _ = heap.try_enter(|cx| cx.try_alloc(1u8)); //~ must outlive
}

fn with(root: &Root<u8>) {
    root.with(|_, gc| gc); //~ must outlive
}

fn as_a_panic<'gc>(gc: Gc<'gc, u8>) {
    std::panic::panic_any(gc); //~ `'gc` must outlive `'static`
}

fn the_mutator_itself(heap: &Heap) {
    heap.enter(|cx| cx); //~ must outlive
}

fn a_shared_scope(heap: &Heap) {
    heap.enter(|cx| cx.share()); //~ must outlive
}

fn contents_outlive_their_guard<'gc>(cx: &Mutator<'gc>, mutex: GcMutex<'gc, String>) -> usize {
    let guard = mutex.lock(cx);
    let text = guard.as_str();
    drop(guard); //~ because it is borrowed
    text.len()
}
