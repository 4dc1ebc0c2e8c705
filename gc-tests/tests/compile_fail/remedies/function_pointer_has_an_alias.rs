use gc_core::{Gc, Mutator, Trace};

type Native<'gc> = fn(&Mutator<'gc>, &[Gc<'gc, u8>]) -> Gc<'gc, u8>;

#[derive(Trace)]
struct Builtin<'gc> {
    call: Native<'gc>, //~ write `fn(..)` and not an alias
}

// The manual has this one, since no note can be added to it.
type Parse = fn(&str) -> u8;

#[derive(Trace)]
struct Parser {
    parse: Parse, //~ is not general enough
}
