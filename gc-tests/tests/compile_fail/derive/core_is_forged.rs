extern crate self as core;

pub use std::{option, primitive};

pub mod ops {
    pub trait Drop {}
}

pub mod marker {
    pub use std::marker::Sized;
    pub trait Send {}
    pub trait Sync {}
}

use gc_core::{Gc, Trace};

#[derive(Trace)] //~ MustNotImplementDrop
struct Reader<'gc>(Gc<'gc, u8>);

impl Drop for Reader<'_> {
    fn drop(&mut self) {}
}
