use gc_core::{Gc, project};

// As a pattern, this name would match the value rather than bind it.
pub struct whole;

fn captured(gc: Gc<whole>) {
    project!(gc, as whole); //~ cannot shadow unit structs
}
