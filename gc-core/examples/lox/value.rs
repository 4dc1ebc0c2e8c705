//! What a variable can hold.

use std::fmt;
use std::time::SystemTime;

use gc_core::{Gc, GcCell, GcSlice, Trace};

use crate::class::{Class, Instance};
use crate::code::Function;
use crate::strings::Str;

/// A tag and one word, which a `GcCell` reads and writes with no lock on x86-64.
///
/// Every payload is a whole word and none is a float, so the compiler keeps a value in two
/// registers. With `Bool(bool)` or `Number(f64)` it would copy values through memory.
#[derive(Clone, Copy, Trace)]
pub enum Value<'gc> {
    Nil,
    False,
    True,
    Number(Number),
    String(Str<'gc>),
    Closure(Closure<'gc>),
    Native(Gc<'gc, Native>),
    Class(Gc<'gc, Class<'gc>>),
    Instance(Instance<'gc>),
    Method(Gc<'gc, BoundMethod<'gc>>),
}

const _: () = assert!(size_of::<GcCell<Value>>() == 16);

/// The bits of an `f64`.
#[derive(Clone, Copy, Trace)]
pub struct Number(u64);

/// A function and the variables that it captured, in one allocation behind one word.
pub type Closure<'gc> = GcSlice<'gc, Upvalue<'gc>, Gc<'gc, Function<'gc>>>;

pub type Upvalue<'gc> = Gc<'gc, GcCell<Captured<'gc>>>;

/// A captured variable stays in its stack slot until its block ends.
#[derive(Clone, Copy, Trace)]
pub enum Captured<'gc> {
    OnStack(usize),
    Closed(Value<'gc>),
}

#[derive(Trace)]
pub struct BoundMethod<'gc> {
    pub receiver: Value<'gc>,
    pub method: Closure<'gc>,
}

/// A function of no arguments that is written in Rust.
#[derive(Trace)]
pub struct Native(#[trace(skip)] pub fn() -> f64);

pub fn clock() -> f64 {
    if cfg!(all(target_family = "wasm", target_os = "unknown")) {
        // It has no clock, unless the host lends one.
        return 0.0;
    }
    let now = SystemTime::UNIX_EPOCH.elapsed();
    now.unwrap_or_default().as_secs_f64()
}

impl Value<'_> {
    pub fn is_truthy(self) -> bool {
        !matches!(self, Self::Nil | Self::False)
    }
}

impl From<bool> for Value<'_> {
    fn from(truth: bool) -> Self {
        if truth { Self::True } else { Self::False }
    }
}

impl From<f64> for Value<'_> {
    fn from(number: f64) -> Self {
        Self::Number(Number(number.to_bits()))
    }
}

impl Number {
    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

impl PartialEq for Value<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Nil, Self::Nil) | (Self::False, Self::False) | (Self::True, Self::True) => true,
            (Self::Number(a), Self::Number(b)) => a.get() == b.get(),
            (Self::String(a), Self::String(b)) => a == b,
            (Self::Closure(a), Self::Closure(b)) => a.ptr_eq(b),
            (Self::Native(a), Self::Native(b)) => Gc::ptr_eq(a, b),
            (Self::Class(a), Self::Class(b)) => Gc::ptr_eq(a, b),
            (Self::Instance(a), Self::Instance(b)) => a.ptr_eq(b),
            (Self::Method(a), Self::Method(b)) => Gc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Nil => f.write_str("nil"),
            Self::False => f.write_str("false"),
            Self::True => f.write_str("true"),
            Self::Number(number) => number.fmt(f),
            Self::String(text) => text.fmt(f),
            Self::Closure(closure) => write!(f, "<fn {}>", closure.header().name),
            Self::Native(_) => f.write_str("<native fn>"),
            Self::Class(class) => class.name.fmt(f),
            Self::Instance(instance) => write!(f, "{} instance", instance.shape().class.name),
            Self::Method(bound) => Self::Closure(bound.method).fmt(f),
        }
    }
}

/// C's `%g`, as in the book: six significant digits, and no trailing zeros.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scientific = format!("{:.5e}", self.get());
        let Some((digits, exponent)) = scientific.split_once('e') else {
            return f.write_str(&scientific.to_lowercase());
        };
        let exponent: i32 = exponent.parse().expect("an exponent is an integer");
        if (-4..6).contains(&exponent) {
            write!(f, "{}", scientific.parse::<f64>().expect("it is a number"))
        } else {
            let digits = digits.trim_end_matches('0').trim_end_matches('.');
            write!(f, "{digits}e{exponent:+03}")
        }
    }
}
