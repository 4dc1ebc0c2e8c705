use gc_core::{Gc, GcMutex, Mutator};

// A guard borrows the `Mutator`, which `enter` never lends for all of `'gc`.
fn leak<'cx, 'gc>(cx: &'cx Mutator<'gc>, holder: Gc<'gc, GcMutex<'gc, u8>>) -> Gc<'gc, u8> {
    Gc::project(holder, |mutex| &**Box::leak(Box::new(mutex.lock(cx)))) //~ `'cx: 'gc`
}

fn leak_in_a_scope(heap: &gc_core::Heap) {
    heap.enter(|cx| {
        let holder = cx.alloc(GcMutex::new(cx, 0u8));
        Gc::project(holder, |mutex| &**Box::leak(Box::new(mutex.lock(cx)))); //~ may not live long
    });
}
