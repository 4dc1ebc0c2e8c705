use gc_core::{Gc, Trace};

#[derive(Trace)]
union Either { //~ a union cannot be traced
    small: u8,
    large: u64,
}

#[derive(Trace)]
struct TwoHeaps<'a, 'b>(Gc<'a, u8>, Gc<'b, u8>); //~ at most one lifetime

#[derive(Trace)]
#[trace(no_pointers)]
struct NotPointerFree<'gc>(Gc<'gc, u8>); //~ cannot have a lifetime
