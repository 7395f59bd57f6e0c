//! Upper and lower case. Except under ICU, a character maps to one character, so `ß` has no upper case.

use stampede_base::Result;
use stampede_types::Collation;

use super::push_char;
use crate::Call;
use crate::declare::*;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "lower" (TEXT) -> TEXT = writes(lower);
        "upper" (TEXT) -> TEXT = writes(upper);
        "casefold" (TEXT) -> TEXT = writes(fold);
        "initcap" (TEXT) -> TEXT = writes(initcap);
    }
}

/// Which letters have case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Alphabet {
    Ascii,
    Unicode,
}

impl Alphabet {
    pub(super) fn of(collation: Collation) -> Self {
        if collation.is_ascii_only() { Self::Ascii } else { Self::Unicode }
    }

    fn lower(self, character: char) -> char {
        match self {
            Self::Ascii => character.to_ascii_lowercase(),
            Self::Unicode => character.to_lowercase().next().unwrap_or(character),
        }
    }

    fn upper(self, character: char) -> char {
        match (self, character.to_uppercase()) {
            (Self::Unicode, mut upper) if upper.len() == 1 => upper.next().unwrap_or(character),
            _ => character.to_ascii_uppercase(),
        }
    }

    fn is_in_word(self, character: char) -> bool {
        character.is_ascii_alphanumeric() || self == Self::Unicode && character.is_alphabetic()
    }
}

pub(super) fn lower(call: &Call, text: &str, out: &mut Vec<u8>) -> Result<()> {
    if let Some(lower) = call.collation.change_case(text, false) {
        out.extend_from_slice(lower.as_bytes());
        return Ok(());
    }
    convert(text, out, u8::to_ascii_lowercase, |character| Alphabet::of(call.collation).lower(character))
}

fn upper(call: &Call, text: &str, out: &mut Vec<u8>) -> Result<()> {
    if let Some(upper) = call.collation.change_case(text, true) {
        out.extend_from_slice(upper.as_bytes());
        return Ok(());
    }
    convert(text, out, u8::to_ascii_uppercase, |character| Alphabet::of(call.collation).upper(character))
}

fn fold(call: &Call, text: &str, out: &mut Vec<u8>) -> Result<()> {
    let Some(folded) = call.collation.fold_case(text) else { return lower(call, text, out) };
    out.extend_from_slice(folded.as_bytes());
    Ok(())
}

fn convert(
    text: &str,
    out: &mut Vec<u8>,
    ascii: impl Fn(&u8) -> u8,
    any: impl Fn(char) -> char,
) -> Result<()> {
    if text.is_ascii() {
        out.extend(text.as_bytes().iter().map(ascii));
    } else {
        text.chars().for_each(|character| push_char(any(character), out));
    }
    Ok(())
}

fn initcap(call: &Call, text: &str, out: &mut Vec<u8>) -> Result<()> {
    let (alphabet, mut is_in_word) = (Alphabet::of(call.collation), false);
    for character in text.chars() {
        push_char(if is_in_word { alphabet.lower(character) } else { alphabet.upper(character) }, out);
        is_in_word = alphabet.is_in_word(character);
    }
    Ok(())
}
