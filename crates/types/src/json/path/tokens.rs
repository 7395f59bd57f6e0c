//! Cuts a path's text into tokens.

use stampede_base::sqlstate::SYNTAX_ERROR;
use stampede_base::{Error, Result};

use crate::json::{self, Document, Jsonb};
use crate::numeric::Numeric;

/// Longer ones come before their prefixes.
const SYMBOLS: [&str; 27] = [
    "==", "!=", "<>", "<=", ">=", "&&", "||", "**", "<", ">", "!", "$", "@", "?", ".", ",", "(", ")", "[",
    "]", "{", "}", "+", "-", "*", "/", "%",
];

#[derive(Clone, PartialEq)]
pub(super) enum Token<'a> {
    Symbol(&'static str),
    Word(&'a str),
    String(String),
    Variable(String),
    Number(Numeric),
}

/// `near` is empty at the end of the text.
pub(super) fn syntax_error(near: &str) -> Error {
    let place = if near.is_empty() { "at end".into() } else { format!("at or near \"{near}\"") };
    Error::new(SYNTAX_ERROR, format!("syntax error {place} of jsonpath input"))
}

/// Each token, with its text.
pub(super) fn tokenize(mut text: &str) -> Result<Vec<(Token<'_>, &str)>> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_ascii_start();
        if let Some(comment) = text.strip_prefix("/*") {
            text = comment.split_once("*/").ok_or_else(|| syntax_error(""))?.1;
        } else if text.is_empty() {
            return Ok(tokens);
        } else {
            let (token, length) = first_token(text)?;
            tokens.push((token, &text[..length]));
            text = &text[length..];
        }
    }
}

fn first_token(text: &str) -> Result<(Token<'_>, usize)> {
    Ok(match text.as_bytes() {
        [b'"', ..] => string(text).map(|(value, length)| (Token::String(value), length))?,
        [b'$', b'"', ..] => string(&text[1..]).map(|(name, length)| (Token::Variable(name), length + 1))?,
        [b'$', ..] if !word(&text[1..]).is_empty() => {
            let name = word(&text[1..]);
            (Token::Variable(name.into()), name.len() + 1)
        }
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(text)?,
        _ => match (SYMBOLS.into_iter().find(|symbol| text.starts_with(symbol)), word(text)) {
            (Some("<>"), _) => (Token::Symbol("!="), 2),
            (Some(symbol), _) => (Token::Symbol(symbol), symbol.len()),
            (None, "") if text.starts_with('\\') => {
                return Err(Error::unsupported("an escape outside quotes in a jsonpath"));
            }
            (None, "") => return Err(syntax_error(&text[..text.ceil_char_boundary(1)])),
            (None, word) => (Token::Word(word), word.len()),
        },
    })
}

fn word(text: &str) -> &str {
    let ends_it = |next: char| next.is_ascii_whitespace() || "?%$.[]{}()|&!=<>@#,*:-+/\\\"".contains(next);
    &text[..text.find(ends_it).unwrap_or(text.len())]
}

fn number(text: &str) -> Result<(Token<'_>, usize)> {
    let mut length = word(text).len();
    if text[length..].starts_with('.') && text[..length].bytes().all(|it| it.is_ascii_digit() || it == b'_') {
        length += 1 + word(&text[length + 1..]).len();
    }
    if text[..length].ends_with(['e', 'E'])
        && !text.starts_with("0x")
        && text[length..].starts_with(['+', '-'])
    {
        length += 1 + word(&text[length + 1..]).len();
    }
    let has_leading_zero = matches!(text.as_bytes(), [b'0', b'0'..=b'9' | b'_', ..]);
    let value = Numeric::parse(&text.as_bytes()[..length]).ok().filter(|_| !has_leading_zero);
    Ok((Token::Number(value.ok_or_else(|| syntax_error(&text[..length]))?), length))
}

/// Rewrites the escapes that JSON lacks, and leaves the rest to its parser.
fn string(text: &str) -> Result<(String, usize)> {
    let (mut quoted, mut characters) = (String::from('"'), text[1..].chars());
    loop {
        match characters.next().ok_or_else(|| syntax_error(""))? {
            '"' => break,
            '\\' => match characters.next().ok_or_else(|| syntax_error(""))? {
                'x' => quoted += "\\u00",
                'v' => quoted += "\\u000b",
                'u' if characters.as_str().starts_with('{') => {
                    let digits: String =
                        characters.by_ref().skip(1).take_while(|&next| next != '}').collect();
                    let code = u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32);
                    push_escaped(code.ok_or_else(|| syntax_error(&digits))?, &mut quoted);
                }
                'u' if characters.clone().take(4).filter(char::is_ascii_hexdigit).count() < 4 => {
                    return Err(Error::new(
                        SYNTAX_ERROR,
                        "invalid Unicode escape sequence in jsonpath input",
                    ));
                }
                letter @ ('b' | 'f' | 'n' | 'r' | 't' | 'u') => quoted.extend(['\\', letter]),
                other => push_escaped(other, &mut quoted),
            },
            other => push_escaped(other, &mut quoted),
        }
    }
    let mut stored = Vec::new();
    json::parse((quoted + "\"").as_bytes(), &mut stored)?;
    let value = String::from_utf8_lossy(Jsonb::read(&stored).scalar_text()).into_owned();
    Ok((value, text.len() - characters.as_str().len()))
}

fn push_escaped(character: char, quoted: &mut String) {
    match character {
        ..' ' | '"' | '\\' => *quoted += &format!("\\u{:04x}", u32::from(character)),
        _ => quoted.push(character),
    }
}
