//! Reads a JSON file on to a tape, keeping members in order and duplicates too.

use std::fmt;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::thread;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::tape::{Tape, Token, stack_bytes};

/// The same as in Go's `encoding/json`.
const MAX_DEPTH: usize = 10_000;
const MAX_FILE_BYTES: u64 = 1 << 30;

impl Tape {
    /// Reads UTF-8, or UTF-16 with a byte-order mark.
    pub fn read(path: &Path) -> Result<Self> {
        // The parser recurses, and the main thread's stack may be too small for `MAX_DEPTH`.
        thread::scope(|scope| {
            let reader = thread::Builder::new().stack_size(stack_bytes(MAX_DEPTH));
            reader
                .spawn_scoped(scope, || read_file(path))?
                .join()
                .expect("reading does not panic")
        })
        .with_context(|| format!("cannot read {}", path.display()))
    }
}

fn read_file(path: &Path) -> Result<Tape> {
    const TOO_LARGE: &str = "it is over the limit of 1 GiB";
    let file = File::open(path)?;
    ensure!(file.metadata()?.len() <= MAX_FILE_BYTES, TOO_LARGE);
    // A pipe has no length to check beforehand.
    let mut bounded = file.take(MAX_FILE_BYTES + 1);
    let tape = parse(&mut bounded);
    ensure!(bounded.limit() > 0, TOO_LARGE);
    Ok(tape?)
}

fn parse(bytes: impl Read) -> serde_json::Result<Tape> {
    let text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    let mut parser = serde_json::Deserializer::from_reader(BufReader::new(text));
    parser.disable_recursion_limit();
    let mut tape = Tape::default();
    Appender(&mut tape).deserialize(&mut parser)?;
    parser.end()?;
    Ok(tape)
}

/// Appends the parser's next value to the tape.
struct Appender<'tape>(&'tape mut Tape);

impl Appender<'_> {
    fn scalar<E>(self, token: Token) -> Result<(), E> {
        self.0.push(token);
        Ok(())
    }

    /// Appends children for as long as `next_child` finds one.
    fn container<E: Error>(
        self,
        kind: fn(usize) -> Token,
        mut next_child: impl FnMut(&mut Tape) -> Result<Option<()>, E>,
    ) -> Result<(), E> {
        self.0.open(kind);
        if self.0.depth() > MAX_DEPTH {
            return Err(E::custom(format_args!(
                "nesting is over the limit of {MAX_DEPTH} levels"
            )));
        }
        while next_child(self.0)?.is_some() {}
        self.0.close();
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Appender<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Appender<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.scalar(Token::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.scalar(Token::Bool(value))
    }

    // `as` rounds to nearest, which is what parsing the digits as a float gives.
    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.scalar(Token::Number(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.scalar(Token::Number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.scalar(Token::Number(value))
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.0.push_text(text);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        self.container(Token::Array, |tape| {
            elements.next_element_seed(Appender(tape))
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        self.container(Token::Object, |tape| {
            let key = members.next_key_seed(Appender(tape))?;
            key.map(|()| members.next_value_seed(Appender(tape)))
                .transpose()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_keep_their_order_and_their_duplicates() {
        let tape = parse(&br#"{"b": [true, null], "a": "\u00e9", "b": {}}"#[..]).unwrap();
        let describe = |token: &Token| match *token {
            Token::Text(span) => tape.text(span).to_owned(),
            other => format!("{other:?}"),
        };
        let tokens: Vec<_> = tape.tokens().iter().map(describe).collect();
        assert_eq!(
            tokens.join(" "),
            "Object(6) b Array(2) Bool(true) Null a é b Object(0)"
        );
    }

    #[test]
    fn numbers_are_correctly_rounded() {
        for text in [
            "-0",
            "0.1",
            "9007199254740993",
            "-9007199254740995",
            "18446744073709553665",
            "2.2250738585072011e-308",
            "31.245270191439438",
            "1e-400",
        ] {
            let tape = parse(text.as_bytes()).unwrap();
            let [Token::Number(number)] = tape.tokens() else {
                panic!("{tape:?}")
            };
            assert_eq!(
                number.to_bits(),
                text.parse::<f64>().unwrap().to_bits(),
                "{text}"
            );
        }
    }
}
