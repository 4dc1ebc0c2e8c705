//! Statements.

use super::{Compiler, FunctionKind};
use crate::code::Op;

impl Compiler<'_, '_> {
    pub(super) fn statement(&mut self) {
        let rest: fn(&mut Self) = match self.tokens.current.text {
            "print" => Self::print_statement,
            "if" => Self::if_statement,
            "while" => Self::while_statement,
            "for" => Self::for_statement,
            "return" => Self::return_statement,
            "{" => Self::block_statement,
            _ => return self.expression_statement(),
        };
        self.tokens.advance();
        self.nested(rest);
    }

    /// The declarations after a `{`, and the `}`.
    pub(super) fn block(&mut self) {
        while !self.tokens.sees("}") && !self.tokens.at_end() {
            self.declaration();
        }
        self.tokens.expect("}", "after block");
    }

    fn block_statement(&mut self) {
        self.begin_block();
        self.block();
        self.end_block();
    }

    fn expression_statement(&mut self) {
        self.expression();
        self.tokens.expect(";", "after expression");
        self.emit(Op::Pop);
    }

    fn print_statement(&mut self) {
        self.expression();
        self.tokens.expect(";", "after value");
        self.emit(Op::Print);
    }

    fn condition(&mut self, place: &str) {
        self.tokens.expect("(", place);
        self.expression();
        self.tokens.expect(")", "after condition");
    }

    fn if_statement(&mut self) {
        self.condition("after 'if'");
        let mut skip = self.emit_jump(Op::JumpUnless);
        self.statement();
        if self.tokens.eat("else") {
            let skip_else = self.emit_jump(Op::Jump);
            self.land(skip);
            self.statement();
            skip = skip_else;
        }
        self.land(skip);
    }

    fn while_statement(&mut self) {
        let start = self.label();
        self.condition("after 'while'");
        let exit = self.emit_jump(Op::JumpUnless);
        self.statement();
        self.emit_loop(start);
        self.land(exit);
    }

    fn for_statement(&mut self) {
        self.begin_block();
        self.tokens.expect("(", "after 'for'");
        if self.tokens.eat("var") {
            self.var_declaration();
        } else if !self.tokens.eat(";") {
            self.expression_statement();
        }

        let start = self.label();
        let exit = (!self.tokens.eat(";")).then(|| {
            self.expression();
            self.tokens.expect(";", "after loop condition");
            self.emit_jump(Op::JumpUnless)
        });

        // Jumps are relative, so the increment's code can move to after the body's.
        let increment = self.label();
        if !self.tokens.eat(")") {
            self.expression();
            self.emit(Op::Pop);
            self.tokens.expect(")", "after for clauses");
        }
        let increment_len = self.label() - increment;
        self.statement();
        self.draft().code[increment..].rotate_left(increment_len);
        self.draft().lines[increment..].rotate_left(increment_len);

        self.emit_loop(start);
        if let Some(exit) = exit {
            self.land(exit);
        }
        self.end_block();
    }

    fn return_statement(&mut self) {
        let kind = self.draft().kind;
        if kind == FunctionKind::Script {
            self.tokens.error("Can't return from top-level code.");
        }
        if self.tokens.eat(";") {
            return self.emit_bare_return();
        }
        if kind == FunctionKind::Initializer {
            self.tokens
                .error("Can't return a value from an initializer.");
        }
        self.expression();
        self.tokens.expect(";", "after return value");
        self.emit(Op::Return);
    }
}
