use std::ops::Index;

use gc_core::{Gc, project};

pub struct Table;
pub struct Key;

impl Index<usize> for Table {
    type Output = u8;

    fn index(&self, _: usize) -> &u8 {
        &0
    }
}

impl Index<Key> for [u8] {
    type Output = u8;

    fn index(&self, _: Key) -> &u8 {
        &0
    }
}

fn own_container(gc: Gc<Table>) {
    project!(gc, [0]); //~ cannot index `Table`
}

fn own_index(gc: Gc<[u8]>) {
    project!(gc, [Key]); //~ cannot be indexed by `Key`
}

fn items_outside_the_object(vec: Gc<Vec<u8>>, text: Gc<String>) {
    project!(vec, [0]); //~ cannot index `Vec<u8>`
    project!(text, [..]); //~ cannot index `String`
}
