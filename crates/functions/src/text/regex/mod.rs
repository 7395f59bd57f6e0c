//! Regular expressions: the `~` operators, the `regexp_` functions, and SIMILAR TO.

mod compile;
mod dialect;
mod occurrences;
mod similar;

use fancy_regex::Captures;
use stampede_base::Result;
use stampede_base::backend::check_interrupts;
use stampede_types::{Array, Type};

use self::compile::{Options, compile, failure};
use self::similar::{similar_parts, similar_to_regex};
use crate::Call;
use crate::array::list;
use crate::declare::*;
use crate::kernel::check_size;

pub(super) fn declare(registry: &mut Registry) {
    occurrences::declare(registry);
    for string in [TEXT, BPCHAR, NAME] {
        scalars! { registry, IMMUTABLE;
            "~" (string, TEXT) -> BOOL = rows(|call, text, pattern| is_match(call, text, pattern, None));
            "!~" (string, TEXT) -> BOOL =
                rows(|call, text, pattern| is_match(call, text, pattern, None).map(|is| !is));
            "~*" (string, TEXT) -> BOOL =
                rows(|call, text, pattern| is_match(call, text, pattern, Some("i")));
            "!~*" (string, TEXT) -> BOOL =
                rows(|call, text, pattern| is_match(call, text, pattern, Some("i")).map(|is| !is));
        }
    }
    scalars! { registry, IMMUTABLE;
        "regexp_like" (TEXT, TEXT) -> BOOL = rows(is_match);
        "regexp_like" (TEXT, TEXT, TEXT) -> BOOL = rows(is_match);
        "regexp_match" (TEXT, TEXT) -> TEXT_ARRAY = rows(groups);
        "regexp_match" (TEXT, TEXT, TEXT) -> TEXT_ARRAY = rows(groups);
        "regexp_replace" (TEXT, TEXT, TEXT) -> TEXT = writes(replace);
        "regexp_replace" (TEXT, TEXT, TEXT, TEXT) -> TEXT = writes(replace);
        "regexp_split_to_array" (TEXT, TEXT) -> TEXT_ARRAY = writes(split);
        "regexp_split_to_array" (TEXT, TEXT, TEXT) -> TEXT_ARRAY = writes(split);
        "substring" (TEXT, TEXT) -> TEXT = rows(substring);
        "substring" (TEXT, TEXT, TEXT) -> TEXT = rows(similar_substring);
        "similar_to_escape" (TEXT) -> TEXT = rows(similar_to_regex);
        "similar_to_escape" (TEXT, TEXT) -> TEXT = rows(similar_to_regex);
    }
}

pub(crate) fn is_match(call: &Call, text: &str, pattern: &str, flags: Option<&str>) -> Result<bool> {
    let options = Options { needs_extent: false, ..Options::parse(call, flags)?.not_global("regexp_like")? };
    compile(pattern, options)?.is_match(text).map_err(failure)
}

/// The parenthesised groups of the first match, or the whole match if there are none.
fn first_match<'a>(text: &'a str, pattern: &str, options: Options) -> Result<Option<Vec<Option<&'a str>>>> {
    let captures = compile(pattern, options)?.captures(text).map_err(failure)?;
    Ok(captures.map(|captures| {
        let groups = captures.iter().skip(usize::from(captures.len() > 1));
        groups.map(|group| group.map(|group| group.as_str())).collect()
    }))
}

fn substring<'a>(call: &Call, text: &'a str, pattern: &str) -> Result<Option<&'a str>> {
    Ok(first_match(text, pattern, Options::parse(call, None)?)?.and_then(|groups| groups[0]))
}

/// The part before the first separator takes as little as it can, and the one after it as much.
fn similar_substring<'a>(call: &Call, text: &'a str, pattern: &str, escape: &str) -> Result<Option<&'a str>> {
    let (whole, parts) = (similar_to_regex(pattern, Some(escape))?, similar_parts(pattern, Some(escape))?);
    let [before, wanted, after @ ..] = &parts[..] else { return substring(call, text, &whole) };
    if !is_match(call, text, &whole, None)? {
        return Ok(None);
    }
    let (before, rest) = (format!("^(?:{before})$"), format!("^({wanted})(?:{})$", after.concat()));
    for start in (0..=text.len()).filter(|&start| text.is_char_boundary(start)) {
        check_interrupts()?;
        if is_match(call, &text[..start], &before, None)?
            && let Some(part) = substring(call, &text[start..], &rest)?
        {
            return Ok(Some(part));
        }
    }
    Ok(None)
}

