use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::MutexGuard;

use gc_core::{Gc, project};

pub struct Inner {
    field: u8,
}

/// It could borrow a key from anywhere, and return an address inside itself.
pub struct Keyed<T>(UnsafeCell<T>);

unsafe impl<T> Sync for Keyed<T> {}

impl<T> Deref for Keyed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        unimplemented!()
    }
}

impl<T> DerefMut for Keyed<T> {
    fn deref_mut(&mut self) -> &mut T {
        unimplemented!()
    }
}

fn cell(gc: Gc<Keyed<Inner>>, nested: Gc<(Keyed<Inner>,)>) {
    project!(gc, .field); //~ deref coercion
    project!(nested, .0.field); //~ deref coercion
}

fn other_pointers(gc: Gc<Gc<Inner>>, guard: Gc<MutexGuard<Inner>>) {
    project!(gc, .field); //~ deref coercion
    project!(guard, .field); //~ deref coercion
}

fn generic<T: Deref<Target = Inner>>(gc: Gc<T>) {
    project!(gc, .field); //~ deref coercion
}

// `0.1` is one token, and two steps.
type Pair = Keyed<(u8, u8)>;

fn between_indices(own: Gc<(Pair,)>, boxed: Gc<(Box<Pair>,)>, borrowed: Gc<(&'static Pair,)>) {
    project!(own, .0.1); //~ deref coercion
    project!(boxed, .0.1); //~ deref coercion
    project!(borrowed, .0.1); //~ deref coercion
}

// The borrow checker skips code that follows a value which cannot exist.
pub enum Never {}

fn uninhabited(gc: Gc<Keyed<(u8, Never)>>) {
    project!(gc, .1); //~ deref coercion
}
