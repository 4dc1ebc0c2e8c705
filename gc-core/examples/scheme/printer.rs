//! From values to text.

use crate::reader::MAX_NESTING;
use crate::value::{MAX_LENGTH, Value};
use crate::{Fallible, fail};

/// A longer list ends in `...`.
const MOST_ITEMS: usize = 20;

/// The text of each value, with nothing between them.
pub fn show(values: &[Value<'_>]) -> Fallible<String> {
    let mut text = String::new();
    for &value in values {
        print(&mut text, value, 0)?;
    }
    Ok(text)
}

fn print(text: &mut String, value: Value<'_>, depth: usize) -> Fallible {
    match value {
        Value::Nil => text.push_str("()"),
        Value::False => text.push_str("false"),
        Value::True => text.push_str("true"),
        Value::Int(int) => text.push_str(&int.to_string()),
        Value::Float(bits) => text.push_str(&f64::from_bits(bits).to_string()),
        Value::Symbol(name) => text.push_str(&name.text),
        Value::Str(string) => text.push_str(&string),
        Value::Pair(_) => print_list(text, value, depth)?,
        Value::Vector(_) | Value::Table(_) | Value::Closure(_) | Value::Builtin(_) => {
            text.push_str("#<object>")
        }
    }
    // Lists that share their parts can be small, and yet have no end of text.
    if text.len() > MAX_LENGTH {
        return fail(format_args!("the text is over {MAX_LENGTH} bytes"));
    }
    Ok(())
}

fn print_list(text: &mut String, list: Value<'_>, depth: usize) -> Fallible {
    if depth == MAX_NESTING {
        return fail(format_args!(
            "the list holds itself, or nests more than {MAX_NESTING} deep"
        ));
    }
    let (length, end) = list.spine()?;
    for (index, pair) in list.pairs().take(MOST_ITEMS).enumerate() {
        text.push(if index == 0 { '(' } else { ' ' });
        print(text, pair.car, depth + 1)?;
    }
    if length > MOST_ITEMS {
        text.push_str(" ...");
    } else if end != Value::Nil {
        text.push_str(" . ");
        print(text, end, depth + 1)?;
    }
    text.push(')');
    Ok(())
}
