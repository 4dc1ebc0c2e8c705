use gc_core::{Gc, GcCell, Trace};

#[derive(Trace)]
struct Node<'gc> {
    plain: Gc<'gc, u8>,
    cell: GcCell<Gc<'gc, u8>>,
}

fn assign<'gc>(mut node: Gc<'gc, Node<'gc>>, gc: Gc<'gc, u8>) {
    node.plain = gc; //~ cannot assign
}

fn replace_the_cell<'gc>(node: Gc<'gc, Node<'gc>>, gc: Gc<'gc, u8>) {
    *gc_core::project!(node, .cell) = GcCell::new(gc); //~ cannot assign
}
