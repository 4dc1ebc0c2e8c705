use std::cell::Cell;
use std::rc::Rc;

use gc_core::{Mutator, Trace, Untraced};

#[derive(Trace)]
struct Direct(#[trace(skip)] Cell<u8>); //~ cannot be shared between threads

#[derive(Trace)]
struct Skipped<T>(#[trace(skip)] T);

fn through_a_parameter(cx: &Mutator<'_>) {
    cx.alloc(Skipped(Cell::new(0u8))); //~ cannot be shared between threads
}

fn wrapped(cx: &Mutator<'_>) {
    cx.alloc(Untraced(Rc::new(0u8))); //~ cannot be sent between threads
}
