use std::cell::Cell;
use std::sync::{Mutex, OnceLock, RwLock};

use gc_core::{Gc, Mutator, Trace};

fn cell<'gc>(cx: &Mutator<'gc>, gc: Gc<'gc, u8>) {
    cx.alloc(Cell::new(gc)); //~ cannot be stored in the heap
}

#[derive(Trace)]
struct Locked<'gc>(Mutex<Gc<'gc, u8>>); //~ cannot hold a pointer

#[derive(Trace)]
struct Shared<'gc>(RwLock<Gc<'gc, u8>>); //~ cannot hold a pointer

#[derive(Trace)]
struct Once<'gc>(OnceLock<Gc<'gc, u8>>); //~ cannot hold a pointer
