//! The values of strings and quoted names. Each function takes a whole token that the lexer has accepted.

use stampede_base::sqlstate::{CHARACTER_NOT_IN_REPERTOIRE, INVALID_ESCAPE_SEQUENCE, SYNTAX_ERROR};
use stampede_base::{Error, Result};

use super::quoted::continuation_length;

/// Appends the value of `'...'`.
pub fn append_plain_string(token: &str, out: &mut String) {
    let mut rest = &token[1..];
    while let Some((piece, after)) = rest.split_once('\'') {
        out.push_str(piece);
        rest = if let Some(after) = after.strip_prefix('\'') {
            out.push('\'');
            after
        } else {
            &after[continuation_length(after.as_bytes()).unwrap_or(0)..]
        };
    }
}

pub fn plain_string(token: &str) -> String {
    let mut value = String::with_capacity(token.len());
    append_plain_string(token, &mut value);
    value
}

pub fn quoted_name(token: &str) -> String {
    token[1..token.len() - 1].replace("\"\"", "\"")
}

pub fn dollar_string(token: &str) -> String {
    let delimiter_length = token[1..].find('$').map_or(0, |tag_length| tag_length + 2);
    token[delimiter_length..token.len() - delimiter_length].into()
}

/// The value of `E'...'`, which is at `offset`.
pub fn escaped_string(token: &str, offset: u32) -> Result<String> {
    let mut value = Vec::with_capacity(token.len());
    let mut rest = &token.as_bytes()[2..];
    loop {
        let (byte, length) = match rest {
            [] | [b'\''] => break,
            [b'\'', b'\'', ..] => (b'\'', 2),
            [b'\'', after @ ..] => {
                rest = &after[continuation_length(after).unwrap_or(0)..];
                continue;
            }
            [b'\\', b'u' | b'U', ..] => {
                let at = offset + (token.len() - rest.len()) as u32;
                let (character, length) = backslash_character(rest, at)?;
                value.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
                rest = &rest[length..];
                continue;
            }
            [b'\\', b'0'..=b'7', ..] => numeric_escape(rest, 1, 8),
            [b'\\', b'x', digit, ..] if digit.is_ascii_hexdigit() => numeric_escape(rest, 2, 16),
            [b'\\', b'b', ..] => (0x08, 2),
            [b'\\', b'f', ..] => (0x0C, 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'v', ..] => (0x0B, 2),
            [b'\\', byte, ..] => (*byte, 2),
            [byte, ..] => (*byte, 1),
        };
        value.push(byte);
        rest = &rest[length..];
    }
    checked_text(value)
}

/// The byte and the length of `\101` or `\x41`, neither of which is longer than four bytes.
fn numeric_escape(text: &[u8], prefix_length: usize, radix: u32) -> (u8, usize) {
    let digits = text.iter().take(4).skip(prefix_length).map_while(|&byte| char::from(byte).to_digit(radix));
    let (value, length) =
        digits.fold((0, prefix_length), |(value, length), digit| (value * radix + digit, length + 1));
    (value as u8, length)
}

fn checked_text(bytes: Vec<u8>) -> Result<String> {
    let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let bad = &bytes[valid.find('\0').unwrap_or(valid.len())..];
    let Some(first) = bad.first() else { return Ok(valid.into()) };
    let length = match first.leading_ones() {
        length @ 2..=4 => length as usize,
        _ => 1,
    };
    let shown: Vec<_> = bad.iter().take(length).map(|byte| format!("0x{byte:02x}")).collect();
    let message = format!("invalid byte sequence for encoding \"UTF8\": {}", shown.join(" "));
    Err(Error::new(CHARACTER_NOT_IN_REPERTOIRE, message))
}

/// A code unit and the length of the escape that gave it.
type Escape = (u32, usize);

fn hex_escape(text: &[u8], prefix_length: usize, digit_count: usize) -> Option<Escape> {
    let length = prefix_length + digit_count;
    let mut digits = text.get(prefix_length..length)?.iter();
    Some((digits.try_fold(0, |code, &byte| Some(code << 4 | char::from(byte).to_digit(16)?))?, length))
}

/// The character that an escape stands for, with the one after it if they are a surrogate pair. A failure
/// is a message, and how far past the first escape's start it points.
fn unicode_character(
    (code, length): Escape,
    next: impl FnOnce() -> Option<Escape>,
) -> Result<(char, usize), (&'static str, usize)> {
    const BAD_PAIR: &str = "invalid Unicode surrogate pair";
    let (code, length) = match code {
        0xD800..0xDC00 => match next() {
            Some((low @ 0xDC00..0xE000, more)) => {
                (0x10000 + ((code & 0x3FF) << 10 | low & 0x3FF), length + more)
            }
            _ => return Err((BAD_PAIR, length)),
        },
        0xDC00..0xE000 => return Err((BAD_PAIR, 0)),
        _ => (code, length),
    };
    let character = char::from_u32(code).filter(|&character| character != '\0');
    character.map(|character| (character, length)).ok_or(("invalid Unicode escape value", 0))
}

fn backslash_character(text: &[u8], offset: u32) -> Result<(char, usize)> {
    let read = |text: &[u8]| match text {
        [b'\\', b'u', ..] => hex_escape(text, 2, 4),
        [b'\\', b'U', ..] => hex_escape(text, 2, 8),
        _ => None,
    };
    let Some(first) = read(text) else {
        let error = Error::new(INVALID_ESCAPE_SEQUENCE, "invalid Unicode escape");
        return Err(error.hint("Unicode escapes must be \\uXXXX or \\UXXXXXXXX.").at(offset));
    };
    unicode_character(first, || read(&text[first.1..])).map_err(|(message, skipped)| {
        let culprit = &text[skipped..];
        let near = String::from_utf8_lossy(&culprit[..read(culprit).map_or(1, |escape| escape.1)]);
        Error::new(SYNTAX_ERROR, format!("{message} at or near \"{near}\"")).at(offset + skipped as u32)
    })
}

/// Replaces the escapes in the value of `U&'...'` or `U&"..."`. The value starts at `offset`.
pub fn unicode_escapes(value: &str, marker: u8, offset: u32) -> Result<String> {
    let read = |text: &str| match text.as_bytes() {
        [first, ..] if *first != marker => None,
        text @ [_, b'+', ..] => hex_escape(text, 2, 6),
        text => hex_escape(text, 1, 4),
    };
    let mut decoded = String::with_capacity(value.len());
    let mut rest = value;
    while let Some(plain_length) = rest.find(char::from(marker)) {
        decoded.push_str(&rest[..plain_length]);
        rest = &rest[plain_length..];
        let at = offset + (value.len() - rest.len()) as u32;
        let (character, length) = if rest.as_bytes().get(1) == Some(&marker) {
            (char::from(marker), 2)
        } else if let Some(first) = read(rest) {
            unicode_character(first, || read(&rest[first.1..]))
                .map_err(|(message, skipped)| Error::new(SYNTAX_ERROR, message).at(at + skipped as u32))?
        } else {
            let error = Error::new(SYNTAX_ERROR, "invalid Unicode escape");
            return Err(error.hint("Unicode escapes must be \\XXXX or \\+XXXXXX.").at(at));
        };
        decoded.push(character);
        rest = &rest[length..];
    }
    Ok(decoded + rest)
}
