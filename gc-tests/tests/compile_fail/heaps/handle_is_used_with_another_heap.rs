use gc_core::{Gc, GcMutex, GcOnce, GcVec, Mutator, Weak};

fn locked<'a, 'b>(cx: &Mutator<'b>, mutex: GcMutex<'a, u8>) {
    drop(mutex.lock(cx)); //~ `'a` must outlive `'b`
}

fn upgraded<'a, 'b>(cx: &Mutator<'b>, weak: Weak<'a, u8>) {
    weak.upgrade(cx); //~ `'a` must outlive `'b`
}

fn stashed<'a, 'b>(cx: &Mutator<'b>, gc: Gc<'a, u8>) {
    cx.stash(gc); //~ `'a` must outlive `'b`
}

fn filled<'a, 'b>(cx: &Mutator<'b>, once: &GcOnce<Gc<'a, u8>>, gc: Gc<'a, u8>) {
    let _ = once.set(cx, gc); //~ `'a` must outlive `'b`
}

fn pushed<'a, 'b>(cx: &Mutator<'b>, vec: &GcVec<'a, u8>) {
    vec.push(cx, 0); //~ `'a` must outlive `'b`
}
