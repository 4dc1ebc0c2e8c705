use std::cell::Cell;

use gc_core::{Gc, project};

// As a lock's own module might see it.
pub struct Lock {
    cell: Cell<u8>,
}

unsafe impl Sync for Lock {}

fn field(gc: Gc<Lock>) {
    project!(gc, .cell); //~ cannot be shared between threads
}

fn variant(gc: Gc<Lock>) {
    project!(gc, if Lock { cell }); //~ cannot be shared between threads
}

fn object(gc: Gc<u8>) {
    project!(gc, as dyn std::fmt::Debug); //~ cannot be shared between threads
}
