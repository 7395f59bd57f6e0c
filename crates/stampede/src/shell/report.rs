//! Words an error or a notice as psql does.

use stampede_base::printable::escape_line;
use stampede_base::{Error, Severity};
use unicode_width::UnicodeWidthStr;

/// A longer line of the statement is cut to this many characters around the error.
const EXCERPT_CHARACTERS: usize = 60;
/// How much of the line after the error is kept.
const CHARACTERS_AFTER_ERROR: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verbosity {
    Default,
    Terse,
    SqlState,
}

pub fn describe(report: &Error, sql: &str, verbosity: Verbosity) -> String {
    let split = report.offset.and_then(|offset| sql.split_at_checked(offset as usize));
    let headline = if verbosity == Verbosity::SqlState { report.code.as_str() } else { &report.message };
    let mut text = format!("{}:  {headline}", report.severity.name());
    match (verbosity, split) {
        (Verbosity::Default, Some((before, after))) => text += &point_between(before, after),
        (Verbosity::Terse, Some((before, _))) => {
            text += &format!(" at character {}", before.chars().count() + 1)
        }
        _ => {}
    }
    if verbosity == Verbosity::Default {
        let context = report.context.as_ref().filter(|_| report.severity >= Severity::Error);
        let fields =
            [("DETAIL", report.detail.as_ref()), ("HINT", report.hint.as_ref()), ("CONTEXT", context)];
        text.extend(fields.iter().filter_map(|&(label, field)| Some(format!("\n{label}:  {}", field?))));
    }
    text
}

/// The line on which `before` ends and `after` starts, with a caret under that place.
fn point_between(before: &str, after: &str) -> String {
    let characters = |part: Option<&str>| part.unwrap_or("").replace('\t', " ").chars().collect::<Vec<_>>();
    let (left, right) = (characters(before.rsplit('\n').next()), characters(after.lines().next()));
    let kept_right =
        right.len().min(EXCERPT_CHARACTERS.saturating_sub(left.len()).max(CHARACTERS_AFTER_ERROR));
    let cut_left = (left.len() + kept_right).saturating_sub(EXCERPT_CHARACTERS);
    let dots = |is_cut: bool| if is_cut { "..." } else { "" };

    let number = before.matches('\n').count() + 1;
    let head = format!("LINE {number}: {}{}", dots(cut_left > 0), String::from_iter(&left[cut_left..]));
    let tail = String::from_iter(&right[..kept_right]) + dots(kept_right < right.len());
    format!("\n{head}{tail}\n{}^", " ".repeat(escape_line(&head).width()))
}

#[cfg(test)]
mod tests {
    use stampede_base::sqlstate::SYNTAX_ERROR;

    use super::*;

    #[test]
    fn a_caret_points_at_the_error() {
        let error = Error::new(SYNTAX_ERROR, "bad").hint("Mend it.").at(16);
        let expected = "ERROR:  bad\nLINE 2: '語' as 2;\n                ^\nHINT:  Mend it.";
        assert_eq!(describe(&error, "select\n'語' as 2;", Verbosity::Default), expected);
    }
}
