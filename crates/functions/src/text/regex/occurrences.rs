//! The `regexp_` functions that count matches, or pick one by its number, or give each as a row.

use std::ops::Range;

use stampede_base::Result;
use stampede_types::{Array, Type};
use stampede_vector::Vector;

use super::compile::Options;
use super::{each_match, replace_matches, split, texts_of};
use crate::declare::*;
use crate::kernel::{Rest, rows, writes};
use crate::set::Listed;
use crate::text::invalid;
use crate::{Body, RowStream};

pub(super) fn declare(registry: &mut Registry) {
    let mut add = |name, parameters: &[_], least, result, kernel| {
        (least..=parameters.len()).for_each(|count| {
            registry.add(&[name], &parameters[..count], result, IMMUTABLE, Body::Scalar(kernel))
        });
    };
    add("regexp_count", &[TEXT, TEXT, INT4, TEXT], 2, INT4, |call| rows(call, count));
    add("regexp_instr", &[TEXT, TEXT, INT4, INT4, INT4, TEXT, INT4], 2, INT4, |call| rows(call, position));
    add("regexp_substr", &[TEXT, TEXT, INT4, INT4, TEXT, INT4], 2, TEXT, |call| rows(call, substring));
    add("regexp_replace", &[TEXT, TEXT, TEXT, INT4, INT4, TEXT], 4, TEXT, |call| writes(call, replace));
    for count in [2, 3] {
        registry.set("regexp_matches", &[TEXT; 3][..count], TEXT_ARRAY, IMMUTABLE, matches);
        registry.set("regexp_split_to_table", &[TEXT; 3][..count], TEXT, IMMUTABLE, |mut row| {
            let (text, pattern, mut parts) = (row.read(), row.read(), Vec::new());
            split(text, pattern, all_matches(&mut row, "regexp_split_to_table")?, &mut parts)?;
            Ok(Listed::stream(Array::read(&parts).to_vector()))
        });
    }
}

/// Reads an argument that is `least` if it is left out.
fn at_least(row: &mut Rest, name: &str, least: i32) -> Result<usize> {
    match row.read::<Option<i32>>().unwrap_or(least) {
        value if value < least => Err(invalid(format!("invalid value for parameter \"{name}\": {value}"))),
        value => Ok(value as usize),
    }
}

/// Reads the number of the character to start at, and gives its offset, which may lie past the text.
fn start(row: &mut Rest, text: &str) -> Result<usize> {
    let mut offsets = text.char_indices().map(|(offset, _)| offset).chain([text.len()]);
    Ok(offsets.nth(at_least(row, "start", 1)? - 1).unwrap_or(usize::MAX))
}

fn all_matches(row: &mut Rest, function: &str) -> Result<Options> {
    Options::for_all_matches(row.call, row.read(), function)
}

fn count(mut row: Rest) -> Result<i32> {
    let (text, pattern, mut count) = (row.read(), row.read(), 0);
    let start = start(&mut row, text)?;
    each_match(text, pattern, all_matches(&mut row, "regexp_count")?, start, |_, _| {
        count += 1;
        Ok(())
    })?;
    Ok(count)
}

/// Reads the flags and the number of a group, and finds that group in the match with this number.
fn find(
    mut row: Rest,
    function: &str,
    [text, pattern]: [&str; 2],
    start: usize,
    number: usize,
) -> Result<Option<Range<usize>>> {
    let (options, group) = (all_matches(&mut row, function)?, at_least(&mut row, "subexpr", 0)?);
    let (mut seen, mut found) = (0, None);
    each_match(
        text,
        pattern,
        Options { is_global: number > 1, needs_groups: group > 0, ..options },
        start,
        |_, groups| {
            seen += 1;
            if seen == number {
                found =
                    groups.get(if groups.len() == 1 && group == 1 { 0 } else { group }).cloned().flatten();
            }
            Ok(())
        },
    )?;
    Ok(found)
}

fn position(mut row: Rest) -> Result<i32> {
    let (text, pattern) = (row.read(), row.read());
    let (start, number, end) =
        (start(&mut row, text)?, at_least(&mut row, "n", 1)?, at_least(&mut row, "endoption", 0)?);
    if end > 1 {
        return Err(invalid(format!("invalid value for parameter \"endoption\": {end}")));
    }
    let found = find(row, "regexp_instr", [text, pattern], start, number)?;
    Ok(found.map_or(0, |range| text[..[range.start, range.end][end]].chars().count() as i32 + 1))
}

fn substring<'a>(mut row: Rest<'a>) -> Result<Option<&'a str>> {
    let (text, pattern) = (row.read(), row.read());
    let (start, number) = (start(&mut row, text)?, at_least(&mut row, "n", 1)?);
    Ok(find(row, "regexp_substr", [text, pattern], start, number)?.map(|range| &text[range]))
}

/// Match number 0 stands for all of them.
fn replace(mut row: Rest, out: &mut Vec<u8>) -> Result<()> {
    let [text, pattern, new] = [(); 3].map(|()| row.read());
    let start = start(&mut row, text)?;
    let number = if row.call.args.len() > 4 { at_least(&mut row, "n", 0)? } else { 1 };
    let options = Options { is_global: number != 1, ..Options::parse(row.call, row.read())? };
    replace_matches([text, pattern, new], options, start, number, out)
}

fn matches(mut row: Rest) -> Result<Box<dyn RowStream>> {
    let mut arrays = Vector::new(Type::TEXT.array().layout());
    let text = row.read();
    each_match(text, row.read(), Options::parse(row.call, row.read())?, 0, |_, groups| {
        let groups = texts_of(groups, text).map(|group| group.map(str::as_bytes));
        arrays.strings_mut().push_with(|out| Array::write(Type::TEXT, None, groups, out))
    })?;
    Ok(Listed::stream(arrays))
}
