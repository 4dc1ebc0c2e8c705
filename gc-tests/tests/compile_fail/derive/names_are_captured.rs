use gc_core::{Gc, Trace, rebrand_dyn};

mod binding {
    struct __field0;

    #[derive(gc_core::Trace)]
    struct Holder<'gc>(gc_core::Gc<'gc, u8>); //~ cannot shadow
}

mod argument {
    struct __tracer;

    #[derive(gc_core::Trace)] //~ mismatched types
    struct Holder<'gc>(gc_core::Gc<'gc, u8>);
}

// The impl's lifetime must not give a brand to a type that is never scanned.
#[derive(Trace)] //~ must outlive `'static`
#[rewrite::to(struct Unbranded(Gc<'static, u8>);)]
struct Unbranded(Gc<'__gc, u8>);

trait Takes<T: ?Sized> {}
type __Object<'a> = &'a u8;
rebrand_dyn!(<'gc> dyn Takes<__Object<'gc>>); //~ cycle
rebrand_dyn!(<'gc> dyn Takes<&'__old u8>); //~ undeclared lifetime
