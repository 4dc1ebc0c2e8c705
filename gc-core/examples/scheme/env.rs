//! Names, and the variables that they stand for.

use gc_core::{Gc, GcCell, GcMap, GcStr, Mutator, Trace};

use crate::value::Value;
use crate::{Fallible, fail};

/// Symbols are interned, so names compare by address.
pub type Name<'gc> = Gc<'gc, Symbol<'gc>>;

#[derive(Trace)]
pub struct Symbol<'gc> {
    pub text: GcStr<'gc>,
    global: GcCell<Option<Value<'gc>>>,
}

#[derive(Clone, Copy, Trace)]
pub struct Symbols<'gc>(Gc<'gc, GcMap<'gc, String, Name<'gc>>>);

impl<'gc> Symbols<'gc> {
    pub fn new(cx: &Mutator<'gc>) -> Self {
        Self(cx.alloc(GcMap::new()))
    }

    pub fn intern(self, cx: &Mutator<'gc>, text: &str) -> Name<'gc> {
        self.0.get_or_insert_with(cx, text.into(), || {
            cx.alloc(Symbol {
                text: cx.alloc_thin_str(text),
                global: GcCell::new(None),
            })
        })
    }
}

/// The local variables, innermost first. A global is in its symbol.
#[derive(Clone, Copy, Default, Trace)]
pub struct Env<'gc>(Option<Gc<'gc, Binding<'gc>>>);

#[derive(Trace)]
struct Binding<'gc> {
    name: Name<'gc>,
    value: GcCell<Value<'gc>>,
    outer: Env<'gc>,
}

impl<'gc> Env<'gc> {
    pub fn bind(self, cx: &Mutator<'gc>, name: Name<'gc>, value: Value<'gc>) -> Self {
        Self(Some(cx.alloc(Binding {
            name,
            value: GcCell::new(value),
            outer: self,
        })))
    }

    pub fn get(self, name: Name<'gc>) -> Fallible<Value<'gc>> {
        match self.find(name) {
            Some(local) => Ok(local.value.get()),
            None => (name.global.get())
                .map_or_else(|| fail(format_args!("`{}` is not defined", name.text)), Ok),
        }
    }

    /// Sets the innermost variable of that name, or else the global.
    pub fn set(self, cx: &Mutator<'gc>, name: Name<'gc>, value: Value<'gc>) {
        match self.find(name) {
            Some(local) => local.value.set(cx, value),
            None => name.global.set(cx, Some(value)),
        }
    }

    fn find(self, name: Name<'gc>) -> Option<Gc<'gc, Binding<'gc>>> {
        std::iter::successors(self.0, |local| local.outer.0)
            .find(|local| Gc::ptr_eq(local.name, name))
    }
}
