//! Making strings from others: joining, repeating, padding and reversing.

use stampede_base::sqlstate::PROGRAM_LIMIT_EXCEEDED;
use stampede_base::{Error, Result};
use stampede_types::{Codec, Type};
use stampede_vector::Vector;

use super::{Chars, Unit, invalid, push_char};
use crate::declare::*;
use crate::kernel::{Rest, check_size, writes};
use crate::{Call, cast};

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "||" | "textcat" (TEXT, TEXT) -> TEXT = writes(join);
        "||" (BYTEA, BYTEA) -> BYTEA = writes(join);
        "repeat" (TEXT, INT4) -> TEXT = writes(repeat);
        "lpad" (TEXT, INT4) -> TEXT = writes(pad::<true>);
        "lpad" (TEXT, INT4, TEXT) -> TEXT = writes(pad::<true>);
        "rpad" (TEXT, INT4) -> TEXT = writes(pad::<false>);
        "rpad" (TEXT, INT4, TEXT) -> TEXT = writes(pad::<false>);
        "reverse" (TEXT) -> TEXT = rows(|text: &str| text.chars().rev().collect::<String>());
        "reverse" (BYTEA) -> BYTEA = rows(|bytes: &[u8]| bytes.iter().rev().copied().collect::<Vec<u8>>());
        "ascii" (TEXT) -> INT4 = rows(|text: &str| text.chars().next().map_or(0, u32::from));
        "chr" (INT4) -> TEXT = writes(chr);
    }
    scalars! { registry, STABLE.on_one_row(|types, _| types.iter().copied().all(cast::prints).then_some(join_printed));
        "||" (ANY_NON_ARRAY, TEXT) -> TEXT = batch(join_as_text);
        "||" (TEXT, ANY_NON_ARRAY) -> TEXT = batch(join_as_text);
    }
    scalars! { registry, STABLE.called_on_null().variadic();
        "concat" (ANY) -> TEXT = writes_with_nulls(|values, out: &mut Vec<u8>| concat(b"", values, out));
        "concat_ws" (TEXT, ANY) -> TEXT = rows_with_nulls(concat_ws);
    }
}

fn join(first: &[u8], second: &[u8], out: &mut Vec<u8>) -> Result<()> {
    check_size(first.len() + second.len())?;
    out.extend_from_slice(first);
    out.extend_from_slice(second);
    Ok(())
}

fn join_as_text(call: &Call) -> Result<Vector> {
    let args = [&cast::argument(call, 0, Type::TEXT)?, &cast::argument(call, 1, Type::TEXT)?];
    writes(&Call { args: &args, types: &[Type::TEXT; 2], ..*call }, join)
}

fn join_printed(values: Rest, out: &mut Vector) -> Option<()> {
    out.strings_mut().push_with(|text| concat(b"", values, text)).ok()
}

/// Leaves NULLs out.
fn concat(separator: &[u8], values: Rest, out: &mut Vec<u8>) -> Result<()> {
    let (formats, start) = (values.call.formats(), out.len());
    let mut is_first = true;
    values.try_each_present(|&ty, value| {
        if !std::mem::take(&mut is_first) && !separator.is_empty() {
            out.extend_from_slice(separator);
        }
        Codec::new(ty).print(value, formats, out)?;
        check_size(out.len() - start)
    })
}

fn concat_ws(separator: Option<&[u8]>, values: Rest) -> Option<Result<Vec<u8>>> {
    let mut text = Vec::new();
    Some(concat(separator?, values, &mut text).map(|()| text))
}

fn repeat(text: &[u8], times: i32, out: &mut Vec<u8>) -> Result<()> {
    let size_bytes = text.len() * times.max(0) as usize;
    check_size(size_bytes)?;
    push_cycled(text, size_bytes, out);
    Ok(())
}

/// Appends `size_bytes` of `text` over and over, doubling what is copied at each step.
fn push_cycled(text: &[u8], size_bytes: usize, out: &mut Vec<u8>) {
    let start = out.len();
    out.reserve(size_bytes);
    out.extend_from_slice(&text[..size_bytes.min(text.len())]);
    while let done = out.len() - start
        && done < size_bytes
    {
        out.extend_from_within(start..start + done.min(size_bytes - done));
    }
}

/// Text that is too long already is cut short, at its end.
fn pad<const BEFORE: bool>(text: &[u8], chars: i32, fill: Option<&[u8]>, out: &mut Vec<u8>) -> Result<()> {
    let (chars, fill) = (chars.max(0) as usize, fill.unwrap_or(b" "));
    let text = &text[..Chars::offset(text, chars)];
    let padding_bytes = match (chars - Chars::count(text), Chars::count(fill)) {
        (_, 0) => 0,
        (missing, fill_chars) => {
            missing / fill_chars * fill.len() + Chars::offset(fill, missing % fill_chars)
        }
    };
    check_size(text.len() + padding_bytes)?;
    let (head, tail) = if BEFORE { (&[][..], text) } else { (text, &[][..]) };
    out.extend_from_slice(head);
    push_cycled(fill, padding_bytes, out);
    out.extend_from_slice(tail);
    Ok(())
}

fn chr(code: i32, out: &mut Vec<u8>) -> Result<()> {
    let refusal = match (code, char::from_u32(code as u32)) {
        (..0, _) => return Err(invalid("character number must be positive")),
        (0, _) => "null character not permitted".into(),
        (0x11_0000.., _) => format!("requested character too large for encoding: {code}"),
        (_, None) => format!("requested character not valid for encoding: {code}"),
        (_, Some(character)) => {
            push_char(character, out);
            return Ok(());
        }
    };
    Err(Error::new(PROGRAM_LIMIT_EXCEEDED, refusal))
}
