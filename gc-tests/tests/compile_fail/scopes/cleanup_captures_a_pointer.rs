use gc_core::{Gc, Mutator};

fn revive<'gc>(cx: &Mutator<'gc>, gc: Gc<'gc, u8>) {
    cx.add_cleanup(gc, move || println!("{gc}")); //~ `'gc` must outlive `'static`
}
