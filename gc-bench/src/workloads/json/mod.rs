//! Decodes a document again and again, keeps the latest copies, and reads each as it leaves: many
//! small objects of mixed sizes.

mod generate;
mod read;
mod tape;
mod write;

use std::slice;

use gc_core::{Gc, GcCell, Heap, Mutator, Trace};

pub use tape::{Tape, stack_bytes};

use super::{Job, fold};
use crate::measure::Meter;
use tape::Token;

pub const VALUE_BYTES: usize = size_of::<Value<'_>>();

/// Go's `any`: a tag and a pointer to a box.
///
/// The boxes are kept, so that the objects are the same. Go allocates nothing for zero, for an empty
/// string, or for the contents of an empty container or a one-byte string, so neither does this.
#[derive(Clone, Copy, Trace)]
enum Value<'gc> {
    Null,
    False,
    True,
    Zero,
    Number(Gc<'gc, f64>),
    EmptyText,
    Text(Gc<'gc, Text<'gc>>),
    Array(Gc<'gc, Children<'gc>>),
    /// Keys and values alternate.
    Object(Gc<'gc, Children<'gc>>),
}

#[derive(Trace)]
enum Text<'gc> {
    Byte(u8),
    Longer(Gc<'gc, str>),
}

type Children<'gc> = Option<Gc<'gc, [Value<'gc>]>>;

pub fn run(heap: &Heap, job: &Job, meter: &mut Meter<'_>) -> u64 {
    let kept = heap.enter(|cx| cx.root(cx.alloc_slice_fn(job.size, |_| GcCell::new(Value::Null))));
    let mut sum = 0;
    meter.time_each(job.ops, |op| {
        heap.enter(|cx| {
            let slot = &kept.get(cx)[op % job.size];
            sum = fold(sum, digest(slot.get()));
            slot.set(cx, decode(cx, &job.tape, &mut job.tape.tokens().iter()));
        });
    });
    sum
}

/// A lower bound on one decoded copy.
pub fn document_bytes(tape: &Tape) -> usize {
    tape.tokens().len().saturating_mul(VALUE_BYTES)
}

/// Inlined into the loop over a container, so that only containers cost a call.
#[inline(always)]
fn decode<'gc>(cx: &Mutator<'gc>, tape: &Tape, tokens: &mut slice::Iter<'_, Token>) -> Value<'gc> {
    let token = *tokens.next().expect("a container's children follow it");
    match token {
        Token::Null => Value::Null,
        Token::Bool(false) => Value::False,
        Token::Bool(true) => Value::True,
        Token::Number(number) if number.to_bits() == 0 => Value::Zero,
        Token::Number(number) => Value::Number(cx.alloc(number)),
        Token::Text(span) => decode_text(cx, tape.text(span)),
        Token::Array(len) => Value::Array(decode_children(cx, tape, tokens, len)),
        Token::Object(len) => Value::Object(decode_children(cx, tape, tokens, len)),
    }
}

fn decode_children<'gc>(
    cx: &Mutator<'gc>,
    tape: &Tape,
    tokens: &mut slice::Iter<'_, Token>,
    len: usize,
) -> Gc<'gc, Children<'gc>> {
    cx.alloc((len > 0).then(|| cx.alloc_slice_fn(len, |_| decode(cx, tape, tokens))))
}

#[inline(always)]
fn decode_text<'gc>(cx: &Mutator<'gc>, text: &str) -> Value<'gc> {
    Value::Text(cx.alloc(match *text.as_bytes() {
        [] => return Value::EmptyText,
        [byte] => Text::Byte(byte),
        _ => Text::Longer(cx.alloc_str(text)),
    }))
}

#[inline(always)]
fn digest(value: Value<'_>) -> u64 {
    let digest_text = |bytes: &[u8]| (bytes.len() as u64) << 8 | u64::from(bytes[bytes.len() - 1]);
    match value {
        Value::Null | Value::Zero => 0,
        Value::False => 1,
        Value::True => 2,
        Value::Number(number) => number.to_bits(),
        Value::EmptyText => 3,
        Value::Text(text) => match *text {
            Text::Byte(byte) => digest_text(&[byte]),
            Text::Longer(text) => digest_text(text.as_bytes()),
        },
        Value::Array(children) => digest_all(4, *children),
        Value::Object(children) => digest_all(5, *children),
    }
}

fn digest_all(tag: u64, children: Children<'_>) -> u64 {
    let children = children.as_deref().unwrap_or_default();
    children.iter().map(|child| digest(*child)).fold(tag, fold)
}
