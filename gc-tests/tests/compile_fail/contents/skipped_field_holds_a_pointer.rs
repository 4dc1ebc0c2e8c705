use gc_core::{Gc, Mutator, Trace};

#[derive(Trace)]
struct Direct<'gc>(#[trace(skip)] Gc<'gc, u8>); //~ `'gc` must outlive `'static`

#[derive(Trace)]
struct Skipped<T>(#[trace(skip)] T);

fn through_a_parameter<'gc>(cx: &Mutator<'gc>, gc: Gc<'gc, u8>) {
    cx.alloc(Skipped(gc)); //~ `'gc` must outlive `'static`
}

#[derive(Trace)]
struct Both<T>(T, #[trace(skip)] Option<T>);

fn beside_a_traced_use<'gc>(cx: &Mutator<'gc>, gc: Gc<'gc, u8>) {
    cx.alloc(Both(gc, None)); //~ `'gc` must outlive `'static`
}

#[derive(Trace)]
#[trace(no_pointers)]
struct Opaque<T>(T);

fn in_a_pointer_free_type<'gc>(cx: &Mutator<'gc>, gc: Gc<'gc, u8>) {
    cx.alloc(Opaque(gc)); //~ `'gc` must outlive `'static`
}
