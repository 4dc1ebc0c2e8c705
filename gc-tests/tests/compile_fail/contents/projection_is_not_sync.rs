use std::cell::Cell;
use std::sync::Mutex;

use gc_core::Gc;

fn leak<'gc>(mutex: Gc<'gc, Mutex<Cell<u8>>>) -> Gc<'gc, Cell<u8>> {
    Gc::project(mutex, |mutex| &**Box::leak(Box::new(mutex.lock().unwrap()))) //~ cannot be shared between threads
}
