//! From trees to code in the heap. It checks the shape of each form, so that `eval` need not.

use gc_core::{Gc, GcSlice, Mutator, Trace};

use crate::env::{Name, Symbols};
use crate::reader::Datum;
use crate::value::Value;
use crate::{Fallible, fail};

pub type Code<'gc> = Gc<'gc, Expr<'gc>>;

/// Parameters, with the body as their header.
pub type Lambda<'gc> = GcSlice<'gc, Name<'gc>, Code<'gc>>;

#[derive(Trace)]
pub enum Expr<'gc> {
    Constant(Value<'gc>),
    Variable(Name<'gc>),
    Lambda(Lambda<'gc>),
    /// Arguments, with the callee as their header.
    Call(GcSlice<'gc, Code<'gc>, Code<'gc>>),
    /// Evaluates the code, and then does something with its value.
    After(Code<'gc>, Then<'gc>),
}

#[derive(Clone, Copy, Trace)]
pub enum Then<'gc> {
    /// `if`: goes on with one arm.
    Choose(Code<'gc>, Code<'gc>),
    /// `let`: goes on with a new variable.
    Bind(Name<'gc>, Code<'gc>),
    /// `begin`, and any body: goes on without the value.
    Discard(Code<'gc>),
    /// `define` and `set!`.
    Assign(Name<'gc>),
}

pub fn compile<'gc>(cx: &Mutator<'gc>, symbols: Symbols<'gc>, form: &Datum) -> Fallible<Code<'gc>> {
    Compiler { cx, symbols }.code(form)
}

struct Compiler<'a, 'gc> {
    cx: &'a Mutator<'gc>,
    symbols: Symbols<'gc>,
}

impl<'gc> Compiler<'_, 'gc> {
    fn code(&self, form: &Datum) -> Fallible<Code<'gc>> {
        let expr = match form {
            Datum::Symbol(_) => Expr::Variable(self.name(form)?),
            Datum::List(items) if !items.is_empty() => return self.list(&items[0], &items[1..]),
            _ => Expr::Constant(self.quote(form)),
        };
        Ok(self.cx.alloc(expr))
    }

    fn list(&self, head: &Datum, rest: &[Datum]) -> Fallible<Code<'gc>> {
        let keyword = match head {
            Datum::Symbol(word) => word.as_str(),
            _ => "",
        };
        let expr = match (keyword, rest) {
            ("quote", [datum]) => Expr::Constant(self.quote(datum)),
            ("quote", _) => return fail("expected (quote DATUM)"),
            ("if", [test, yes, no]) => Expr::After(
                self.code(test)?,
                Then::Choose(self.code(yes)?, self.code(no)?),
            ),
            ("if", [test, yes]) => {
                let no = self.cx.alloc(Expr::Constant(Value::Nil));
                Expr::After(self.code(test)?, Then::Choose(self.code(yes)?, no))
            }
            ("if", _) => return fail("expected (if TEST THEN [ELSE])"),
            ("define" | "set!", [name, value]) => {
                let name = self.name(name)?;
                Expr::After(self.code(value)?, Then::Assign(name))
            }
            ("define" | "set!", _) => return fail(format_args!("expected ({keyword} NAME VALUE)")),
            ("lambda", [Datum::List(names), body @ ..]) => {
                let names: Fallible<Vec<_>> = names.iter().map(|name| self.name(name)).collect();
                Expr::Lambda(self.cx.alloc_with_header(self.body(body)?, names?))
            }
            ("lambda", _) => return fail("expected (lambda (NAME...) BODY...)"),
            ("let", [Datum::List(bindings), body @ ..]) => {
                let bind = |inner, binding| self.binding(binding, inner);
                return bindings.iter().try_rfold(self.body(body)?, bind);
            }
            ("let", _) => return fail("expected (let ((NAME VALUE)...) BODY...)"),
            ("begin", body) => return self.body(body),
            (_, arguments) => {
                let arguments: Fallible<Vec<_>> = arguments.iter().map(|a| self.code(a)).collect();
                Expr::Call(self.cx.alloc_with_header(self.code(head)?, arguments?))
            }
        };
        Ok(self.cx.alloc(expr))
    }

    fn binding(&self, binding: &Datum, inner: Code<'gc>) -> Fallible<Code<'gc>> {
        if let Datum::List(parts) = binding
            && let [name, value] = &parts[..]
        {
            let bind = Then::Bind(self.name(name)?, inner);
            return Ok(self.cx.alloc(Expr::After(self.code(value)?, bind)));
        }
        fail("expected (NAME VALUE) in `let`")
    }

    fn body(&self, forms: &[Datum]) -> Fallible<Code<'gc>> {
        let Some((last, others)) = forms.split_last() else {
            return fail("a body cannot be empty");
        };
        others.iter().try_rfold(self.code(last)?, |rest, form| {
            Ok(self
                .cx
                .alloc(Expr::After(self.code(form)?, Then::Discard(rest))))
        })
    }

    fn name(&self, datum: &Datum) -> Fallible<Name<'gc>> {
        match self.quote(datum) {
            Value::Symbol(name) => Ok(name),
            other => other.mismatch("a name"),
        }
    }

    fn quote(&self, datum: &Datum) -> Value<'gc> {
        match datum {
            Datum::Bool(truth) => (*truth).into(),
            Datum::Int(int) => Value::Int(*int),
            Datum::Float(float) => (*float).into(),
            Datum::Str(text) => Value::Str(self.cx.alloc_thin_str(text)),
            Datum::Symbol(text) => Value::Symbol(self.symbols.intern(self.cx, text)),
            Datum::List(items) => Value::list(self.cx, items.iter().map(|item| self.quote(item))),
        }
    }
}
