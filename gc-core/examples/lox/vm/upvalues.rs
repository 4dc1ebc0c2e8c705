//! Closures, and the variables that they capture.

use gc_core::{Gc, GcCell, Mutator};

use super::{Frame, Vm};
use crate::code::{Capture, Function};
use crate::value::{Captured, Upvalue, Value};

impl<'gc> Vm<'gc> {
    pub(super) fn make_closure(
        &mut self,
        cx: &Mutator<'gc>,
        frame: Frame<'gc>,
        function: Gc<'gc, Function<'gc>>,
    ) {
        let upvalues = function.captures.iter().map(|&capture| match capture {
            Capture::Local(slot) => self.capture(cx, frame.base + usize::from(slot)),
            Capture::Upvalue(index) => frame.closure[usize::from(index)],
        });
        // Only this Rust frame knows of the new upvalues. They need no root, since nothing that a
        // scope has seen is freed before the scope ends.
        let closure = cx.alloc_with_header(function, upvalues);
        self.push(Value::Closure(closure));
    }

    /// Closures that capture one variable share one upvalue.
    fn capture(&mut self, cx: &Mutator<'gc>, slot: usize) -> Upvalue<'gc> {
        let open = &mut self.open_upvalues;
        match open.binary_search_by_key(&slot, |&(slot, _)| slot) {
            Ok(index) => open[index].1,
            Err(index) => {
                let upvalue = cx.alloc(GcCell::new(Captured::OnStack(slot)));
                open.insert(index, (slot, upvalue));
                upvalue
            }
        }
    }

    /// Moves the captured variables at `lowest` and above off the stack.
    #[inline(always)]
    pub(super) fn close_upvalues(&mut self, cx: &Mutator<'gc>, lowest: usize) {
        while let Some((slot, upvalue)) = self.open_upvalues.pop_if(|open| open.0 >= lowest) {
            upvalue.set(cx, Captured::Closed(self.stack[slot]));
        }
    }

    #[inline(always)]
    pub(super) fn get_upvalue(&mut self, upvalue: Upvalue<'gc>) {
        self.push(match upvalue.get() {
            Captured::OnStack(slot) => self.stack[slot],
            Captured::Closed(value) => value,
        });
    }

    #[inline(always)]
    pub(super) fn set_upvalue(&mut self, cx: &Mutator<'gc>, upvalue: Upvalue<'gc>) {
        let value = *self.top();
        match upvalue.get() {
            Captured::OnStack(slot) => self.stack[slot] = value,
            Captured::Closed(_) => upvalue.set(cx, Captured::Closed(value)),
        }
    }
}
