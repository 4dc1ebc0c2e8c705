use std::collections::HashMap;
use std::sync::{Arc, Weak};

use gc_core::{Gc, GcMap, Mutator, Untraced};

fn wrapper<'gc>(cx: &Mutator<'gc>, gc: Gc<'gc, u8>) {
    cx.alloc(Untraced(gc)); //~ `'gc` must outlive `'static`
}

fn hasher<'gc>(cx: &Mutator<'gc>, gc: Gc<'gc, u8>) {
    cx.alloc(HashMap::<u8, u8, _>::with_hasher(gc)); //~ `'gc` must outlive `'static`
}

fn hasher_of_a_gc_map<'gc>(cx: &Mutator<'gc>, gc: Gc<'gc, u8>) {
    cx.alloc(GcMap::<u8, u8, _>::with_hasher(gc)); //~ `'gc` must outlive `'static`
}

fn weak_arc<'gc>(cx: &Mutator<'gc>, shared: Arc<Gc<'gc, u8>>) {
    cx.alloc::<Weak<_>>(Arc::downgrade(&shared)); //~ `'gc` must outlive `'static`
}

fn leaked_box<'gc>(cx: &Mutator<'gc>, gc: Gc<'gc, u8>) {
    cx.alloc(&*Box::leak(Box::new(gc))); //~ `'gc` must outlive `'static`
}
