use gc_core::Mutator;

fn copied<'a>(cx: &Mutator<'_>, borrow: &'a u8) {
    cx.alloc_slice_copy(&[borrow]); //~ `'a` must outlive `'static`
}

fn built<'a>(cx: &Mutator<'_>, borrow: &'a u8) {
    cx.alloc_slice_fn(1, |_| borrow); //~ `'a` must outlive `'static`
}

fn as_a_header<'a>(cx: &Mutator<'_>, borrow: &'a u8) {
    cx.alloc_with_header(borrow, [0u8]); //~ `'a` must outlive `'static`
}
