use gc_core::{Gc, Mutator, Pack, Packed, Trace};

#[derive(Clone, Copy, Trace, Pack)]
enum Value<'gc> {
    Object(Gc<'gc, u8>),
}

fn enters_another_heap<'a, 'b>(cx: &Mutator<'a>, word: Packed<Value<'b>>) {
    cx.alloc(word); //~ lifetime may not live long enough
}

/// It has no brand of its own, and would hide one in its payload.
#[derive(Clone, Copy, Trace)]
struct Smuggler;

impl Pack for Smuggler {
    type Variants = Result<Gc<'static, u8>, std::convert::Infallible>;

    fn __split(self) -> Self::Variants {
        unimplemented!()
    }

    fn __join(_: Self::Variants) -> Self {
        Self
    }
}

fn is_stored<'gc>(cx: &Mutator<'gc>, word: Packed<Smuggler>) {
    cx.alloc(word); //~ must outlive `'static`
}
