extern crate gc_core as real;
extern crate self as gc_core;

pub use real::{__align_for, CellAlign, Gc, Rootable, Trace, Tracer};

pub mod __private {
    pub use real::__private::*;

    pub trait TypeThatCanHoldPointersMustNotImplementDrop {
        type Allowed;
    }
}

trait Lenient: Sized {
    fn has_no_drop<T>(self) {}
}
impl<T> Lenient for T {}

#[derive(Trace)] //~ found `ImplementsDrop`
struct Reader<'gc>(Gc<'gc, u8>);

impl Drop for Reader<'_> {
    fn drop(&mut self) {}
}
