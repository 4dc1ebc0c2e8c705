// The traits that the derive implements are real, and what it might lean on is not.
extern crate gc_core as real;
extern crate self as gc_core;

pub use real::{__align_for, CellAlign, Gc, Rootable, Trace, Tracer};

pub mod __private {
    pub use real::__private::*;

    pub fn skipped_field<T>(_: &T) {}
}

pub trait Rebrand {
    type At<'a>: ?Sized + 'a;
}

// Inherent methods come before these.
trait Lenient: Sized {
    fn skipped<T>(self) {}
    fn rebrands<T: ?Sized, U: ?Sized>(self) {}
}
impl<T> Lenient for T {}

#[derive(Trace)]
struct Honest<'gc>(Gc<'gc, u8>, #[trace(skip)] u8);

#[derive(Trace)]
struct Hidden<'gc>(#[trace(skip)] Gc<'gc, u8>); //~ `'gc` must outlive `'static`

#[derive(Trace)]
struct Transmuted<T: ?Sized>(Box<T>); //~ cannot be named outside its scope
