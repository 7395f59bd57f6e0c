//! Regular expressions: the `~` operators, the `regexp_` functions, and SIMILAR TO.

mod compile;
mod occurrences;
mod similar;

use std::ops::Range;

use stampede_base::Result;
use stampede_regex::Groups;
use stampede_types::{Array, Type};

use self::compile::{Options, compile};
use self::similar::similar_to_regex;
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
        "regexp_split_to_array" (TEXT, TEXT) -> TEXT_ARRAY = writes(split_to_array);
        "regexp_split_to_array" (TEXT, TEXT, TEXT) -> TEXT_ARRAY = writes(split_to_array);
        "substring" (TEXT, TEXT) -> TEXT = rows(substring);
        "substring" (TEXT, TEXT, TEXT) -> TEXT = rows(similar_substring);
        "similar_to_escape" (TEXT) -> TEXT = rows(similar_to_regex);
        "similar_to_escape" (TEXT, TEXT) -> TEXT = rows(similar_to_regex);
    }
}

pub(crate) fn is_match(call: &Call, text: &str, pattern: &str, flags: Option<&str>) -> Result<bool> {
    compile(pattern, Options::parse(call, flags)?.not_global("regexp_like")?)?.is_match(text)
}

/// The parenthesised groups of a match, or the whole match if there are none.
fn texts_of<'a>(groups: &Groups, text: &'a str) -> impl ExactSizeIterator<Item = Option<&'a str>> + Clone {
    groups[usize::from(groups.len() > 1)..].iter().map(|group| group.clone().map(|range| &text[range]))
}

fn first_match(text: &str, pattern: &str, options: Options) -> Result<Option<Groups>> {
    let mut groups = Groups::new();
    Ok(compile(pattern, options)?.find(text, 0, true, &mut groups)?.then_some(groups))
}

fn substring<'a>(call: &Call, text: &'a str, pattern: &str) -> Result<Option<&'a str>> {
    Ok(first_match(text, pattern, Options::parse(call, None)?)?
        .and_then(|groups| texts_of(&groups, text).next()?))
}

fn similar_substring<'a>(call: &Call, text: &'a str, pattern: &str, escape: &str) -> Result<Option<&'a str>> {
    substring(call, text, &similar_to_regex(pattern, Some(escape))?)
}

fn groups(call: &Call, text: &str, pattern: &str, flags: Option<&str>) -> Result<Option<Vec<u8>>> {
    let options = Options::parse(call, flags)?.not_global("regexp_match");
    let options = options.map_err(|error| error.hint("Use the regexp_matches function instead."))?;
    let as_array = |groups| list(Type::TEXT, texts_of(&groups, text).map(|group| group.map(str::as_bytes)));
    first_match(text, pattern, options)?.map(as_array).transpose()
}

/// Visits each match. As in PostgreSQL, an empty match may directly follow one that is not empty.
fn each_match(
    text: &str,
    pattern: &str,
    options: Options,
    mut start: usize,
    mut visit: impl FnMut(Range<usize>, &Groups) -> Result<()>,
) -> Result<()> {
    let (regex, mut groups) = (compile(pattern, options)?, Groups::new());
    while regex.find(text, start, options.needs_groups, &mut groups)?
        && let Some(whole) = groups[0].clone()
    {
        visit(whole.clone(), &groups)?;
        if !options.is_global || whole.start == text.len() {
            break;
        }
        start = if whole.is_empty() { text.ceil_char_boundary(whole.end + 1) } else { whole.end };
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
    each_match(
        text,
        pattern,
        Options { needs_groups: new.contains('\\'), ..options },
        from,
        |whole, groups| {
            seen += 1;
            if ![0, seen].contains(&number) {
                return Ok(());
            }
            out.extend_from_slice(&text.as_bytes()[copied..whole.start]);
            copied = whole.end;
            let group = |number: u8| {
                &text.as_bytes()[groups.get(usize::from(number)).cloned().flatten().unwrap_or(0..0)]
            };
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
        },
    )?;
    out.extend_from_slice(&text.as_bytes()[copied..]);
    Ok(())
}

fn split_to_array(
    call: &Call,
    text: &str,
    pattern: &str,
    flags: Option<&str>,
    out: &mut Vec<u8>,
) -> Result<()> {
    split(text, pattern, Options::for_all_matches(call, flags, "regexp_split_to_array")?, out)
}

/// Writes the parts as an array. An empty match splits neither at an end of the text nor after another.
fn split(text: &str, pattern: &str, options: Options, out: &mut Vec<u8>) -> Result<()> {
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
