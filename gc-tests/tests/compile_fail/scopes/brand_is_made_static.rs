use gc_core::{Gc, Heap, Mutator, Trace, rebrand_dyn};

fn by_asking(heap: &Heap) {
    fn scope(_: &Mutator<'static>) {}
    heap.enter(scope); //~ not general enough
}

// The closure of `Root::with` may assume that its argument's type is well formed, and each of these
// is so only if `'gc: 'static`.

#[derive(Trace)] //~ lifetime bound not satisfied
struct Bounded<'gc: 'static>(Gc<'gc, u8>); //~ must be valid for the static lifetime

trait Takes<T>: Sync {}
rebrand_dyn!(<'gc> dyn Takes<&'static &'gc ()>); //~ longer lifetime than the data

trait Gives: Sync {
    type Out;
}
rebrand_dyn!(<'gc> dyn Gives<Out = &'static &'gc ()>); //~ longer lifetime than the data
