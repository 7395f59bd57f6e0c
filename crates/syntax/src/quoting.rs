//! Writes names and strings as SQL, and reads names out of values such as `regclass` and `search_path`.

use std::borrow::Cow;

use stampede_base::sqlstate::{INVALID_NAME, SYNTAX_ERROR};
use stampede_base::{Error, Result};

use crate::ast::QualifiedName;
use crate::lexer::{Fault, Kind, Lexer, MAX_NAME_BYTES, WordClass, decode, is_space};

/// Quotes a name only if it would not read back as itself.
pub fn quote_identifier(name: &str) -> Cow<'_, str> {
    let is_plain = name.starts_with(|first| matches!(first, 'a'..='z' | '_'))
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
        && Kind::of_word(name.as_bytes()).word_class() == Some(WordClass::Unreserved);
    if is_plain { name.into() } else { format!("\"{}\"", name.replace('"', "\"\"")).into() }
}

pub fn quote_literal(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 4);
    quoted += if text.contains('\\') { "E'" } else { "'" };
    for piece in text.split_inclusive(['\'', '\\']) {
        quoted += piece;
        quoted.extend(piece.chars().next_back().filter(|last| matches!(last, '\'' | '\\')));
    }
    quoted + "'"
}

/// Splits a list of names, folding those without quotes. Gives nothing if the list is malformed.
pub fn split_names(text: &str, separator: char) -> Option<Vec<String>> {
    let is_blank = |character| u8::try_from(character).is_ok_and(is_space);
    let mut names = Vec::new();
    let mut rest = text.trim_matches(is_blank);
    while !rest.is_empty() {
        if !names.is_empty() {
            rest = rest.strip_prefix(separator)?.trim_start_matches(is_blank);
        }
        let (mut name, length) = if rest.starts_with('"') {
            let mut lexer = Lexer::new(rest, 0);
            let length = lexer.next_token().end as usize;
            if lexer.fault == Some(Fault::OpenQuotedName) {
                return None;
            }
            (decode::quoted_name(&rest[..length]), length)
        } else {
            let word = rest.split(|character| character == separator || is_blank(character)).next();
            word.filter(|word| !word.is_empty()).map(|word| (word.to_ascii_lowercase(), word.len()))?
        };
        name.truncate(name.floor_char_boundary(MAX_NAME_BYTES));
        names.push(name);
        rest = rest[length..].trim_start_matches(is_blank);
    }
    Some(names)
}

/// Reads a relation's name from a value, where keywords need no quotes.
pub fn parse_qualified_name(text: &str) -> Result<QualifiedName> {
    let mut qualifiers = split_names(text, '.').unwrap_or_default();
    let name = qualifiers.pop().ok_or_else(|| Error::new(INVALID_NAME, "invalid name syntax"))?;
    let name = QualifiedName { qualifiers, name, offset: 0 };
    if name.qualifiers.len() > 2 {
        return Err(Error::new(
            SYNTAX_ERROR,
            format!("improper relation name (too many dotted names): {name}"),
        ));
    }
    Ok(name)
}
