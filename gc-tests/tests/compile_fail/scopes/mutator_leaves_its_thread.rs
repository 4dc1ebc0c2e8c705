use std::thread::Scope;

use gc_core::{GcMutexGuard, Mutator};

fn mutator<'s>(threads: &'s Scope<'s, '_>, cx: &'s Mutator<'_>) {
    threads.spawn(move || *cx.alloc(1u8)); //~ cannot be shared between threads
}

fn guard<'s>(threads: &'s Scope<'s, '_>, guard: GcMutexGuard<'s, '_, u8>) {
    threads.spawn(move || drop(guard)); //~ cannot be shared between threads
}
