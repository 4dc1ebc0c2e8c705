use gc_core::{Gc, GcCell, Mutator};

type Slot<'gc> = GcCell<Option<Gc<'gc, u8>>>;

fn allocated<'a, 'b>(cx: &Mutator<'b>, gc: Gc<'a, u8>) {
    cx.alloc(gc); //~ `'a` must outlive `'b`
}

fn stored<'a, 'b>(cx: &Mutator<'b>, slot: &Slot<'b>, gc: Gc<'a, u8>) {
    slot.set(cx, Some(gc)); //~ `'a` must outlive `'b`
}

fn stored_with_the_wrong_barrier<'a, 'b>(cx: &Mutator<'b>, slot: &Slot<'a>, gc: Gc<'a, u8>) {
    slot.set(cx, Some(gc)); //~ `'a` must outlive `'b`
}

fn rooted<'a, 'b>(cx: &Mutator<'b>, gc: Gc<'a, u8>) {
    cx.root(gc); //~ `'a` must outlive `'b`
}
