use gc_core::{Gc, Mutator, Root, rebrand_dyn};

// An implementation for `'static` alone may put its argument in a global.
trait Sink<'gc>: Send + Sync {
    fn put(&self, gc: Gc<'gc, u8>);
}
rebrand_dyn!(<'gc> dyn Sink<'gc>);

fn root<'gc>(cx: &Mutator<'gc>, sink: Gc<'gc, dyn Sink<'static>>) -> Root<dyn Sink<'static>> {
    cx.root(sink) //~ `'gc` must outlive `'static`
}

fn root_as<'gc>(cx: &Mutator<'gc>, sink: Gc<'gc, dyn Sink<'static>>) -> Root<dyn Sink<'static>> {
    cx.root_as::<dyn Sink<'static>>(sink) //~ `'gc` must outlive `'static`
}
