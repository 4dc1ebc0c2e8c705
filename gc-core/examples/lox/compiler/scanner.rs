//! Splits source text into tokens.

const KEYWORDS: [&str; 16] = [
    "and", "class", "else", "false", "for", "fun", "if", "nil", "or", "print", "return", "super",
    "this", "true", "var", "while",
];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    /// A keyword or punctuation. No other token has the same text, so the parser goes by that.
    Reserved,
    Identifier,
    Number,
    String,
    Error(&'static str),
    #[default]
    End,
}

#[derive(Clone, Copy, Default)]
pub struct Token<'src> {
    pub kind: Kind,
    pub text: &'src str,
    /// The line on which it ends.
    pub line: usize,
}

pub struct Scanner<'src> {
    rest: &'src str,
    line: usize,
}

impl<'src> Scanner<'src> {
    pub fn new(source: &'src str) -> Self {
        Self {
            rest: source,
            line: 1,
        }
    }

    pub fn next_token(&mut self) -> Token<'src> {
        loop {
            self.take(span(self.rest, |c| matches!(c, ' ' | '\t' | '\r' | '\n')));
            if !self.rest.starts_with("//") {
                break;
            }
            self.take(span(self.rest, |c| c != '\n'));
        }
        let (kind, len) = classify(self.rest);
        let text = self.take(len);
        let line = self.line;
        Token { kind, text, line }
    }

    fn take(&mut self, len: usize) -> &'src str {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest;
        self.line += taken.matches('\n').count();
        taken
    }
}

/// The kind and length of the token that `text` starts with.
fn classify(text: &str) -> (Kind, usize) {
    let Some(first) = text.chars().next() else {
        return (Kind::End, 0);
    };
    let digits = |text| span(text, |c| c.is_ascii_digit());
    match first {
        'a'..='z' | 'A'..='Z' | '_' => {
            let len = span(text, |c| c.is_ascii_alphanumeric() || c == '_');
            if KEYWORDS.contains(&&text[..len]) {
                (Kind::Reserved, len)
            } else {
                (Kind::Identifier, len)
            }
        }
        '0'..='9' => {
            let whole = digits(text);
            match text[whole..].strip_prefix('.').map(digits) {
                Some(fraction @ 1..) => (Kind::Number, whole + 1 + fraction),
                _ => (Kind::Number, whole),
            }
        }
        '"' => match text[1..].find('"') {
            Some(inside) => (Kind::String, inside + 2),
            None => (Kind::Error("Unterminated string."), text.len()),
        },
        '!' | '=' | '<' | '>' => (Kind::Reserved, 1 + usize::from(text[1..].starts_with('='))),
        '(' | ')' | '{' | '}' | ',' | '.' | ';' | '+' | '-' | '*' | '/' => (Kind::Reserved, 1),
        _ => (Kind::Error("Unexpected character."), first.len_utf8()),
    }
}

/// The length of the run of matching characters at the start.
fn span(text: &str, matches: impl Fn(char) -> bool) -> usize {
    text.find(|c| !matches(c)).unwrap_or(text.len())
}
