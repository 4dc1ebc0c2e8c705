use std::cell::{Cell, RefCell};
use std::rc::Rc;

use gc_core::{Gc, Trace};

// The type's own line has no error, which would advise std's locks.
#[derive(Trace)]
struct Table<'gc> {
    rows: RefCell<Vec<Gc<'gc, u8>>>, //~ use `GcMutex` in place of `RefCell`
    count: Cell<u8>,                 //~ `GcCell` if it is `Copy`
    name: Option<Rc<u8>>,            //~ use `Gc` in place of `Rc`
    #[trace(skip)]
    cache: RefCell<u16>, //~ use `ThreadBound`
}

#[derive(Trace)]
struct Generic<T> {
    value: RefCell<T>, //~ use `GcMutex` in place of `RefCell`
}
