#![forbid(unsafe_code)]

use gc_core::{Gc, project};

const NULL: *const usize = std::ptr::null();

fn allowed(gc: Gc<([Option<u8>; 1],)>) {
    project!(gc, .0 as [Option<u8>]);
    project!(gc, .0[0] if Some(_));
    project!(gc, .0[0] if Option::Some { 0 });
}

fn in_the_pointer(gc: *const Gc<(u8,)>, option: *const Gc<Option<u8>>) {
    project!(*gc, .0); //~ dereference of raw pointer is unsafe
    project!(*gc, as dyn Sync); //~ dereference of raw pointer is unsafe
    project!(*option, if Some(_)); //~ dereference of raw pointer is unsafe
}

fn in_the_index(gc: Gc<[(u8,)]>) {
    project!(gc, [*NULL].0); //~ dereference of raw pointer is unsafe
}

fn in_the_type(gc: Gc<[u8; 1]>) {
    project!(gc, as [u8; *&raw const *&1]); //~ dereference of raw pointer is unsafe
}

fn by_its_helpers(gc: Gc<u8>) {
    gc_core::__project::coerce(gc, |_| NULL).into_gc(); //~ call to unsafe function
}
