use gc_core::{Gc, Mutator, Trace};

fn shorten<'long: 'short, 'short>(gc: Gc<'long, u8>) -> Gc<'short, u8> {
    gc //~ is invariant over the parameter `'gc`
}

fn lengthen<'long: 'short, 'short>(gc: Gc<'short, u8>) -> Gc<'long, u8> {
    gc //~ is invariant over the parameter `'gc`
}

fn mutator<'a, 'long: 'short, 'short>(cx: &'a Mutator<'long>) -> &'a Mutator<'short> {
    cx //~ is invariant over the parameter `'gc`
}

#[derive(Trace)]
struct Wrapper<'gc>(Vec<Gc<'gc, u8>>);

fn wrapper<'long: 'short, 'short>(wrapper: Wrapper<'long>) -> Wrapper<'short> {
    wrapper //~ is invariant over the parameter `'gc`
}
