//! The stack, and the operators on it.

use gc_core::Mutator;

use super::{Fallible, Vm, fail};
use crate::strings::Str;
use crate::value::Value;

const BALANCED: &str = "compiled code pops only what it pushed";

impl<'gc> Vm<'gc> {
    #[inline(always)]
    pub(super) fn push(&mut self, value: Value<'gc>) {
        self.stack.push(value);
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) -> Value<'gc> {
        self.stack.pop().expect(BALANCED)
    }

    #[inline(always)]
    pub(super) fn top(&mut self) -> &mut Value<'gc> {
        self.stack.last_mut().expect(BALANCED)
    }

    #[inline(always)]
    pub(super) fn pop_pair(&mut self) -> (Value<'gc>, Value<'gc>) {
        let right = self.pop();
        (self.pop(), right)
    }

    #[inline(always)]
    pub(super) fn equality(&mut self, wanted: bool) {
        let right = self.pop();
        let left = self.top();
        *left = ((*left == right) == wanted).into();
    }

    #[inline(always)]
    pub(super) fn arithmetic<R: Into<Value<'gc>>>(
        &mut self,
        op: impl Fn(f64, f64) -> R,
    ) -> Fallible {
        let right = self.pop();
        let left = self.top();
        *left = on_numbers((*left, right), op)?.into();
        Ok(())
    }

    /// Adds `right` to the top of the stack.
    #[inline(always)]
    pub(super) fn add(&mut self, cx: &Mutator<'gc>, right: Value<'gc>) -> Fallible {
        match (*self.top(), right) {
            (Value::Number(a), Value::Number(b)) => *self.top() = (a.get() + b.get()).into(),
            (Value::String(a), Value::String(b)) => *self.top() = self.join(cx, a, b),
            _ => return fail("Operands must be two numbers or two strings."),
        }
        Ok(())
    }

    #[inline(never)]
    fn join(&mut self, cx: &Mutator<'gc>, left: Str<'gc>, right: Str<'gc>) -> Value<'gc> {
        self.scratch.clear();
        self.scratch.extend([left.as_str(), right.as_str()]);
        Value::String(self.strings.intern(cx, &self.scratch))
    }
}

#[inline(always)]
pub fn on_numbers<R>(operands: (Value<'_>, Value<'_>), op: impl Fn(f64, f64) -> R) -> Fallible<R> {
    match operands {
        (Value::Number(a), Value::Number(b)) => Ok(op(a.get(), b.get())),
        _ => fail("Operands must be numbers."),
    }
}
