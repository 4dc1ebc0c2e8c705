use gc_core::{Gc, project};

pub struct Inner {
    field: u8,
}

fn boxed(gc: Gc<(Box<Inner>,)>) {
    project!(gc, .0.field); //~ ProjectCannotGoThroughAPointer
}

fn borrowed(gc: Gc<&'static Inner>) {
    project!(gc, .field); //~ ProjectCannotGoThroughAPointer
}

fn lent(gc: Gc<&'static mut Inner>) {
    project!(gc, .field); //~ ProjectCannotGoThroughAPointer
}

fn variant_in_a_box(gc: Gc<Box<Option<u8>>>) {
    project!(gc, if Some(_)); //~ mismatched types
}

fn variant_behind_a_reference(gc: Gc<&'static Option<u8>>) {
    project!(gc, if Some(_)); //~ ProjectCannotGoThroughAPointer
}
