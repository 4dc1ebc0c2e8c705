//! Blocks, and what each name refers to.

use gc_core::{Gc, GcCell};

use super::Compiler;
use crate::code::{Capture, Global, Op};

/// Slots and upvalues are numbered by a byte.
const MOST_VARIABLES: usize = 256;

pub struct Local<'src> {
    name: &'src str,
    /// The depth of its block, or `None` until its initialiser has been compiled.
    depth: Option<usize>,
    captured: bool,
}

impl<'src> Local<'src> {
    pub fn new(name: &'src str, depth: Option<usize>) -> Self {
        Self {
            name,
            depth,
            captured: false,
        }
    }
}

/// The instructions that read and write a variable.
pub struct Access<'gc> {
    pub get: Op<'gc>,
    pub set: Op<'gc>,
}

impl<'src, 'gc> Compiler<'src, 'gc> {
    pub(super) fn begin_block(&mut self) {
        self.draft().depth += 1;
    }

    pub(super) fn end_block(&mut self) {
        self.draft().depth -= 1;
        let depth = Some(self.draft().depth);
        while let Some(local) = self.draft().locals.pop_if(|local| local.depth > depth) {
            self.emit(if local.captured {
                Op::CloseUpvalue
            } else {
                Op::Pop
            });
        }
    }

    /// Gives a local the next slot. A global needs nothing yet.
    pub(super) fn declare(&mut self, name: &'src str) {
        let draft = self.draft();
        if draft.depth == 0 {
            return;
        }
        let in_block = |local: &&Local| local.depth.is_none_or(|depth| depth == draft.depth);
        let mut neighbours = draft.locals.iter().rev().take_while(in_block);
        if neighbours.any(|local| local.name == name) {
            self.tokens
                .error("Already a variable with this name in this scope.");
        }
        if self.draft().locals.len() == MOST_VARIABLES {
            return self.tokens.error("Too many local variables in function.");
        }
        self.draft().locals.push(Local::new(name, None));
    }

    /// Lets code refer to the local that was declared last.
    pub(super) fn reveal(&mut self) {
        let draft = self.draft();
        if let (1.., Some(local)) = (draft.depth, draft.locals.last_mut()) {
            local.depth = Some(draft.depth);
        }
    }

    /// Makes the top of the stack the value of the variable that was declared last.
    pub(super) fn define(&mut self, name: &'src str) {
        self.reveal();
        if self.draft().depth == 0 {
            let global = self.global(name);
            self.emit(Op::DefineGlobal(global));
        }
    }

    pub(super) fn global(&mut self, name: &'src str) -> Gc<'gc, Global<'gc>> {
        *self.globals.entry(name).or_insert_with(|| {
            self.cx.alloc(Global {
                name: self.strings.intern(self.cx, name),
                value: GcCell::new(None),
            })
        })
    }

    pub(super) fn emit_get(&mut self, name: &'src str) {
        let access = self.resolve(name);
        self.emit(access.get);
    }

    pub(super) fn resolve(&mut self, name: &'src str) -> Access<'gc> {
        let (get, set) = match self.find(self.drafts.len() - 1, name) {
            Some(Capture::Local(slot)) => (Op::GetLocal(slot), Op::SetLocal(slot)),
            Some(Capture::Upvalue(index)) => (Op::GetUpvalue(index), Op::SetUpvalue(index)),
            None => {
                let global = self.global(name);
                (Op::GetGlobal(global), Op::SetGlobal(global))
            }
        };
        Access { get, set }
    }

    /// Finds a name as the function at `level` sees it, capturing it from outer ones if need be.
    fn find(&mut self, level: usize, name: &str) -> Option<Capture> {
        let locals = &self.drafts[level].locals;
        if let Some(slot) = locals.iter().rposition(|local| local.name == name) {
            if locals[slot].depth.is_none() {
                self.tokens
                    .error("Can't read local variable in its own initializer.");
            }
            return Some(Capture::Local(slot as u8));
        }
        let outer = self.find(level.checked_sub(1)?, name)?;
        if let Capture::Local(slot) = outer {
            self.drafts[level - 1].locals[usize::from(slot)].captured = true;
        }
        let captures = &mut self.drafts[level].captures;
        let index = match captures.iter().position(|&capture| capture == outer) {
            Some(index) => index,
            None if captures.len() == MOST_VARIABLES => {
                self.tokens.error("Too many closure variables in function.");
                0
            }
            None => {
                captures.push(outer);
                captures.len() - 1
            }
        };
        Some(Capture::Upvalue(index as u8))
    }
}
