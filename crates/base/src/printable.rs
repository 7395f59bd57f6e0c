//! Makes users' text safe to show: no control character in it reaches a terminal or a log.

use std::borrow::Cow;
use std::fmt::Write;

/// Escapes every control character, line ends too, as psql does in a table.
pub fn escape_line(text: &str) -> Cow<'_, str> {
    escape_unless(text, |_| false)
}

/// Escapes every control character but line feeds and tabs.
pub fn escape_text(text: &str) -> Cow<'_, str> {
    escape_unless(text, |character| matches!(character, '\n' | '\t'))
}

fn escape_unless(text: &str, is_kept: fn(char) -> bool) -> Cow<'_, str> {
    let is_plain = |character: char| !character.is_control() || is_kept(character);
    if text.chars().all(is_plain) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        // Writing to a string cannot fail.
        let _ = match character {
            _ if is_plain(character) => escaped.write_char(character),
            '\n' => escaped.write_str("\\n"),
            '\r' => escaped.write_str("\\r"),
            _ if character.is_ascii() => write!(escaped, "\\x{:02X}", u32::from(character)),
            _ => write!(escaped, "\\u{:04X}", u32::from(character)),
        };
    }
    Cow::Owned(escaped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_become_text() {
        assert_eq!(escape_line("é\x1b[2J\r\n\u{9b}"), r"é\x1B[2J\r\n\u009B");
        assert_eq!(escape_text("a\n\tb\x07"), "a\n\tb\\x07");
    }
}
