use gc_core::Thread;

fn send(_: impl Send) {}

fn token(thread: &mut Thread) {
    send(thread); //~ cannot be
}

fn handle(thread: &mut Thread) {
    let kept = thread.safepoint().keep(1u8);
    send(&kept); //~ cannot be
    send(kept); //~ cannot be
}
