use gc_core::{Gc, Heap};

fn returned(heap: &Heap) -> &u8 {
    heap.enter(|cx| Gc::as_ref(cx.alloc(1u8))) //~ must outlive
}

fn leaked_in_a_box(heap: &Heap) -> &'static u8 {
    heap.enter(|cx| &**Box::leak(Box::new(cx.alloc(1u8)))) //~ must outlive
}
