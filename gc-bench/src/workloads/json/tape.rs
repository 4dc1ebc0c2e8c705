//! A document as a flat list of tokens, made before the clock starts so that no parser is timed.

/// One value, in document order. A container's children follow it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    Null,
    Bool(bool),
    Number(f64),
    Text(Span),
    Array(usize),
    /// Keys and values alternate, and both are counted.
    Object(usize),
}

/// A string's place in the tape's text. Narrow, since the tape counts towards peak memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    start: u32,
    end: u32,
}

#[derive(Debug, Default)]
pub struct Tape {
    tokens: Vec<Token>,
    text: String,
    /// The containers that are still being written, outermost first.
    open: Vec<usize>,
    depth: usize,
}

/// The stack for recursing through this many containers, even in an unoptimised build.
pub fn stack_bytes(depth: usize) -> usize {
    (2 << 20) + depth * 4096
}

impl Tape {
    pub fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    #[inline]
    pub fn text(&self, span: Span) -> &str {
        &self.text[span.start as usize..span.end as usize]
    }

    /// The deepest nesting so far.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Appends a value, as the next child of the innermost open container.
    pub(super) fn push(&mut self, token: Token) {
        if let Some(&parent) = self.open.last()
            && let Token::Array(children) | Token::Object(children) = &mut self.tokens[parent]
        {
            *children += 1;
        }
        self.tokens.push(token);
    }

    pub(super) fn push_text(&mut self, text: &str) {
        let offset = |text: &str| u32::try_from(text.len()).expect("a file's size is limited");
        let start = offset(&self.text);
        self.text.push_str(text);
        self.push(Token::Text(Span {
            start,
            end: offset(&self.text),
        }));
    }

    /// Appends a container, such as `Token::Array`, which takes what is pushed until it is closed.
    pub(super) fn open(&mut self, container: fn(usize) -> Token) {
        self.push(container(0));
        self.open.push(self.tokens.len() - 1);
        self.depth = self.depth.max(self.open.len());
    }

    pub(super) fn close(&mut self) {
        self.open.pop();
    }
}
