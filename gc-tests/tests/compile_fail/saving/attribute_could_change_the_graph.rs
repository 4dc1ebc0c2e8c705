use gc_core::{Gc, Save, Trace};

#[derive(Trace, Save)]
#[serde(untagged)] //~ could load as another variant
enum Value<'gc> {
    Number(u32),
    Text(Gc<'gc, str>),
}

#[derive(Trace, Save)]
struct Lopsided<'gc> {
    #[serde(skip_serializing)] //~ use `skip`
    text: Gc<'gc, str>,
}
