//! Rewrites the pattern of a SIMILAR TO as a regular expression.

use stampede_base::sqlstate::INVALID_USE_OF_ESCAPE_CHARACTER;
use stampede_base::{Error, Result};

use crate::text::like::escape_char;

/// What escaped double quotes become: the part before the first takes as little as it can, and the next as much.
const SEPARATORS: [&str; 2] = ["){1,1}?(", "){1,1}(?:"];

pub(super) fn similar_to_regex(pattern: &str, escape: Option<&str>) -> Result<String> {
    let escape = escape_char(escape.unwrap_or("\\"))?;
    let (mut regex, mut characters, mut open_brackets) = (String::new(), pattern.chars(), 0);
    let (mut separators, mut class_start) = (SEPARATORS.into_iter(), 0);
    while let Some(character) = characters.next() {
        match character {
            _ if Some(character) == escape => match characters.next() {
                Some('"') if open_brackets == 0 => {
                    regex += separators.next().ok_or_else(too_many_separators)?
                }
                escaped => regex.extend(escaped.into_iter().flat_map(|escaped| ['\\', escaped])),
            },
            '\\' => regex += r"\\",
            '[' => {
                regex.push('[');
                if open_brackets == 0 {
                    class_start = regex.len();
                }
                open_brackets += 1;
            }
            // A bracket that comes first in a class does not close it.
            ']' if open_brackets > 0 && !matches!(&regex[class_start..], "" | "^") => {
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
    Ok(format!("^(?:{regex})$"))
}

fn too_many_separators() -> Error {
    let message = "SQL regular expression may not contain more than two escape-double-quote separators";
    Error::new(INVALID_USE_OF_ESCAPE_CHARACTER, message)
}
