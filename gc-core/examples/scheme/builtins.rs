//! The procedures that are written in Rust.

use std::sync::LazyLock;
use std::time::Instant;

use gc_core::{GcCell, Mutator};

use crate::env::{Env, Symbols};
use crate::eval::{Args, Handle, Interpreter};
use crate::value::{MAX_LENGTH, Table, Value, check_arity};
use crate::{Fallible, fail, printer};

pub struct Builtin {
    pub name: &'static str,
    /// `None` for any number of arguments.
    arity: Option<usize>,
    body: Body,
}

#[derive(Clone, Copy)]
pub enum Body {
    /// It passes no safepoint, so it uses plain pointers and keeps nothing.
    Leaf(Leaf),
    /// It calls back or blocks, so it needs the thread.
    Control(Control),
}

type Leaf = for<'gc> fn(&Mutator<'gc>, &[Value<'gc>]) -> Fallible<Value<'gc>>;
type Control = fn(&mut Interpreter, Args) -> Fallible<Handle>;

impl Builtin {
    /// The body, which may then index its arguments.
    pub fn body_for(&self, arguments: usize) -> Fallible<Body> {
        check_arity(self.name, self.arity.unwrap_or(arguments), arguments)?;
        Ok(self.body)
    }
}

const fn leaf(name: &'static str, arity: usize, run: Leaf) -> Builtin {
    let (arity, body) = (Some(arity), Body::Leaf(run));
    Builtin { name, arity, body }
}

const fn control(name: &'static str, arity: usize, run: Control) -> Builtin {
    let (arity, body) = (Some(arity), Body::Control(run));
    Builtin { name, arity, body }
}

static BUILTINS: &[Builtin] = &[
    leaf("+", 2, |_, a| arithmetic(a, i64::checked_add, |x, y| x + y)),
    leaf("-", 2, |_, a| arithmetic(a, i64::checked_sub, |x, y| x - y)),
    leaf("*", 2, |_, a| arithmetic(a, i64::checked_mul, |x, y| x * y)),
    leaf("%", 2, |_, a| match a {
        [Value::Int(_), Value::Int(0)] => fail("division by zero"),
        _ => arithmetic(a, i64::checked_rem_euclid, |x, y| x % y),
    }),
    leaf("<", 2, |_, a| match a {
        [Value::Int(x), Value::Int(y)] => Ok((x < y).into()),
        _ => Ok((a[0].float()? < a[1].float()?).into()),
    }),
    leaf("=", 2, |_, a| match a {
        [Value::Float(_), Value::Float(_) | Value::Int(_)] | [Value::Int(_), Value::Float(_)] => {
            Ok((a[0].float()? == a[1].float()?).into())
        }
        _ => Ok((a[0] == a[1]).into()),
    }),
    leaf("null?", 1, |_, a| Ok((a[0] == Value::Nil).into())),
    leaf("cons", 2, |cx, a| Ok(Value::cons(cx, a[0], a[1]))),
    leaf("car", 1, |_, a| Ok(a[0].pair()?.car)),
    leaf("cdr", 1, |_, a| Ok(a[0].pair()?.cdr.get())),
    leaf("set-cdr!", 2, |cx, a| {
        a[0].pair()?.cdr.set(cx, a[1]);
        Ok(Value::Nil)
    }),
    Builtin {
        name: "list",
        arity: None,
        body: Body::Leaf(|cx, a| Ok(Value::list(cx, a.iter().copied()))),
    },
    leaf("length", 1, |_, a| {
        Ok(Value::Int(a[0].items()?.count() as i64))
    }),
    leaf("make-vector", 2, |cx, a| make_vector(cx, a[0].int()?, a[1])),
    leaf(
        "vector-ref",
        2,
        |_, a| Ok(element(a[0], a[1].int()?)?.get()),
    ),
    leaf("vector-set!", 3, |cx, a| {
        element(a[0], a[1].int()?)?.set(cx, a[2]);
        Ok(Value::Nil)
    }),
    leaf("make-table", 0, |cx, _| {
        Ok(Value::Table(cx.alloc(Table::new())))
    }),
    leaf("table-ref", 2, |_, a| {
        Ok(a[0].table()?.get(&a[1]).unwrap_or(Value::False))
    }),
    leaf("table-set!", 3, |cx, a| {
        a[0].table()?.insert(cx, a[1], a[2]);
        Ok(Value::Nil)
    }),
    leaf("string-append", 2, |cx, a| {
        Ok(Value::Str(cx.alloc_thin_str(&printer::show(a)?)))
    }),
    leaf("seconds", 0, |_, _| {
        Ok(START.elapsed().as_secs_f64().into())
    }),
    control("display", 1, |interpreter, args| interpreter.display(args)),
    control("apply", 2, |interpreter, args| interpreter.spread(args)),
    control("map", 2, |interpreter, args| interpreter.map(args)),
    control("sort", 2, |interpreter, args| interpreter.sort(args)),
];

static START: LazyLock<Instant> = LazyLock::new(Instant::now);

pub fn define_all<'gc>(cx: &Mutator<'gc>, symbols: Symbols<'gc>) {
    LazyLock::force(&START);
    for builtin in BUILTINS {
        let name = symbols.intern(cx, builtin.name);
        Env::default().set(cx, name, Value::Builtin(builtin));
    }
}

fn arithmetic<'gc>(
    args: &[Value<'gc>],
    on_ints: impl Fn(i64, i64) -> Option<i64>,
    on_floats: impl Fn(f64, f64) -> f64,
) -> Fallible<Value<'gc>> {
    match *args {
        [Value::Int(x), Value::Int(y)] => match on_ints(x, y) {
            Some(int) => Ok(Value::Int(int)),
            None => fail("integer overflow"),
        },
        _ => Ok(on_floats(args[0].float()?, args[1].float()?).into()),
    }
}

fn make_vector<'gc>(cx: &Mutator<'gc>, length: i64, fill: Value<'gc>) -> Fallible<Value<'gc>> {
    let Ok(length @ ..=MAX_LENGTH) = usize::try_from(length) else {
        return fail(format_args!("the length must be from 0 to {MAX_LENGTH}"));
    };
    let cells = (0..length).map(|_| GcCell::new(fill));
    let vector = cx.try_alloc_with_header((), cells);
    vector.map(Value::Vector).or_else(fail)
}

fn element<'gc>(vector: Value<'gc>, index: i64) -> Fallible<&'gc GcCell<Value<'gc>>> {
    let Value::Vector(vector) = vector else {
        return vector.mismatch("a vector");
    };
    let (cells, length) = (vector.as_slice(), vector.len());
    match usize::try_from(index) {
        Ok(index) if index < length => Ok(&cells[index]),
        _ => fail(format_args!("no index {index} in a vector of {length}")),
    }
}
