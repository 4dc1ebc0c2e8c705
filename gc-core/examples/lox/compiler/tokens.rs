//! The parser's view of the tokens, and its errors.

use super::scanner::{Kind, Scanner, Token};

pub struct Tokens<'src> {
    scanner: Scanner<'src>,
    pub previous: Token<'src>,
    pub current: Token<'src>,
    pub errors: Vec<String>,
    /// Set by an error, and silences others until the next statement.
    recovering: bool,
    abandoned: bool,
}

impl<'src> Tokens<'src> {
    pub fn new(source: &'src str) -> Self {
        let mut tokens = Self {
            scanner: Scanner::new(source),
            previous: Token::default(),
            current: Token::default(),
            errors: Vec::new(),
            recovering: false,
            abandoned: false,
        };
        tokens.advance();
        tokens
    }

    pub fn advance(&mut self) -> Token<'src> {
        self.previous = self.current;
        loop {
            self.current = self.scanner.next_token();
            match self.current.kind {
                Kind::Error(message) => self.error_at(self.current, message),
                _ => return self.previous,
            }
        }
    }

    pub fn at_end(&self) -> bool {
        self.current.kind == Kind::End
    }

    pub fn sees(&self, reserved: &str) -> bool {
        self.current.text == reserved
    }

    pub fn eat(&mut self, reserved: &str) -> bool {
        let seen = self.sees(reserved);
        if seen {
            self.advance();
        }
        seen
    }

    /// `place` ends the message, as in "Expect ';' after value."
    pub fn expect(&mut self, reserved: &str, place: &str) {
        if !self.eat(reserved) {
            self.error_at(self.current, &format!("Expect '{reserved}' {place}."));
        }
    }

    pub fn expect_name(&mut self, what: &str) -> &'src str {
        if self.current.kind == Kind::Identifier {
            self.advance();
        } else {
            self.error_at(self.current, &format!("Expect {what}."));
        }
        self.previous.text
    }

    /// Reports an error at the token just read.
    pub fn error(&mut self, message: &str) {
        self.error_at(self.previous, message);
    }

    pub fn error_at(&mut self, token: Token<'_>, message: &str) {
        if std::mem::replace(&mut self.recovering, true) || self.abandoned {
            return;
        }
        let place = match token.kind {
            Kind::Error(_) => String::new(),
            Kind::End => " at end".into(),
            _ => format!(" at '{}'", token.text),
        };
        let line = token.line;
        self.errors
            .push(format!("[line {line}] Error{place}: {message}"));
    }

    /// After an error, skips to what looks like the start of a statement.
    pub fn recover(&mut self) {
        const STARTERS: [&str; 8] = [
            "class", "fun", "var", "for", "if", "while", "print", "return",
        ];
        if std::mem::take(&mut self.recovering) {
            while !self.at_end()
                && self.previous.text != ";"
                && !STARTERS.contains(&self.current.text)
            {
                self.advance();
            }
        }
    }

    /// Reports a last error, and skips the rest of the source.
    pub fn abandon(&mut self, message: &str) {
        self.error_at(self.current, message);
        self.abandoned = true;
        while !self.at_end() {
            self.advance();
        }
    }
}
