use gc_core::{Gc, Trace};

#[derive(Trace)]
struct Unbranded(Gc<'static, u8>); //~ must outlive `'static`

#[derive(Trace)]
struct Mixed<'gc>(Gc<'gc, u8>, Gc<'static, u8>); //~ must outlive `'static`
