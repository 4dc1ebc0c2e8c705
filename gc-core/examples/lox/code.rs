//! The bytecode. It lives in the heap, so an instruction points straight at its operand.

use gc_core::{Gc, GcCell, Trace};

use crate::cache::Site;
use crate::strings::Str;
use crate::value::Value;

/// An instruction of a stack machine. A jump counts from the instruction after it.
#[derive(Clone, Copy, Trace)]
pub enum Op<'gc> {
    Nil,
    Bool(bool),
    Number(f64),
    String(Str<'gc>),
    Pop,

    GetLocal(u8),
    SetLocal(u8),
    GetUpvalue(u8),
    SetUpvalue(u8),
    /// Pops a local that a closure captured.
    CloseUpvalue,
    DefineGlobal(Gc<'gc, Global<'gc>>),
    GetGlobal(Gc<'gc, Global<'gc>>),
    SetGlobal(Gc<'gc, Global<'gc>>),
    GetProperty(Gc<'gc, Site<'gc>>),
    SetProperty(Gc<'gc, Site<'gc>>),
    /// Pops a superclass, and binds one of its methods to the receiver below it.
    GetSuper(Gc<'gc, Site<'gc>>),

    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Negate,
    Not,
    Print,

    Jump(u16),
    /// Pops its condition.
    JumpUnless(u16),
    /// Jumps and keeps the left operand if that settles the result, or else pops it.
    And(u16),
    Or(u16),
    Loop(u16),

    /// Calls the value below this many arguments.
    Call(u8),
    /// Calls a property with no bound method in between.
    Invoke(u8, Gc<'gc, Site<'gc>>),
    InvokeSuper(u8, Gc<'gc, Site<'gc>>),
    Return,
    Closure(Gc<'gc, Function<'gc>>),
    CheckSuperclass,
    /// Replaces the methods on top of the stack with their class. Any superclass is below them.
    Class {
        name: Str<'gc>,
        methods: u32,
        inherits: bool,
    },

    // Each of these does the work of a common pair: see `followed_by`.
    PopToLocal(u8),
    PopToUpvalue(u8),
    PopToProperty(Gc<'gc, Site<'gc>>),
    GetTwoLocals(u8, u8),
    GetLocalProperty(u8, Gc<'gc, Site<'gc>>),
    AddNumber(f64),
    SubtractNumber(f64),
    JumpUnlessLess(u16),
    JumpUnlessEqual(u16),
}

impl Op<'_> {
    /// One instruction that does what these two do, if there is one.
    pub fn followed_by(self, next: Self) -> Option<Self> {
        Some(match (self, next) {
            (Self::SetLocal(slot), Self::Pop) => Self::PopToLocal(slot),
            (Self::SetUpvalue(index), Self::Pop) => Self::PopToUpvalue(index),
            (Self::SetProperty(site), Self::Pop) => Self::PopToProperty(site),
            (Self::GetLocal(first), Self::GetLocal(second)) => Self::GetTwoLocals(first, second),
            (Self::GetLocal(slot), Self::GetProperty(site)) => Self::GetLocalProperty(slot, site),
            (Self::Number(number), Self::Add) => Self::AddNumber(number),
            (Self::Number(number), Self::Subtract) => Self::SubtractNumber(number),
            (Self::Less, Self::JumpUnless(distance)) => Self::JumpUnlessLess(distance),
            (Self::Equal, Self::JumpUnless(distance)) => Self::JumpUnlessEqual(distance),
            _ => return None,
        })
    }
}

/// It holds heap slices, not `Vec`s, so it has no destructor and is freed by the sweep alone.
#[derive(Trace)]
pub struct Function<'gc> {
    pub name: Str<'gc>,
    pub arity: u8,
    pub code: Gc<'gc, [Op<'gc>]>,
    /// The source line of each instruction.
    pub lines: Gc<'gc, [usize]>,
    pub captures: Gc<'gc, [Capture]>,
}

/// Where a new closure finds a variable in the function that encloses it.
#[derive(Clone, Copy, PartialEq, Trace)]
pub enum Capture {
    Local(u8),
    Upvalue(u8),
}

/// The compiler makes one for each name, so running code needs no table of globals.
#[derive(Trace)]
pub struct Global<'gc> {
    pub name: Str<'gc>,
    /// `None` until its declaration has run.
    pub value: GcCell<Option<Value<'gc>>>,
}
