use gc_core::{Gc, GcAny};

fn to_static<'gc>(any: GcAny<'gc>) -> Option<Gc<'static, u8>> {
    any.downcast::<Gc<'static, u8>>().map(|outer| *outer) //~ `'gc` must outlive `'static`
}

fn through_the_identity_function<'gc>(any: GcAny<'gc>, gc: Gc<'gc, u8>) -> Gc<'static, u8> {
    any.downcast::<fn(Gc<'gc, u8>) -> Gc<'static, u8>>().unwrap()(gc) //~ `'gc` must outlive `'static`
}