fn groups(call: &Call, text: &str, pattern: &str, flags: Option<&str>) -> Result<Option<Vec<u8>>> {
    let options = Options::parse(call, flags)?.not_global("regexp_match");
    let options = options.map_err(|error| error.hint("Use the regexp_matches function instead."))?;
    let as_array = |groups: Vec<Option<&str>>| {
        list(Type::TEXT, groups.into_iter().map(|group| group.map(str::as_bytes)))
    };
    first_match(text, pattern, options)?.map(as_array).transpose()
}

/// Visits each match. As in PostgreSQL, an empty match may directly follow one that is not empty.
fn each_match<'a>(
    text: &'a str,
    pattern: &str,
    options: Options,
    mut start: usize,
    mut visit: impl FnMut(std::ops::Range<usize>, &Captures<'a, str>) -> Result<()>,
) -> Result<()> {
    let regex = compile(pattern, options)?;
    while start <= text.len()
        && let Some(captures) = regex.captures_from_pos(text, start).map_err(failure)?
    {
        let whole = captures.get(0).map_or(start..start, |whole| whole.range());
        visit(whole.clone(), &captures)?;
        if !options.is_global || whole.start == text.len() {
            break;
        }
        start = if whole.is_empty() { text.ceil_char_boundary(whole.end + 1) } else { whole.end };
        check_interrupts()?;
    }
    Ok(())
}

fn replace(
    call: &Call,
    text: &str,
    pattern: &str,
    new: &str,
    flags: Option<&str>,
    out: &mut Vec<u8>,
) -> Result<()> {
    replace_matches([text, pattern, new], Options::parse(call, flags)?, 0, 0, out)
}

/// Replaces the match with this number, or every match for 0, among those from the offset `from` on.
fn replace_matches(
    [text, pattern, new]: [&str; 3],
    options: Options,
    from: usize,
    number: usize,
    out: &mut Vec<u8>,
) -> Result<()> {
    let (start, mut copied, mut seen) = (out.len(), 0, 0);
    each_match(text, pattern, options, from, |whole, captures| {
        seen += 1;
        if ![0, seen].contains(&number) {
            return Ok(());
        }
        out.extend_from_slice(&text.as_bytes()[copied..whole.start]);
        copied = whole.end;
        let group =
            |number: u8| captures.get(number.into()).map_or(&[][..], |group| group.as_str().as_bytes());
        let mut template = new.as_bytes();
        while !template.is_empty() {
            let part;
            (part, template) = match template {
                [b'\\', digit @ b'1'..=b'9', rest @ ..] => (group(digit - b'0'), rest),
                [b'\\', b'&', rest @ ..] => (group(0), rest),
                [b'\\', b'\\', rest @ ..] => (&b"\\"[..], rest),
                _ => template.split_at(1),
            };
            check_size(out.len() - start + part.len())?;
            out.extend_from_slice(part);
        }
        Ok(())
    })?;
    out.extend_from_slice(&text.as_bytes()[copied..]);
    Ok(())
}

/// An empty match does not split at either end of the text, or right after another match.
fn split(call: &Call, text: &str, pattern: &str, flags: Option<&str>, out: &mut Vec<u8>) -> Result<()> {
    let options =
        Options { is_global: true, ..Options::parse(call, flags)?.not_global("regexp_split_to_array")? };
    let (mut parts, mut start) = (Vec::new(), 0);
    each_match(text, pattern, options, 0, |whole, _| {
        if whole.start < text.len() && whole.end > start {
            parts.push(&text[std::mem::replace(&mut start, whole.end)..whole.start]);
        }
        stampede_base::ceiling::check_room(size_of_val(&parts[..]))
    })?;
    parts.push(&text[start..]);
    Array::write(Type::TEXT, None, parts.into_iter().map(|part| Some(part.as_bytes())), out)
}
