//! Bytes as text and back, and text in other encodings.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use stampede_base::Result;
use stampede_types::Encoding;
use stampede_types::scalar::{parse_escaped, parse_hex, print_escaped, print_hex};

use super::invalid;
use crate::declare::*;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

/// As many bytes as fill a line of 76 characters.
const BASE64_LINE_BYTES: usize = 57;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "encode" (BYTEA, TEXT) -> TEXT = writes(encode);
        "decode" (TEXT, TEXT) -> BYTEA = writes(decode);
    }
    scalars! { registry, STABLE;
        "convert_to" (TEXT, NAME) -> BYTEA = rows(convert_to);
        "convert_from" (BYTEA, NAME) -> TEXT = rows(convert_from);
    }
}

enum Format {
    Base64,
    Escape,
    Hex,
}

impl Format {
    fn named(name: &str) -> Result<Self> {
        let mut formats =
            [("base64", Self::Base64), ("escape", Self::Escape), ("hex", Self::Hex)].into_iter();
        let found = formats.find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, format)| format).ok_or_else(|| invalid(format!("unrecognized encoding: \"{name}\"")))
    }
}

fn encode(bytes: &[u8], format: &str, out: &mut Vec<u8>) -> Result<()> {
    match Format::named(format)? {
        Format::Hex => print_hex(bytes, out),
        // Unlike the output of a bytea, this leaves control characters as they are.
        Format::Escape => bytes.iter().for_each(|&byte| match byte {
            0 | b'\\' | 0x80.. => print_escaped(&[byte], out),
            _ => out.push(byte),
        }),
        Format::Base64 => bytes.chunks(BASE64_LINE_BYTES).for_each(|line| {
            out.extend_from_slice(BASE64.encode(line).as_bytes());
            out.extend((line.len() == BASE64_LINE_BYTES).then_some(b'\n'));
        }),
    }
    Ok(())
}

fn decode(text: &str, format: &str, out: &mut Vec<u8>) -> Result<()> {
    match Format::named(format)? {
        Format::Hex => parse_hex(text.as_bytes(), out),
        Format::Escape => parse_escaped(text.as_bytes(), out),
        Format::Base64 => decode_base64(&text.replace([' ', '\t', '\n', '\r'], ""), out),
    }
}

fn decode_base64(text: &str, out: &mut Vec<u8>) -> Result<()> {
    if let Some(symbol) =
        text.chars().find(|&symbol| !symbol.is_ascii_alphanumeric() && !"+/=".contains(symbol))
    {
        return Err(invalid(format!("invalid symbol \"{symbol}\" found while decoding base64 sequence")));
    }
    BASE64.decode_vec(text, out).map_err(|_| match text.find('=') {
        Some(position) if position % 4 < 2 => invalid("unexpected \"=\" while decoding base64 sequence"),
        _ => invalid("invalid base64 end sequence")
            .hint("Input data is missing padding, is truncated, or is otherwise corrupted."),
    })
}

fn convert_to<'a>(text: &'a [u8], name: &str) -> Result<Cow<'a, [u8]>> {
    encoding(name, "destination")?.encode(text)
}

fn convert_from(bytes: &[u8], name: &str) -> Result<String> {
    Ok(encoding(name, "source")?.decode(bytes)?.into_owned())
}

fn encoding(name: &str, role: &str) -> Result<Encoding> {
    Encoding::from_name(name).ok_or_else(|| invalid(format!("invalid {role} encoding name \"{name}\"")))
}
