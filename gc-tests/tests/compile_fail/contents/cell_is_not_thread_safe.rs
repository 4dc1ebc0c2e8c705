use std::cell::Cell;

use gc_core::{GcCell, GcMutex, GcOnce, Mutator};

fn shared<T: Sync>() {}

fn cells() {
    shared::<GcCell<[*const u8; 1]>>(); //~ cannot be sent between threads
    shared::<GcOnce<Cell<u8>>>(); //~ cannot be shared between threads
}

fn mutex(cx: &Mutator<'_>) {
    GcMutex::new(cx, std::rc::Rc::new(0u8)); //~ cannot be stored in the heap
}
