//! A tape as JSON text, for programs that must decode the same document.

use serde_json::Value;

use super::tape::{Tape, Token};

impl Tape {
    /// Compact JSON that reads back as these tokens.
    pub fn to_json(&self) -> String {
        let mut json = String::new();
        // For each open container: its closing bracket, and how many children it has had and has.
        let mut open: Vec<(char, usize, usize)> = Vec::new();
        for token in self.tokens() {
            if let Some((bracket, written, _)) = open.last_mut() {
                if *written > 0 {
                    json.push(if *bracket == '}' && *written % 2 == 1 {
                        ':'
                    } else {
                        ','
                    });
                }
                *written += 1;
            }
            json += &match *token {
                Token::Null => Value::Null.to_string(),
                Token::Bool(value) => value.to_string(),
                Token::Number(value) => Value::from(value).to_string(),
                Token::Text(span) => Value::from(self.text(span)).to_string(),
                Token::Array(len) => {
                    open.push((']', 0, len));
                    "[".to_owned()
                }
                Token::Object(len) => {
                    open.push(('}', 0, len));
                    "{".to_owned()
                }
            };
            while let Some((bracket, ..)) = open.pop_if(|(_, written, len)| written == len) {
                json.push(bracket);
            }
        }
        json
    }
}
