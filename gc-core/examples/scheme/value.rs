//! The values of the language.

use std::hash::{Hash, Hasher};
use std::{iter, mem, ptr};

use gc_core::{Gc, GcCell, GcMap, GcSlice, GcStr, Mutator, Trace};

use crate::builtins::Builtin;
use crate::env::{Env, Name};
use crate::syntax::{Code, Lambda};
use crate::{Fallible, fail};

/// The most items in a vector, and bytes in a string.
pub const MAX_LENGTH: usize = 1 << 26;

/// Every payload is an integer or a pointer of one word, so a value travels in two registers.
#[derive(Clone, Copy, Trace)]
pub enum Value<'gc> {
    Nil,
    False,
    True,
    Int(i64),
    /// The bits of an `f64`.
    Float(u64),
    Symbol(Name<'gc>),
    Str(GcStr<'gc>),
    Pair(Gc<'gc, Pair<'gc>>),
    Vector(GcSlice<'gc, GcCell<Value<'gc>>>),
    Table(Gc<'gc, Table<'gc>>),
    Closure(Gc<'gc, Closure<'gc>>),
    Builtin(#[trace(skip)] &'static Builtin),
}

pub type Table<'gc> = GcMap<'gc, Value<'gc>, Value<'gc>>;

#[derive(Trace)]
pub struct Pair<'gc> {
    pub car: Value<'gc>,
    pub cdr: GcCell<Value<'gc>>,
}

#[derive(Trace)]
pub struct Closure<'gc> {
    lambda: Lambda<'gc>,
    env: Env<'gc>,
}

impl<'gc> Closure<'gc> {
    /// The body, and the variables with which to evaluate it.
    pub fn bind(&self, cx: &Mutator<'gc>, args: &[Value<'gc>]) -> Fallible<(Code<'gc>, Env<'gc>)> {
        check_arity("the procedure", self.lambda.len(), args.len())?;
        let pairs = iter::zip(self.lambda, args);
        let env = pairs.fold(self.env, |env, (&name, &value)| env.bind(cx, name, value));
        Ok((*self.lambda.header(), env))
    }
}

#[inline]
pub fn check_arity(callee: &str, wanted: usize, given: usize) -> Fallible {
    if wanted == given {
        return Ok(());
    }
    let plural = if wanted == 1 { "" } else { "s" };
    fail(format_args!(
        "{callee} takes {wanted} argument{plural}, not {given}"
    ))
}

impl<'gc> Value<'gc> {
    pub fn closure(cx: &Mutator<'gc>, lambda: Lambda<'gc>, env: Env<'gc>) -> Self {
        Self::Closure(cx.alloc(Closure { lambda, env }))
    }

    pub fn cons(cx: &Mutator<'gc>, car: Self, cdr: Self) -> Self {
        let cdr = GcCell::new(cdr);
        Self::Pair(cx.alloc(Pair { car, cdr }))
    }

    pub fn list(cx: &Mutator<'gc>, items: impl DoubleEndedIterator<Item = Self>) -> Self {
        items.rfold(Self::Nil, |cdr, car| Self::cons(cx, car, cdr))
    }

    /// The items of a list that ends in `()`.
    pub fn items(self) -> Fallible<impl Iterator<Item = Self>> {
        match self.spine()? {
            (_, Self::Nil) => Ok(self.pairs().map(|pair| pair.car)),
            (0, other) => other.mismatch("a list"),
            _ => fail("expected a list, not a dotted pair"),
        }
    }

    /// The pairs along the `cdr`s, which may never end.
    pub fn pairs(self) -> impl Iterator<Item = Gc<'gc, Pair<'gc>>> {
        let as_pair = |value| match value {
            Self::Pair(pair) => Some(pair),
            _ => None,
        };
        iter::successors(as_pair(self), move |pair| as_pair(pair.cdr.get()))
    }

    /// How many pairs lie along the `cdr`s, and what follows them. It finds a cycle by Brent's method.
    pub fn spine(mut self) -> Fallible<(usize, Self)> {
        let (mut count, mut landmark) = (0usize, 0);
        while let Self::Pair(pair) = self {
            if Gc::addr(pair) == landmark {
                return fail("the list is circular");
            }
            count += 1;
            if count.is_power_of_two() {
                landmark = Gc::addr(pair);
            }
            self = pair.cdr.get();
        }
        Ok((count, self))
    }

    pub fn int(self) -> Fallible<i64> {
        match self {
            Self::Int(int) => Ok(int),
            _ => self.mismatch("an integer"),
        }
    }

    pub fn float(self) -> Fallible<f64> {
        match self {
            Self::Int(int) => Ok(int as f64),
            Self::Float(bits) => Ok(f64::from_bits(bits)),
            _ => self.mismatch("a number"),
        }
    }

    pub fn pair(self) -> Fallible<Gc<'gc, Pair<'gc>>> {
        match self {
            Self::Pair(pair) => Ok(pair),
            _ => self.mismatch("a pair"),
        }
    }

    pub fn table(self) -> Fallible<Gc<'gc, Table<'gc>>> {
        match self {
            Self::Table(table) => Ok(table),
            _ => self.mismatch("a table"),
        }
    }

    #[cold]
    pub fn mismatch<T>(self, wanted: &str) -> Fallible<T> {
        let found = match self {
            Self::Nil => "the empty list",
            Self::False | Self::True => "a boolean",
            Self::Int(_) => "an integer",
            Self::Float(_) => "a float",
            Self::Symbol(_) => "a symbol",
            Self::Str(_) => "a string",
            Self::Pair(_) => "a pair",
            Self::Vector(_) => "a vector",
            Self::Table(_) => "a table",
            Self::Closure(_) | Self::Builtin(_) => "a procedure",
        };
        fail(format_args!("expected {wanted}, not {found}"))
    }

    /// What tells values of one kind apart. Objects never move, so an address will do.
    fn identity(self) -> u64 {
        match self {
            Self::Nil | Self::False | Self::True => 0,
            Self::Int(int) => int as u64,
            Self::Float(bits) => bits,
            Self::Symbol(name) => Gc::addr(name) as u64,
            Self::Str(text) => text.addr() as u64,
            Self::Pair(pair) => Gc::addr(pair) as u64,
            Self::Vector(vector) => vector.addr() as u64,
            Self::Table(table) => Gc::addr(table) as u64,
            Self::Closure(closure) => Gc::addr(closure) as u64,
            Self::Builtin(builtin) => ptr::from_ref(builtin).addr() as u64,
        }
    }
}

impl From<bool> for Value<'_> {
    fn from(truth: bool) -> Self {
        if truth { Self::True } else { Self::False }
    }
}

impl From<f64> for Value<'_> {
    fn from(float: f64) -> Self {
        Self::Float(float.to_bits())
    }
}

/// Strings compare by their text, and all else by identity.
impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Str(a), Self::Str(b)) => a == b,
            (a, b) => mem::discriminant(a) == mem::discriminant(b) && a.identity() == b.identity(),
        }
    }
}

impl Eq for Value<'_> {}

impl Hash for Value<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Str(text) => text.hash(state),
            other => other.identity().hash(state),
        }
    }
}
