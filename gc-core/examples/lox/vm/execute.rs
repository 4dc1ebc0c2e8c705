//! The dispatch loop.

use gc_core::{Gc, Mutator};

use super::operands::on_numbers;
use super::{Fallible, Frame, Pause, Vm, fail, undefined};
use crate::code::Op;
use crate::value::Value;

impl<'gc> Vm<'gc> {
    pub(super) fn execute(&mut self, cx: &Mutator<'gc>) -> Fallible<Pause> {
        while let Some(&(mut frame)) = self.frames.last() {
            let depth = self.frames.len() - 1;
            let outcome = self.execute_frame(cx, &mut frame);
            if let Some(unfinished) = self.frames.get_mut(depth) {
                unfinished.next = frame.next;
            }
            if let Some(value) = outcome? {
                return Ok(Pause::Print(value.to_string()));
            }
            // Every call and every turn of a loop comes through here, so no program runs for long
            // without asking. That is cheaper than a safepoint, which must borrow the machine anew.
            if cx.should_yield() {
                return Ok(Pause::Yield);
            }
        }
        Ok(Pause::Done)
    }

    /// Runs until a call, a return or a jump backwards, or until there is a value to print.
    #[inline(always)]
    fn execute_frame(
        &mut self,
        cx: &Mutator<'gc>,
        frame: &mut Frame<'gc>,
    ) -> Fallible<Option<Value<'gc>>> {
        let Frame { closure, base, .. } = *frame;
        let code = Gc::as_ref(closure.header().code);
        let local = |slot: u8| base + usize::from(slot);
        let upvalue = |index: u8| closure[usize::from(index)];
        loop {
            let op = &code[frame.next];
            frame.next += 1;
            match *op {
                Op::Nil => self.push(Value::Nil),
                Op::Bool(truth) => self.push(truth.into()),
                Op::Number(number) => self.push(number.into()),
                Op::String(text) => self.push(Value::String(text)),
                Op::Pop => _ = self.pop(),

                Op::GetLocal(slot) => self.push(self.stack[local(slot)]),
                Op::GetTwoLocals(first, second) => {
                    self.push(self.stack[local(first)]);
                    self.push(self.stack[local(second)]);
                }
                Op::SetLocal(slot) => self.stack[local(slot)] = *self.top(),
                Op::PopToLocal(slot) => self.stack[local(slot)] = self.pop(),
                Op::GetUpvalue(index) => self.get_upvalue(upvalue(index)),
                Op::SetUpvalue(index) => self.set_upvalue(cx, upvalue(index)),
                Op::PopToUpvalue(index) => {
                    self.set_upvalue(cx, upvalue(index));
                    self.pop();
                }
                Op::CloseUpvalue => {
                    self.close_upvalues(cx, self.stack.len() - 1);
                    self.pop();
                }
                Op::DefineGlobal(global) => global.value.set(cx, Some(self.pop())),
                Op::GetGlobal(global) => match global.value.get() {
                    Some(value) => self.push(value),
                    None => return undefined("variable", global.name),
                },
                Op::SetGlobal(global) => match global.value.get() {
                    Some(_) => global.value.set(cx, Some(*self.top())),
                    None => return undefined("variable", global.name),
                },

                Op::GetProperty(site) => {
                    let object = self.pop();
                    self.push_property(cx, &site, object)?;
                }
                Op::GetLocalProperty(slot, site) => {
                    self.push_property(cx, &site, self.stack[local(slot)])?
                }
                Op::SetProperty(site) => self.set_property(cx, &site).map(|set| self.push(set))?,
                Op::PopToProperty(site) => _ = self.set_property(cx, &site)?,
                Op::GetSuper(site) => self.get_super(cx, &site)?,

                Op::Equal => self.equality(true),
                Op::NotEqual => self.equality(false),
                Op::Less => self.arithmetic(|a, b| a < b)?,
                Op::LessEqual => self.arithmetic(|a, b| a <= b)?,
                Op::Greater => self.arithmetic(|a, b| a > b)?,
                Op::GreaterEqual => self.arithmetic(|a, b| a >= b)?,
                Op::Add => {
                    let right = self.pop();
                    self.add(cx, right)?;
                }
                Op::AddNumber(right) => self.add(cx, right.into())?,
                Op::Subtract => self.arithmetic(|a, b| a - b)?,
                Op::SubtractNumber(right) => {
                    *self.top() = on_numbers((*self.top(), right.into()), |a, b| a - b)?.into();
                }
                Op::Multiply => self.arithmetic(|a, b| a * b)?,
                Op::Divide => self.arithmetic(|a, b| a / b)?,
                Op::Negate => match *self.top() {
                    Value::Number(number) => *self.top() = (-number.get()).into(),
                    _ => return fail("Operand must be a number."),
                },
                Op::Not => *self.top() = (!self.top().is_truthy()).into(),
                Op::Print => return Ok(Some(self.pop())),

                Op::Jump(distance) => frame.next += usize::from(distance),
                Op::JumpUnless(distance) => frame.skip_unless(self.pop().is_truthy(), distance),
                Op::JumpUnlessLess(distance) => {
                    frame.skip_unless(on_numbers(self.pop_pair(), |a, b| a < b)?, distance);
                }
                Op::JumpUnlessEqual(distance) => {
                    frame.skip_unless(self.pop() == self.pop(), distance)
                }
                Op::And(distance) if !self.top().is_truthy() => frame.next += usize::from(distance),
                Op::Or(distance) if self.top().is_truthy() => frame.next += usize::from(distance),
                Op::And(_) | Op::Or(_) => _ = self.pop(),
                Op::Loop(distance) => break frame.next -= usize::from(distance),

                Op::Call(arguments) => break self.call(cx, arguments)?,
                Op::Invoke(arguments, site) => break self.invoke(cx, &site, arguments)?,
                Op::InvokeSuper(arguments, site) => {
                    let method = self.pop_super_method(cx, &site)?;
                    break self.enter(method, arguments)?;
                }
                Op::Return => break self.leave(cx, base),
                Op::Closure(function) => self.make_closure(cx, *frame, function),
                Op::CheckSuperclass if matches!(self.top(), Value::Class(_)) => {}
                Op::CheckSuperclass => return fail("Superclass must be a class."),
                Op::Class {
                    name,
                    methods,
                    inherits,
                } => self.make_class(cx, name, methods as usize, inherits),
            }
        }
        Ok(None)
    }
}

impl Frame<'_> {
    #[inline(always)]
    fn skip_unless(&mut self, condition: bool, distance: u16) {
        if !condition {
            // A branch is predicted. A conditional move would make the next dispatch wait.
            std::hint::cold_path();
            self.next += usize::from(distance);
        }
    }
}
