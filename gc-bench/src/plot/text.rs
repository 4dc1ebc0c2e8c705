//! Keeps a user's text, such as a file name, as text wherever it is written.

/// Replaces the characters that XML forbids even when escaped, that a terminal would obey, or that
/// would reverse the text after them.
pub fn printable(text: &str) -> String {
    let unsafe_to_show = |c: char| {
        c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.replace(unsafe_to_show, "\u{fffd}")
}

/// Cuts the middle out of a text longer than `most` characters: paths differ at their ends.
pub fn shortened(text: &str, most: usize) -> String {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= most {
        return text.to_owned();
    }
    let head = most / 3;
    let tail = characters.len() - (most - head - 1);
    characters[..head]
        .iter()
        .chain(&['…'])
        .chain(&characters[tail..])
        .collect()
}

/// Puts an apostrophe before a CSV cell that a spreadsheet would take for a formula.
pub fn inert_cell(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}")
    } else {
        text
    }
}
