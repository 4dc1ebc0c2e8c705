use gc_core::{Gc, Heap, Thread};

fn mix<'gc>(_: Gc<'gc, u8>, _: Gc<'gc, u8>) {}

fn enter_inside(thread: &mut Thread, other: &Heap) {
    let gc = thread.safepoint().alloc(1u8);
    other.enter(|cx| mix(gc, cx.alloc(2))); //~ escapes the closure
}

fn safepoint_inside(thread: &mut Thread, other: &Heap) {
    other.enter(|cx| mix(thread.safepoint().alloc(1), cx.alloc(2))); //~ must outlive
}

fn enter_outside(heap: &Heap, other: &Heap) {
    other.enter(|cx| {
        heap.attach(|thread| mix(thread.safepoint().alloc(1), cx.alloc(2))); //~ escapes the closure
    });
}

fn another_thread(thread: &mut Thread, heap: &Heap) {
    let gc = thread.safepoint().alloc(1u8);
    std::thread::scope(|threads| {
        threads.spawn(|| heap.attach(|other| mix(gc, other.safepoint().alloc(2)))); //~ escapes the closure
    });
}
