use gc_core::{Gc, Rebrand, Rootable, Trace, Tracer};

struct Forgetful<'gc>(Gc<'gc, u8>);

impl<'gc> Trace<'gc> for Forgetful<'gc> { //~ requires an `unsafe impl`
    fn trace(&self, _: &mut Tracer) {}
}

impl Rootable for Forgetful<'_> { //~ requires an `unsafe impl`
    type Of<'a> = usize;
}

trait Object {}

impl Rebrand for dyn Object { //~ requires an `unsafe impl`
    type At<'a> = str;
}
