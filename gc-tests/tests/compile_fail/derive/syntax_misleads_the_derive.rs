use gc_core::{Gc, Mutator, Trace};

trait Plain: for<'a> Trace<'a> {}
impl<T: for<'a> Trace<'a>> Plain for T {}

#[derive(Trace)]
struct NotPlain<T: Plain>(T);

fn by_a_bound_named_plain<'gc>(cx: &Mutator<'gc>, gc: Gc<'gc, u8>) {
    cx.alloc(NotPlain(gc)); //~ not general enough
}

trait Family {
    type Member: Send + Sync;
}
type Member<T> = <T as Family>::Member;

// Only `T` would be asked whether it has pointers.
#[derive(Trace)]
#[trace(no_root)]
struct Aliased<T: Family>(Member<T>); //~ cannot be stored in the heap

macro_rules! pointer {
    ($brand:lifetime) => { Gc<$brand, u8> };
}

#[derive(Trace)]
struct Expanded<'gc>(#[trace(skip)] pointer!('gc)); //~ `'gc` must outlive `'static`
