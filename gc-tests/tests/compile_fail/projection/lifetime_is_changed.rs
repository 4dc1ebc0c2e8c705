use gc_core::{Gc, project};

pub trait Branded<'gc>: Sync {}

impl<'gc> Branded<'gc> for Gc<'gc, u8> {}

fn of_the_pointer<'a, 'b: 'a>(gc: Gc<'b, (u8,)>) -> Gc<'a, u8> {
    project!(gc, .0) //~ may not live long enough
}

fn of_the_contents<'a, 'b: 'a>(gc: Gc<'a, Gc<'b, u8>>) -> Gc<'a, Gc<'a, u8>> {
    project!(gc, as Gc<'a, u8>) //~ may not live long enough
}

fn of_the_trait<'a, 'b: 'a>(gc: Gc<'a, Gc<'b, u8>>) {
    project!(gc, as dyn Branded<'a>); //~ may not live long enough
}

fn hidden_in_an_object<'a>(gc: Gc<'a, Gc<'a, u8>>) {
    project!(gc, as dyn Sync + 'static); //~ may not live long enough
}

fn of_an_object<'a>(gc: Gc<'a, dyn Sync + 'a>) {
    project!(gc, as dyn Sync + 'static); //~ may not live long enough
}
