use std::sync::Mutex;

use gc_core::Gc;

// Each result would still point into the mutex after the guard was dropped. A closure that must
// suit any lifetime may return a `&'short` once `'short` is in its argument's type or its result's.

fn by_variance<'gc, 'short>(
    object: Gc<'gc, (Mutex<String>, &'static u8)>,
    guarded: &'short String,
) -> Gc<'gc, String> {
    let shortened: Gc<'gc, (Mutex<String>, &'short u8)> = object;
    Gc::project(shortened, |_| guarded) //~ `'short: 'gc`
}

fn by_a_trait_object<'gc, 'short>(
    object: Gc<'gc, dyn Sync + 'short>,
    guarded: &'short String,
) -> Gc<'gc, String> {
    Gc::project(object, |_| guarded) //~ `'short: 'gc`
}

fn by_the_result<'gc, 'short>(
    object: Gc<'gc, Mutex<(String, fn(&u8))>>,
    guarded: &'short (String, fn(&'short u8)),
) -> Gc<'gc, (String, fn(&'static u8))> {
    Gc::project::<(String, fn(&'short u8))>(object, |_| guarded) //~ `'short: 'gc`
}
