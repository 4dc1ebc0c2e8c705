use gc_core::{GcMutex, Heap, Thread};

fn used_after_a_safepoint(thread: &mut Thread) -> u8 {
    let gc = thread.safepoint().alloc(1u8);
    thread.safepoint(); //~ more than once
    *gc
}

fn used_after_a_call(thread: &mut Thread) -> u8 {
    let value: &u8 = gc_core::Gc::as_ref(thread.safepoint().alloc(1u8));
    used_after_a_call(thread); //~ more than once
    *value
}

fn used_while_blocking(thread: &mut Thread) -> u8 {
    let gc = thread.safepoint().alloc(1u8);
    thread.blocking(|| *gc) //~ more than once
}

fn guard_is_held(thread: &mut Thread) {
    let cx = thread.safepoint();
    let _guard = GcMutex::new(cx, 1u8).lock(cx);
    thread.safepoint(); //~ more than once
}

fn kept_value_is_borrowed(thread: &mut Thread) -> usize {
    let kept = thread.safepoint().keep(vec![1u8]);
    let list = kept.borrow(thread.safepoint());
    thread.safepoint(); //~ more than once
    list.len()
}

fn scope_is_shared(thread: &mut Thread) {
    let shared = thread.safepoint().share();
    thread.safepoint(); //~ more than once
    shared.enter(|_| ());
}

fn returned(heap: &Heap) {
    heap.attach(|thread| thread.safepoint().alloc(1u8)); //~ must outlive
}
