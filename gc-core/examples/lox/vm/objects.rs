//! Classes and properties.

use gc_core::Mutator;

use super::{Fallible, Vm, fail, undefined};
use crate::cache::Site;
use crate::class::Class;
use crate::shape::Property;
use crate::strings::Str;
use crate::value::{BoundMethod, Closure, Value};

impl<'gc> Vm<'gc> {
    #[inline(always)]
    pub(super) fn push_property(
        &mut self,
        cx: &Mutator<'gc>,
        site: &Site<'gc>,
        object: Value<'gc>,
    ) -> Fallible {
        let Value::Instance(instance) = object else {
            return fail("Only instances have properties.");
        };
        let shape = instance.shape();
        let value = match site.find(cx, shape) {
            Some(Property::Field(slot)) => instance.field(slot as usize),
            Some(Property::Method(index)) => bind(cx, object, shape.class.methods[index as usize]),
            None => return undefined("property", site.name),
        };
        self.push(value);
        Ok(())
    }

    /// Pops a value and an instance, and returns the value.
    #[inline(always)]
    pub(super) fn set_property(
        &mut self,
        cx: &Mutator<'gc>,
        site: &Site<'gc>,
    ) -> Fallible<Value<'gc>> {
        let value = self.pop();
        let Value::Instance(instance) = self.pop() else {
            return fail("Only instances have fields.");
        };
        site.store(cx, instance, value);
        Ok(value)
    }

    #[inline(always)]
    pub(super) fn invoke(
        &mut self,
        cx: &Mutator<'gc>,
        site: &Site<'gc>,
        arguments: u8,
    ) -> Fallible {
        let Value::Instance(instance) = *self.callee(arguments) else {
            return fail("Only instances have methods.");
        };
        let shape = instance.shape();
        match site.find(cx, shape) {
            Some(Property::Method(index)) => {
                self.enter(shape.class.methods[index as usize], arguments)
            }
            Some(Property::Field(slot)) => {
                *self.callee(arguments) = instance.field(slot as usize);
                self.call(cx, arguments)
            }
            None => undefined("property", site.name),
        }
    }

    pub(super) fn get_super(&mut self, cx: &Mutator<'gc>, site: &Site<'gc>) -> Fallible {
        let method = self.pop_super_method(cx, site)?;
        *self.top() = bind(cx, *self.top(), method);
        Ok(())
    }

    /// A class's empty shape has no fields, so the site finds and caches only methods.
    pub(super) fn pop_super_method(
        &mut self,
        cx: &Mutator<'gc>,
        site: &Site<'gc>,
    ) -> Fallible<Closure<'gc>> {
        let Value::Class(superclass) = self.pop() else {
            unreachable!("the declaration checked its superclass");
        };
        match site.find(cx, Class::empty_shape(superclass, cx)) {
            Some(Property::Method(index)) => Ok(superclass.methods[index as usize]),
            _ => undefined("property", site.name),
        }
    }

    #[cold]
    pub(super) fn make_class(
        &mut self,
        cx: &Mutator<'gc>,
        name: Str<'gc>,
        own: usize,
        inherits: bool,
    ) {
        let first = self.stack.len() - own;
        let inherited = match self.stack[first - 1] {
            Value::Class(superclass) if inherits => superclass.methods.to_vec(),
            _ => Vec::new(),
        };
        let own = self.stack.drain(first..).map(|method| match method {
            Value::Closure(method) => method,
            _ => unreachable!("a method compiles to a closure"),
        });
        let class = Class::new(cx, name, inherited.into_iter().chain(own));
        self.push(Value::Class(class));
    }
}

fn bind<'gc>(cx: &Mutator<'gc>, receiver: Value<'gc>, method: Closure<'gc>) -> Value<'gc> {
    Value::Method(cx.alloc(BoundMethod { receiver, method }))
}
