use std::cell::UnsafeCell;

use gc_core::Gc;

pub struct Key;
pub struct Keyed<T>(UnsafeCell<T>);

impl<T> Keyed<T> {
    fn read<'a>(&'a self, _: &'a Key) -> &'a T {
        unimplemented!()
    }
}

// Rooted, the result would outlive the borrow of the key, whose owner could then write.
fn into_a_cell<'gc>(cell: Gc<'gc, Keyed<String>>, key: &'gc Key) -> Gc<'gc, String> {
    Gc::project(cell, |cell| cell.read(key)) //~ call to unsafe function
}

// The key may have the address of `first`'s end, but `first` does not keep it alive.
fn onto_a_neighbour<'gc>(first: Gc<'gc, u64>, next: Gc<'gc, (Key, u64)>) -> Gc<'gc, Key> {
    Gc::project(first, |_| &Gc::as_ref(next).0) //~ call to unsafe function
}
