use std::fmt::Debug;

use gc_core::{Gc, Untraced, project};

fn by_deref(text: Gc<String>, wrapped: Gc<Untraced<u8>>) {
    project!(text, as str); //~ mismatched types
    project!(wrapped, as u8); //~ mismatched types
}

fn by_the_expected_type<'gc>(gc: Gc<'gc, (Untraced<u8>,)>) -> Gc<'gc, u8> {
    project!(gc, .0) //~ mismatched types
}

fn by_a_cast(byte: Gc<u8>, bytes: Gc<[u8]>, object: Gc<dyn Debug + Sync>) {
    project!(byte, as bool); //~ mismatched types
    project!(bytes, as str); //~ mismatched types
    project!(object, as dyn Debug + Sync + Send); //~ mismatched types
}
