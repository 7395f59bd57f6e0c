//! Turns fields that hold quotes or escapes into their values.
//!
//! A value is never longer than its field, so it takes the field's place in a copy of the batch's bytes.
//! Most batches need no copy: quotes around a whole field are dropped by narrowing its span.

use std::borrow::Cow;

use stampede_base::{Error, utf8};

use super::index::{Index, Marked};
use crate::{LETTER_ESCAPES, Options};

/// Returns the bytes that the index's fields now point into. If a field's escapes spell invalid text, that
/// field and its error come too, and later fields are left as they were.
pub(super) fn resolve<'a>(
    raw: &'a [u8],
    index: &mut Index,
    options: &Options,
) -> (Cow<'a, [u8]>, Option<(usize, Error)>) {
    let mut values = Cow::Borrowed(raw);
    let field_count = index.records.last().map_or(0, |record| record.fields.end);
    for &Marked { field: position, marks } in
        index.marked.iter().take_while(|marked| marked.field < field_count)
    {
        let field = &mut index.fields[position];
        let text = &raw[field.span()];
        let size_bytes = match (options.dialect.quote, text) {
            (Some(quote), &[first, .., last]) if marks == 2 && first == quote && last == quote => {
                field.start += 1;
                text.len() - 2
            }
            (Some(quote), _) if !text.contains(&quote) => continue,
            (Some(quote), _) => unquote(&mut values.to_mut()[field.span()], quote, options.dialect.escape),
            (None, _) if is_marker(text, options) => continue,
            (None, _) => {
                let value = &mut values.to_mut()[field.span()];
                let size_bytes = unescape(value);
                if let Err(error) = utf8::check(&value[..size_bytes]) {
                    return (values, Some((position, error)));
                }
                size_bytes
            }
        };
        (field.end, field.is_literal) = (field.start + size_bytes as u32, true);
    }
    (values, None)
}

fn is_marker(text: &[u8], options: &Options) -> bool {
    text == options.null.as_bytes()
        || options.default.as_ref().is_some_and(|default| text == default.as_bytes())
}

/// Rewrites a CSV field as its value, and returns the value's size. Quotes may open and close anywhere.
fn unquote(field: &mut [u8], quote: u8, escape: u8) -> usize {
    let (mut read, mut written, mut in_quotes) = (0, 0, false);
    while read < field.len() {
        let (byte, consumed) = match field[read..] {
            [first, next, ..] if in_quotes && first == escape && (next == quote || next == escape) => {
                (Some(next), 2)
            }
            _ => (Some(field[read]).filter(|&byte| byte != quote), 1),
        };
        match byte {
            Some(byte) => (field[written], written) = (byte, written + 1),
            None => in_quotes = !in_quotes,
        }
        read += consumed;
    }
    written
}

/// Rewrites a field of the text format as its value, and returns the value's size.
fn unescape(field: &mut [u8]) -> usize {
    let (mut read, mut written) = (0, 0);
    loop {
        let (byte, consumed) = match field[read..] {
            [] | [b'\\'] => return written,
            [b'\\', b'0'..=b'7', ..] => numeric_escape(&field[read..], 1, 8),
            [b'\\', b'x', digit, ..] if digit.is_ascii_hexdigit() => numeric_escape(&field[read..], 2, 16),
            [b'\\', next, ..] => {
                let control = LETTER_ESCAPES.iter().find(|&&(_, letter)| letter == next);
                (control.map_or(next, |&(control, _)| control), 2)
            }
            [byte, ..] => (byte, 1),
        };
        field[written] = byte;
        (read, written) = (read + consumed, written + 1);
    }
}

/// The byte that `\ooo` or `\xhh` stands for, and the escape's size. Later digits may be left out.
fn numeric_escape(text: &[u8], prefix_bytes: usize, radix: u32) -> (u8, usize) {
    const MAX_BYTES: usize = 4;
    let digits =
        text.iter().take(MAX_BYTES).skip(prefix_bytes).map_while(|&byte| char::from(byte).to_digit(radix));
    let (value, size_bytes) =
        digits.fold((0, prefix_bytes), |(value, size), digit| (value * radix + digit, size + 1));
    (value as u8, size_bytes)
}
