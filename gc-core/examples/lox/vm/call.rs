//! Calls and returns.

use gc_core::Mutator;

use super::{Fallible, Frame, Vm, fail};
use crate::class::Instance;
use crate::value::{Closure, Value};

/// Calls use no Rust stack, so only this ends a runaway recursion. Every frame takes a slot.
const MOST_SLOTS: usize = 1_000_000;

impl<'gc> Vm<'gc> {
    /// The slot below the arguments.
    #[inline(always)]
    pub(super) fn callee(&mut self, arguments: u8) -> &mut Value<'gc> {
        let slot = self.stack.len() - 1 - usize::from(arguments);
        &mut self.stack[slot]
    }

    #[inline(always)]
    pub(super) fn call(&mut self, cx: &Mutator<'gc>, arguments: u8) -> Fallible {
        let callee = self.callee(arguments);
        match *callee {
            Value::Closure(closure) => self.enter(closure, arguments),
            Value::Class(class) => {
                *callee = Value::Instance(Instance::new(cx, class));
                match class.initializer {
                    Some(initializer) => self.enter(initializer, arguments),
                    None => check_arity(0, arguments),
                }
            }
            Value::Method(bound) => {
                *callee = bound.receiver;
                self.enter(bound.method, arguments)
            }
            Value::Native(native) => {
                check_arity(0, arguments)?;
                *callee = native.0().into();
                Ok(())
            }
            _ => fail("Can only call functions and classes."),
        }
    }

    #[inline(always)]
    pub(super) fn enter(&mut self, closure: Closure<'gc>, arguments: u8) -> Fallible {
        check_arity(closure.header().arity, arguments)?;
        if self.stack.len() > MOST_SLOTS {
            return fail("Stack overflow.");
        }
        self.frames.push(Frame {
            closure,
            next: 0,
            base: self.stack.len() - 1 - usize::from(arguments),
        });
        Ok(())
    }

    #[inline(always)]
    pub(super) fn leave(&mut self, cx: &Mutator<'gc>, base: usize) {
        let result = *self.top();
        self.close_upvalues(cx, base);
        self.stack[base] = result;
        self.stack.truncate(base + 1);
        self.frames.pop();
    }
}

#[inline(always)]
fn check_arity(expected: u8, got: u8) -> Fallible {
    if expected == got {
        return Ok(());
    }
    fail(&format!("Expected {expected} arguments but got {got}."))
}
