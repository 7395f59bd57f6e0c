//! Rewrites the pattern of a SIMILAR TO as a regular expression.

use stampede_base::{Error, Result};

use crate::text::like::escape_char;

pub(super) fn similar_to_regex(pattern: &str, escape: Option<&str>) -> Result<String> {
    let escape = escape_char(escape.unwrap_or("\\"))?;
    let (mut regex, mut characters, mut open_brackets) = (String::from("^(?:"), pattern.chars(), 0);
    while let Some(character) = characters.next() {
        match character {
            _ if Some(character) == escape => match characters.next() {
                Some('"') if open_brackets == 0 => {
                    return Err(Error::unsupported("an escape-double-quote separator in SIMILAR TO"));
                }
                escaped => regex.extend(escaped.into_iter().flat_map(|escaped| ['\\', escaped])),
            },
            '\\' => regex += r"\\",
            '[' => {
                open_brackets += 1;
                regex.push('[');
            }
            // A bracket that comes first in a class does not close it.
            ']' if open_brackets > 0 && !regex.ends_with('[') && !regex.ends_with("[^") => {
                open_brackets -= 1;
                regex.push(']');
            }
            _ if open_brackets > 0 => regex.push(character),
            '%' => regex += ".*",
            '_' => regex.push('.'),
            '(' => regex += "(?:",
            '.' | '^' | '$' => regex.extend(['\\', character]),
            _ => regex.push(character),
        }
    }
    Ok(regex + ")$")
}
