use std::fmt::Debug;
use std::sync::Arc;

use gc_core::{Gc, GcAny, Mutator, Save, Trace};

fn save<'gc>(_: impl Save<'gc>) {}

#[derive(Trace)]
struct Unsaved;

fn values<'gc>(any: GcAny<'gc>, object: Gc<'gc, dyn Debug + Sync>, unsaved: Gc<'gc, Unsaved>) {
    save(any); //~ cannot be saved
    save(object); //~ cannot be saved
    save(unsaved); //~ cannot be saved
    save(Arc::new(0u8)); //~ cannot be saved
}

fn saved_as_another_type(cx: &Mutator<'_>) {
    let _: Result<Gc<i8>, _> = cx.load(cx.save(&cx.alloc(0u8)).unwrap()); //~ mismatched types
}
