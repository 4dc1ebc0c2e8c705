use gc_core::{Gc, Trace};

#[derive(Trace)] //~ MustNotImplementDrop
struct Branded<'gc>(Gc<'gc, u8>);

impl Drop for Branded<'_> {
    fn drop(&mut self) {}
}

#[derive(Trace)] //~ MustNotImplementDrop
struct Generic<T>(T);

impl<T> Drop for Generic<T> {
    fn drop(&mut self) {}
}

#[derive(Trace)] //~ MustNotImplementDrop
struct Associated<T: Iterator>(T::Item);

impl<T: Iterator> Drop for Associated<T> {
    fn drop(&mut self) {}
}
