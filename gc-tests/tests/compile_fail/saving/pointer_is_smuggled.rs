use gc_core::__save::serde::{Deserialize, Serialize};
use gc_core::{Gc, Heap, Mutator, Saved};

fn serde_sees<T: Serialize>() {}
fn serde_makes<T: for<'de> Deserialize<'de>>() {}

fn through_serde() {
    serde_sees::<Gc<'static, u8>>(); //~ Serialize
    serde_makes::<Gc<'static, u8>>(); //~ Deserialize
}

fn out_of_its_scope(heap: &Heap, saved: Saved<Gc<'static, u8>>) {
    heap.enter(|cx| cx.load(saved)); //~ must outlive
}

fn from_another_heap<'a, 'b>(cx: &Mutator<'a>, gc: Gc<'b, u8>) {
    let _ = cx.save(&gc); //~ must outlive
}
