//! What the interpreter keeps in the heap.

use gc_core::{Gc, GcCell, Mutator, Trace, Untraced};

use super::script::Body;

#[derive(Clone, Copy, Trace)]
pub enum Value<'gc> {
    /// Zero is also false, and the empty list.
    Number(u64),
    Pair(Gc<'gc, Pair<'gc>>),
    Closure(Gc<'gc, Closure<'gc>>),
}

#[derive(Trace)]
pub struct Pair<'gc> {
    pub head: Value<'gc>,
    pub tail: Value<'gc>,
}

#[derive(Trace)]
pub struct Closure<'gc> {
    pub body: Untraced<Body>,
    pub env: Env<'gc>,
}

/// The innermost binding.
pub type Env<'gc> = Option<Gc<'gc, Binding<'gc>>>;

#[derive(Trace)]
pub struct Binding<'gc> {
    value: GcCell<Value<'gc>>,
    parent: Env<'gc>,
}

impl<'gc> Value<'gc> {
    pub fn number(self) -> u64 {
        match self {
            Self::Number(number) => number,
            _ => panic!("the script expected a number"),
        }
    }

    pub fn pair(self) -> Gc<'gc, Pair<'gc>> {
        match self {
            Self::Pair(pair) => pair,
            _ => panic!("the script expected a pair"),
        }
    }

    pub fn closure(self) -> Gc<'gc, Closure<'gc>> {
        match self {
            Self::Closure(closure) => closure,
            _ => panic!("the script expected a function"),
        }
    }
}

#[inline]
pub fn bind<'gc>(cx: &Mutator<'gc>, value: Value<'gc>, parent: Env<'gc>) -> Env<'gc> {
    let value = GcCell::new(value);
    Some(cx.alloc(Binding { value, parent }))
}

#[inline]
pub fn variable<'gc>(env: Env<'gc>, levels: usize) -> &'gc GcCell<Value<'gc>> {
    let bound = |env: Env<'gc>| env.expect("the script binds its variables");
    let binding = (0..levels).fold(bound(env), |binding, _| bound(binding.parent));
    &Gc::as_ref(binding).value
}
