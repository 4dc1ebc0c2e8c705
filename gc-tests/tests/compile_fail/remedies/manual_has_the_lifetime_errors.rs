use gc_core::{Heap, Mutator, Untraced};

fn returned(heap: &Heap) {
    heap.enter(|cx| cx.alloc(1u8)); //~ return type of closure is Gc<'2, u8>
}

fn stored_outside(heap: &Heap) {
    let mut outside = None;
    heap.enter(|cx| outside = Some(cx.alloc(1u8))); //~ borrowed data escapes outside of closure
}

fn hidden<'gc>(cx: &Mutator<'gc>) {
    cx.alloc(Untraced(cx.alloc(1u8))); //~ `'gc` must outlive `'static`
}
