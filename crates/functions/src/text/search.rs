//! Finding, replacing and splitting at one string in another.

use hashbrown::HashMap;
use memchr::memmem;
use stampede_base::Result;

use super::{Bytes, Chars, Unit, invalid, push_char};
use crate::declare::*;
use crate::kernel::check_size;

pub(super) fn declare(registry: &mut Registry) {
    // The operators of the pattern operator classes compare bytes, whatever the collation.
    scalars! { registry, IMMUTABLE;
        "~<~" (TEXT, TEXT) -> BOOL = rows(|a: &[u8], b: &[u8]| a < b);
        "~<=~" (TEXT, TEXT) -> BOOL = rows(|a: &[u8], b: &[u8]| a <= b);
        "~>=~" (TEXT, TEXT) -> BOOL = rows(|a: &[u8], b: &[u8]| a >= b);
        "~>~" (TEXT, TEXT) -> BOOL = rows(|a: &[u8], b: &[u8]| a > b);
    }
    scalars! { registry, IMMUTABLE;
        "position" | "strpos" (TEXT, TEXT) -> INT4 = rows(position::<Chars>);
        "position" (BYTEA, BYTEA) -> INT4 = rows(position::<Bytes>);
        "^@" | "starts_with" (TEXT, TEXT) -> BOOL = rows(<[u8]>::starts_with);
        "replace" (TEXT, TEXT, TEXT) -> TEXT = writes(replace);
        "split_part" (TEXT, TEXT, INT4) -> TEXT = rows(split_part);
        "translate" (TEXT, TEXT, TEXT) -> TEXT = writes(translate);
    }
}

/// The parts between delimiters, of which there is at least one. An empty delimiter is never found.
pub(crate) fn split<'a>(text: &'a [u8], delimiter: &[u8]) -> impl Iterator<Item = &'a [u8]> {
    let ends = memmem::find_iter(text, delimiter).take_while(|_| !delimiter.is_empty()).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + delimiter.len())..end]))
}

fn position<U: Unit>(string: &[u8], wanted: &[u8]) -> i32 {
    memmem::find(string, wanted).map_or(0, |offset| U::count(&string[..offset]) as i32 + 1)
}

fn replace(text: &[u8], old: &[u8], new: &[u8], out: &mut Vec<u8>) -> Result<()> {
    if new.len() > old.len() {
        check_size(text.len() + (split(text, old).count() - 1) * (new.len() - old.len()))?;
    }
    for (number, part) in split(text, old).enumerate() {
        out.extend_from_slice(if number == 0 { &[] } else { new });
        out.extend_from_slice(part);
    }
    Ok(())
}

/// A negative number counts from the end.
fn split_part<'a>(text: &'a [u8], delimiter: &[u8], number: i32) -> Result<&'a [u8]> {
    let skipped = match number {
        0 => return Err(invalid("field position must not be zero")),
        1.. => Some(number as usize - 1),
        _ => split(text, delimiter).count().checked_sub(number.unsigned_abs() as usize),
    };
    Ok(skipped.and_then(|skipped| split(text, delimiter).nth(skipped)).unwrap_or_default())
}

/// A character of `from` with no partner in `to` is removed.
fn translate(text: &str, from: &str, to: &str, out: &mut Vec<u8>) -> Result<()> {
    let (mut partners, mut to) = (HashMap::new(), to.chars());
    for character in from.chars() {
        partners.entry(character).or_insert(to.next());
    }
    let translated =
        text.chars().filter_map(|character| *partners.get(&character).unwrap_or(&Some(character)));
    translated.for_each(|character| push_char(character, out));
    Ok(())
}
