//! Normal forms, escapes of code points, and the splitting of qualified names.

use std::borrow::Cow;

use icu_normalizer::{
    ComposingNormalizerBorrowed as Composing, DecomposingNormalizerBorrowed as Decomposing,
};
use stampede_base::sqlstate::SYNTAX_ERROR;
use stampede_base::{Error, Result};
use stampede_types::Type;

use super::invalid;
use crate::array::list;
use crate::declare::*;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "normalize" (TEXT) -> TEXT = rows(|text| normalize(text, "NFC").map(Cow::into_owned));
        "normalize" (TEXT, TEXT) -> TEXT = rows(|text, form| normalize(text, form).map(Cow::into_owned));
        "is_normalized" (TEXT) -> BOOL = rows(|text| normalize(text, "NFC").map(|normal| normal == text));
        "is_normalized" (TEXT, TEXT) -> BOOL =
            rows(|text, form| normalize(text, form).map(|normal| normal == text));
        "unistr" (TEXT) -> TEXT = rows(unescape);
        "parse_ident" (TEXT) -> TEXT_ARRAY = rows(split_name);
        "parse_ident" (TEXT, BOOL) -> TEXT_ARRAY = rows(split_name);
    }
}

fn normalize<'a>(text: &'a str, form: &str) -> Result<Cow<'a, str>> {
    Ok(match &*form.to_ascii_uppercase() {
        "NFC" => Composing::new_nfc().normalize(text),
        "NFKC" => Composing::new_nfkc().normalize(text),
        "NFD" => Decomposing::new_nfd().normalize(text),
        "NFKD" => Decomposing::new_nfkd().normalize(text),
        _ => return Err(invalid(format!("invalid normalization form: {form}"))),
    })
}

fn unescape(mut text: &str) -> Result<String> {
    let mut units: Vec<u16> = Vec::new();
    while let Some((plain, escape)) = text.split_once('\\') {
        units.extend(plain.encode_utf16());
        let (start, end) = match escape.bytes().next() {
            Some(b'\\') => {
                units.push(b'\\'.into());
                text = &escape[1..];
                continue;
            }
            Some(b'u') => (1, 5),
            Some(b'+') => (1, 7),
            Some(b'U') => (1, 9),
            _ => (0, 4),
        };
        let digits = escape.get(start..end).filter(|digits| !digits.starts_with('+'));
        let point = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()).ok_or_else(|| {
            Error::new(SYNTAX_ERROR, "invalid Unicode escape")
                .hint(r"Unicode escapes must be \XXXX, \+XXXXXX, \uXXXX, or \UXXXXXXXX.")
        })?;
        match (point, char::from_u32(point)) {
            (1.., Some(character)) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            (0xD800..0xE000, _) => units.push(point as u16),
            _ => return Err(invalid(format!("invalid Unicode code point: {point:04X}"))),
        }
        text = &escape[end..];
    }
    units.extend(text.encode_utf16());
    String::from_utf16(&units).map_err(|_| Error::new(SYNTAX_ERROR, "invalid Unicode surrogate pair"))
}

fn split_name(text: &str, is_strict: Option<bool>) -> Result<Vec<u8>> {
    let malformed = || invalid(format!("string is not a valid identifier: \"{text}\""));
    let (mut rest, mut parts) = (text.trim_ascii_start(), Vec::new());
    loop {
        let (part, after) = identifier(rest).filter(|(part, _)| !part.is_empty()).ok_or_else(malformed)?;
        parts.push(part);
        match after.trim_ascii_start().strip_prefix('.') {
            Some(next) => rest = next.trim_ascii_start(),
            None if is_strict != Some(false) && !after.trim_ascii_start().is_empty() => {
                return Err(malformed());
            }
            None => return list(Type::TEXT, parts.iter().map(|part| Some(part.as_bytes()))),
        }
    }
}

/// The name that `text` starts with, and what follows it.
fn identifier(text: &str) -> Option<(String, &str)> {
    let Some(quoted) = text.strip_prefix('"') else {
        let ends_name =
            |next: char| next.is_ascii() && !next.is_ascii_alphanumeric() && !matches!(next, '_' | '$');
        let (name, rest) = text.split_at(text.find(ends_name).unwrap_or(text.len()));
        return (!name.starts_with(|first: char| first.is_ascii_digit() || first == '$'))
            .then(|| (name.to_ascii_lowercase(), rest));
    };
    let mut end = quoted.find('"')?;
    while quoted[end + 1..].starts_with('"') {
        end += 2 + quoted[end + 2..].find('"')?;
    }
    Some((quoted[..end].replace("\"\"", "\""), &quoted[end + 1..]))
}
