use gc_core::{Gc, project};

#[repr(C, packed)]
pub struct Packed {
    byte: u8,
    word: u64,
    end: [u64; 0],
}

pub union Either {
    byte: u8,
    flag: bool,
}

fn packed(gc: Gc<Packed>) {
    project!(gc, .word); //~ unaligned
    project!(gc, .end); //~ unaligned
    project!(gc, if Packed { word }); //~ unaligned
}

fn union(gc: Gc<Either>) {
    project!(gc, .flag); //~ access to union field is unsafe
}

fn union_as_a_variant(gc: Gc<Either>) {
    project!(gc, if Either { flag }); //~ cannot be used in union patterns
}

fn private(gc: Gc<std::sync::Mutex<u8>>) {
    project!(gc, .data); //~ is private
}
