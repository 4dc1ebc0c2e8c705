use gc_core::Heap;

fn returned(heap: &Heap) {
    heap.enter(|cx| cx.alloc(1u8)); //~ must outlive
}

fn captured(heap: &Heap) {
    let mut outside = None;
    heap.enter(|cx| outside = Some(cx.alloc(1u8))); //~ escapes the closure
}

fn sent_to_a_thread(heap: &Heap) {
    heap.enter(|cx| {
        let gc = cx.alloc(1u8);
        std::thread::spawn(move || *gc); //~ must outlive `'static`
    });
}

fn from_a_nested_scope(heap: &Heap) {
    heap.enter(|_| {
        heap.enter(|inner| inner.alloc(1u8)); //~ must outlive
    });
}
