use gc_core::Mutator;

fn detach(cx: &Mutator<'_>) {
    let shared = cx.share();
    std::thread::spawn(move || shared.enter(|cx| *cx.alloc(1u8))); //~ must outlive `'static`
}
