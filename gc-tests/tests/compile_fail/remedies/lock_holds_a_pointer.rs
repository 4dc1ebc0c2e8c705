use std::sync::{Mutex, OnceLock, RwLock};

use gc_core::{Gc, Trace};

#[derive(Trace)]
struct Table<'gc> {
    rows: Mutex<Vec<Gc<'gc, u8>>>,       //~ use `GcMutex`
    nested: Vec<RwLock<Gc<'gc, u8>>>,    //~ use `GcMutex`
    first: OnceLock<Gc<'gc, u8>>,        //~ `GcOnce` for a `OnceLock`
    plain: (Gc<'gc, u8>, Mutex<String>), // A lock with no pointer in it is fine.
}

mod only_the_name {
    use gc_core::{Gc, GcMutex as Mutex, Trace};

    #[derive(Trace)]
    struct Table<'gc>(Mutex<'gc, Gc<'gc, u8>>);
}
