//! Compiles source to bytecode in one pass.
//!
//! It runs in one scope, so it keeps heap pointers in ordinary Rust collections, and roots nothing.

mod declarations;
mod emit;
mod expressions;
mod scanner;
mod statements;
mod tokens;
mod variables;

use std::collections::HashMap;

use gc_core::{Gc, Mutator};

use crate::code::{Capture, Function, Global, Op};
use crate::strings::{Str, Strings};
use crate::value::{Native, Value, clock};
use tokens::Tokens;
use variables::Local;

/// The parser recurses, and must not overflow the thread's stack.
const DEEPEST_NESTING: usize = 1000;

/// An error is every message, one to a line.
pub fn compile<'gc>(
    cx: &Mutator<'gc>,
    strings: Gc<'gc, Strings<'gc>>,
    source: &str,
) -> Result<Gc<'gc, Function<'gc>>, String> {
    let mut compiler = Compiler {
        cx,
        strings,
        tokens: Tokens::new(source),
        drafts: vec![Draft::new(FunctionKind::Script)],
        classes: Vec::new(),
        globals: HashMap::new(),
        nesting: 0,
    };
    let clock = Value::Native(cx.alloc(Native(clock)));
    compiler.global("clock").value.set(cx, Some(clock));
    while !compiler.tokens.at_end() {
        compiler.declaration();
    }
    let script = compiler.finish_function("script");
    match &compiler.tokens.errors[..] {
        [] => Ok(script),
        errors => Err(errors.join("\n")),
    }
}

struct Compiler<'src, 'gc> {
    cx: &'src Mutator<'gc>,
    strings: Gc<'gc, Strings<'gc>>,
    tokens: Tokens<'src>,
    /// The functions that are open, outermost first.
    drafts: Vec<Draft<'src, 'gc>>,
    /// For each class that is open, whether it has a superclass.
    classes: Vec<bool>,
    globals: HashMap<&'src str, Gc<'gc, Global<'gc>>>,
    nesting: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum FunctionKind {
    Script,
    Function,
    Method,
    Initializer,
}

/// A function whose end has not been reached.
struct Draft<'src, 'gc> {
    kind: FunctionKind,
    arity: u8,
    code: Vec<Op<'gc>>,
    lines: Vec<usize>,
    /// The last index that a jump may lead to.
    label: usize,
    constants: usize,
    locals: Vec<Local<'src>>,
    captures: Vec<Capture>,
    /// The number of open blocks.
    depth: usize,
}

impl Draft<'_, '_> {
    fn new(kind: FunctionKind) -> Self {
        let slot_zero = match kind {
            FunctionKind::Method | FunctionKind::Initializer => "this",
            FunctionKind::Script | FunctionKind::Function => "",
        };
        Self {
            kind,
            arity: 0,
            code: Vec::new(),
            lines: Vec::new(),
            label: 0,
            constants: 0,
            locals: vec![Local::new(slot_zero, Some(0))],
            captures: Vec::new(),
            depth: usize::from(kind != FunctionKind::Script),
        }
    }
}

impl<'src, 'gc> Compiler<'src, 'gc> {
    fn draft(&mut self) -> &mut Draft<'src, 'gc> {
        self.drafts.last_mut().expect("the script is open")
    }

    fn intern(&self, text: &str) -> Str<'gc> {
        self.strings.intern(self.cx, text)
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self)) {
        if self.nesting == DEEPEST_NESTING {
            return self.tokens.abandon("Too much nesting.");
        }
        self.nesting += 1;
        parse(self);
        self.nesting -= 1;
    }

    fn finish_function(&mut self, name: &str) -> Gc<'gc, Function<'gc>> {
        self.emit_bare_return();
        let draft = self.drafts.pop().expect("a function is open");
        self.cx.alloc(Function {
            name: self.intern(name),
            arity: draft.arity,
            code: self.cx.alloc_slice_copy(&draft.code),
            lines: self.cx.alloc_slice_copy(&draft.lines),
            captures: self.cx.alloc_slice_copy(&draft.captures),
        })
    }
}
