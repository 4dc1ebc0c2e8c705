//! From text to trees. Nothing here is in the heap.

use std::num::IntErrorKind::{NegOverflow, PosOverflow};

use crate::{Fallible, fail};

/// How deeply lists may nest in source text, and when they are printed.
pub const MAX_NESTING: usize = 10_000;

pub enum Datum {
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(String),
    Symbol(String),
    List(Vec<Datum>),
}

/// Each form at the top level, and the line on which it starts.
pub fn read(source: &str) -> Fallible<Vec<(usize, Datum)>> {
    let source = source.trim_start_matches('\u{feff}');
    let source = source.replace("\r\n", "\n").replace('\r', "\n");
    let mut reader = Reader {
        rest: &source,
        line: 1,
    };
    let mut forms = Vec::new();
    while reader.peek().is_some() {
        forms.push((reader.line, reader.datum(0)?));
    }
    Ok(forms)
}

struct Reader<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Reader<'a> {
    fn datum(&mut self, depth: usize) -> Fallible<Datum> {
        let (first, line) = (self.peek(), self.line);
        let error = |message: &str| fail(format_args!("line {line}: {message}"));
        match first {
            None => error("nothing follows `'`"),
            Some(')') => error("unexpected `)`"),
            Some('(' | '\'') if depth == MAX_NESTING => {
                error(&format!("lists nest more than {MAX_NESTING} deep"))
            }
            Some('(') => {
                self.take(1);
                let mut items = Vec::new();
                while self.peek().is_some_and(|next| next != ')') {
                    items.push(self.datum(depth + 1)?);
                }
                if self.rest.is_empty() {
                    return error("`(` is never closed");
                }
                self.take(1);
                Ok(Datum::List(items))
            }
            Some('\'') => {
                self.take(1);
                let quote = Datum::Symbol("quote".into());
                Ok(Datum::List(vec![quote, self.datum(depth + 1)?]))
            }
            Some('"') => match self.rest[1..].find('"') {
                Some(length) => Ok(Datum::Str(self.take(length + 2)[1..=length].into())),
                None => error("`\"` is never closed"),
            },
            Some(_) => {
                let word = self.take_until(|next| next.is_whitespace() || "();".contains(next));
                atom(word).map_or_else(|| error(&format!("{word} does not fit in 64 bits")), Ok)
            }
        }
    }

    /// Skips spaces and comments, and gives the character after them.
    fn peek(&mut self) -> Option<char> {
        loop {
            self.take_until(|next| !next.is_whitespace());
            match self.rest.chars().next() {
                Some(';') => self.take_until(|next| next == '\n'),
                next => return next,
            };
        }
    }

    fn take_until(&mut self, is_end: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(is_end).unwrap_or(self.rest.len()))
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        self.line += taken.matches('\n').count();
        taken
    }
}

/// `None` for an integer that is out of range.
fn atom(word: &str) -> Option<Datum> {
    Some(match (word, word.parse::<i64>(), word.parse()) {
        ("#t", ..) => Datum::Bool(true),
        ("#f", ..) => Datum::Bool(false),
        (_, Ok(int), _) => Datum::Int(int),
        (.., Ok(float)) if word.contains('.') => Datum::Float(float),
        (_, Err(error), _) if matches!(error.kind(), PosOverflow | NegOverflow) => return None,
        _ => Datum::Symbol(word.into()),
    })
}
