//! Variables, functions and classes.

use super::{Compiler, Draft, FunctionKind};
use crate::code::Op;

impl<'src> Compiler<'src, '_> {
    pub(super) fn declaration(&mut self) {
        if self.tokens.eat("class") {
            self.class_declaration();
        } else if self.tokens.eat("fun") {
            let name = self.declared_name("function name");
            self.reveal();
            self.function(name, FunctionKind::Function);
            self.define(name);
        } else if self.tokens.eat("var") {
            self.var_declaration();
        } else {
            self.statement();
        }
        self.tokens.recover();
    }

    fn declared_name(&mut self, what: &str) -> &'src str {
        let name = self.tokens.expect_name(what);
        self.declare(name);
        name
    }

    pub(super) fn var_declaration(&mut self) {
        let name = self.declared_name("variable name");
        if self.tokens.eat("=") {
            self.expression();
        } else {
            self.emit(Op::Nil);
        }
        self.tokens.expect(";", "after variable declaration");
        self.define(name);
    }

    fn function(&mut self, name: &str, kind: FunctionKind) {
        self.drafts.push(Draft::new(kind));
        self.tokens.expect("(", "after function name");
        let mut more = !self.tokens.sees(")");
        while more {
            match self.draft().arity.checked_add(1) {
                Some(arity) => self.draft().arity = arity,
                None => (self.tokens)
                    .error_at(self.tokens.current, "Can't have more than 255 parameters."),
            }
            self.declared_name("parameter name");
            self.reveal();
            more = self.tokens.eat(",");
        }
        self.tokens.expect(")", "after parameters");
        self.tokens.expect("{", "before function body");
        self.nested(Self::block);
        let function = self.finish_function(name);
        self.emit(Op::Closure(function));
    }

    fn class_declaration(&mut self) {
        // The variable comes first, for the methods to capture. The class is made from them.
        let name = self.declared_name("class name");
        self.emit(Op::Nil);
        self.define(name);
        let variable = self.resolve(name);

        self.begin_block();
        let inherits = self.tokens.eat("<");
        if inherits {
            self.superclass(name);
        }
        self.classes.push(inherits);
        self.tokens.expect("{", "before class body");
        let mut methods = 0;
        while !self.tokens.sees("}") && !self.tokens.at_end() {
            match self.tokens.expect_name("method name") {
                "init" => self.function("init", FunctionKind::Initializer),
                name => self.function(name, FunctionKind::Method),
            }
            methods += 1;
        }
        self.tokens.expect("}", "after class body");
        self.classes.pop();

        self.emit(Op::Class {
            name: self.intern(name),
            methods,
            inherits,
        });
        self.emit(variable.set);
        self.emit(Op::Pop);
        self.end_block();
    }

    /// Leaves the superclass in a local, which methods capture as `super`.
    fn superclass(&mut self, subclass: &str) {
        let name = self.tokens.expect_name("superclass name");
        if name == subclass {
            self.tokens.error("A class can't inherit from itself.");
        }
        self.emit_get(name);
        self.emit(Op::CheckSuperclass);
        self.declare("super");
        self.reveal();
    }
}
