//! Expressions, by precedence climbing.

use gc_core::Gc;

use super::Compiler;
use super::scanner::Kind;
use crate::cache::Site;
use crate::code::Op;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Lowest,
    Or,
    And,
    Equality,
    Comparison,
    Term,
    Factor,
    Call,
}

enum Infix<'gc> {
    Binary(Op<'gc>),
    ShortCircuit(fn(u16) -> Op<'gc>),
    Call,
    Dot,
}

fn infix<'gc>(text: &str) -> Option<(Precedence, Infix<'gc>)> {
    Some(match text {
        "or" => (Precedence::Or, Infix::ShortCircuit(Op::Or)),
        "and" => (Precedence::And, Infix::ShortCircuit(Op::And)),
        "==" => (Precedence::Equality, Infix::Binary(Op::Equal)),
        "!=" => (Precedence::Equality, Infix::Binary(Op::NotEqual)),
        "<" => (Precedence::Comparison, Infix::Binary(Op::Less)),
        "<=" => (Precedence::Comparison, Infix::Binary(Op::LessEqual)),
        ">" => (Precedence::Comparison, Infix::Binary(Op::Greater)),
        ">=" => (Precedence::Comparison, Infix::Binary(Op::GreaterEqual)),
        "+" => (Precedence::Term, Infix::Binary(Op::Add)),
        "-" => (Precedence::Term, Infix::Binary(Op::Subtract)),
        "*" => (Precedence::Factor, Infix::Binary(Op::Multiply)),
        "/" => (Precedence::Factor, Infix::Binary(Op::Divide)),
        "(" => (Precedence::Call, Infix::Call),
        "." => (Precedence::Call, Infix::Dot),
        _ => return None,
    })
}

impl<'src, 'gc> Compiler<'src, 'gc> {
    pub(super) fn expression(&mut self) {
        self.operand(Precedence::Lowest);
    }

    /// An expression whose operators all bind more tightly than `floor`.
    fn operand(&mut self, floor: Precedence) {
        self.nested(|this| {
            let can_assign = floor == Precedence::Lowest;
            if !this.prefix(can_assign) {
                return this.tokens.error("Expect expression.");
            }
            while let Some((precedence, operator)) = infix(this.tokens.current.text)
                && precedence > floor
            {
                this.tokens.advance();
                this.finish_infix(operator, precedence, can_assign);
            }
            if can_assign && this.tokens.eat("=") {
                this.tokens.error("Invalid assignment target.");
            }
        });
    }

    /// Says whether the next token could start an expression.
    fn prefix(&mut self, can_assign: bool) -> bool {
        let token = self.tokens.advance();
        match (token.kind, token.text) {
            (Kind::Number, digits) => {
                self.emit_constant(Op::Number(digits.parse().expect("it scanned as a number")));
            }
            (Kind::String, quoted) => {
                self.emit_constant(Op::String(self.intern(quoted.trim_matches('"'))));
            }
            (Kind::Identifier, name) => self.variable(name, can_assign),
            (_, "nil") => self.emit(Op::Nil),
            (_, "true") => self.emit(Op::Bool(true)),
            (_, "false") => self.emit(Op::Bool(false)),
            (_, "this") if self.classes.is_empty() => {
                self.tokens.error("Can't use 'this' outside of a class.");
            }
            (_, "this") => self.emit_get("this"),
            (_, "super") => self.super_property(),
            (_, "(") => {
                self.expression();
                self.tokens.expect(")", "after expression");
            }
            (_, sign @ ("-" | "!")) => {
                self.operand(Precedence::Factor);
                self.emit(if sign == "-" { Op::Negate } else { Op::Not });
            }
            _ => return false,
        }
        true
    }

    fn finish_infix(&mut self, operator: Infix<'gc>, precedence: Precedence, can_assign: bool) {
        match operator {
            Infix::Binary(op) => {
                self.operand(precedence);
                self.emit(op);
            }
            Infix::ShortCircuit(jump) => {
                let settled = self.emit_jump(jump);
                self.operand(precedence);
                self.land(settled);
            }
            Infix::Call => {
                let arguments = self.arguments();
                self.emit(Op::Call(arguments));
            }
            Infix::Dot => self.property(can_assign),
        }
    }

    fn variable(&mut self, name: &'src str, can_assign: bool) {
        let access = self.resolve(name);
        if can_assign && self.tokens.eat("=") {
            self.expression();
            self.emit(access.set);
        } else {
            self.emit(access.get);
        }
    }

    fn site(&mut self, what: &str) -> Gc<'gc, Site<'gc>> {
        let name = self.tokens.expect_name(what);
        Site::new(self.cx, self.intern(name))
    }

    fn property(&mut self, can_assign: bool) {
        let site = self.site("property name after '.'");
        if can_assign && self.tokens.eat("=") {
            self.expression();
            self.emit(Op::SetProperty(site));
        } else if self.tokens.eat("(") {
            let arguments = self.arguments();
            self.emit(Op::Invoke(arguments, site));
        } else {
            self.emit(Op::GetProperty(site));
        }
    }

    fn super_property(&mut self) {
        match self.classes.last() {
            None => self.tokens.error("Can't use 'super' outside of a class."),
            Some(false) => self
                .tokens
                .error("Can't use 'super' in a class with no superclass."),
            Some(true) => {}
        }
        self.tokens.expect(".", "after 'super'");
        let site = self.site("superclass method name");
        self.emit_get("this");
        let op = if self.tokens.eat("(") {
            Op::InvokeSuper(self.arguments(), site)
        } else {
            Op::GetSuper(site)
        };
        self.emit_get("super");
        self.emit(op);
    }

    /// The arguments after a `(`, and the `)`. Returns how many there are.
    fn arguments(&mut self) -> u8 {
        let mut count = 0u8;
        let mut more = !self.tokens.sees(")");
        while more {
            self.expression();
            match count.checked_add(1) {
                Some(one_more) => count = one_more,
                None => self.tokens.error("Can't have more than 255 arguments."),
            }
            more = self.tokens.eat(",");
        }
        self.tokens.expect(")", "after arguments");
        count
    }
}
