use gc_core::{Gc, GcCell, GcVec, Trace};

#[derive(Trace)]
struct Named {
    name: GcCell<String>, //~ `GcCell` if it is `Copy`
}

struct Table<'gc> {
    rows: GcCell<Vec<Gc<'gc, u8>>>, //~ use `GcMutex` for any other value, `GcVec` for a list
}

struct Grid<'gc> {
    rows: GcVec<'gc, Vec<u8>>, //~ put the value behind a `Gc`
}
