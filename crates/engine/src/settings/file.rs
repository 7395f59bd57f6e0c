//! The syntax of `postgresql.conf`: a name and a value on each line.

use std::fmt::Write;

use stampede_catalog::SettingList;

/// The name and the value on a line, or nothing for a blank line or a comment. An error says where it is.
pub(crate) fn parse_line(line: &str) -> Result<Option<(String, String)>, String> {
    let is_over = |rest: &str| rest.is_empty() || rest.starts_with('#');
    let line = line.trim();
    if is_over(line) {
        return Ok(None);
    }
    let (name, rest) = split_word(line, "_.$");
    let rest = rest.strip_prefix('=').unwrap_or(rest).trim_start();
    let (value, rest) = match rest.strip_prefix('\'') {
        Some(quoted) => unquote(quoted).map(|(value, rest)| (Some(value), rest)).unwrap_or((None, rest)),
        None => match split_word(rest, "_.-+:/") {
            ("", rest) => (None, rest),
            (word, rest) => (Some(word.to_owned()), rest),
        },
    };
    match value {
        Some(value) if !name.is_empty() && is_over(rest) => Ok(Some((name.to_ascii_lowercase(), value))),
        _ if is_over(rest) => Err("near end of line".into()),
        _ => Err(format!("near token \"{}\"", rest.split_whitespace().next().unwrap_or_default())),
    }
}

/// No value has a line break.
pub(crate) fn print(settings: &SettingList) -> String {
    settings.iter().fold(String::new(), |mut text, (name, value)| {
        let _ = writeln!(text, "{name} = '{}'", value.replace('\\', r"\\").replace('\'', "''"));
        text
    })
}

fn split_word<'a>(text: &'a str, marks: &str) -> (&'a str, &'a str) {
    let ends = |it: char| it.is_ascii() && !it.is_ascii_alphanumeric() && !marks.contains(it);
    let (word, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
    (word, rest.trim_start())
}

/// From after the opening quote.
fn unquote(text: &str) -> Option<(String, &str)> {
    let (mut value, mut rest) = (String::new(), text.chars());
    loop {
        value.push(match rest.next()? {
            '\'' if rest.as_str().starts_with('\'') => rest.next()?,
            '\'' => return Some((value, rest.as_str().trim_start())),
            '\\' => match rest.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            },
            other => other,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_printed_is_read_back() {
        let setting = ("a.b".to_owned(), r"it's \ # not = a comment".to_owned());
        assert_eq!(parse_line(&print(&vec![setting.clone()])), Ok(Some(setting)));
    }

    #[test]
    fn quotes_and_the_equals_sign_are_optional() {
        assert_eq!(parse_line(" Work_Mem 4MB # small"), Ok(Some(("work_mem".into(), "4MB".into()))));
        assert_eq!(parse_line("  # nothing"), Ok(None));
        for line in ["work_mem", "work_mem = 4 MB", "= 4", "work_mem = '4"] {
            assert!(parse_line(line).is_err(), "{line}");
        }
    }
}
