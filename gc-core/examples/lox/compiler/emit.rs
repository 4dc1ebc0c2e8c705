//! Appending instructions.

use super::{Compiler, FunctionKind};
use crate::code::Op;

/// The book's limit on a function's literals.
const MOST_CONSTANTS: usize = 256;

/// A forward jump that does not yet know its distance.
pub struct PendingJump {
    /// The index of the instruction after it.
    from: usize,
}

impl<'gc> Compiler<'_, 'gc> {
    pub(super) fn emit(&mut self, op: Op<'gc>) {
        let line = self.tokens.previous.line;
        let draft = self.draft();
        // Nothing may jump between a fused pair, and an error in either must name the right line.
        if let [.., last] = &mut draft.code[draft.label..]
            && draft.lines.last() == Some(&line)
            && let Some(both) = last.followed_by(op)
        {
            *last = both;
        } else {
            draft.code.push(op);
            draft.lines.push(line);
        }
    }

    pub(super) fn emit_constant(&mut self, op: Op<'gc>) {
        self.draft().constants += 1;
        if self.draft().constants > MOST_CONSTANTS {
            self.tokens.error("Too many constants in one chunk.");
        }
        self.emit(op);
    }

    pub(super) fn emit_bare_return(&mut self) {
        let result = match self.draft().kind {
            FunctionKind::Initializer => Op::GetLocal(0),
            _ => Op::Nil,
        };
        self.emit(result);
        self.emit(Op::Return);
    }

    /// The index of the next instruction, as the target of a jump.
    pub(super) fn label(&mut self) -> usize {
        let draft = self.draft();
        draft.label = draft.code.len();
        draft.label
    }

    pub(super) fn emit_jump(&mut self, make: fn(u16) -> Op<'gc>) -> PendingJump {
        self.emit(make(0));
        PendingJump { from: self.label() }
    }

    pub(super) fn land(&mut self, jump: PendingJump) {
        let Ok(distance) = u16::try_from(self.label() - jump.from) else {
            return self.tokens.error("Too much code to jump over.");
        };
        match &mut self.draft().code[jump.from - 1] {
            Op::Jump(pending)
            | Op::JumpUnless(pending)
            | Op::JumpUnlessLess(pending)
            | Op::JumpUnlessEqual(pending)
            | Op::And(pending)
            | Op::Or(pending) => *pending = distance,
            _ => unreachable!("a jump was emitted there"),
        }
    }

    pub(super) fn emit_loop(&mut self, start: usize) {
        match u16::try_from(self.label() + 1 - start) {
            Ok(distance) => self.emit(Op::Loop(distance)),
            Err(_) => self.tokens.error("Loop body too large."),
        }
    }
}
