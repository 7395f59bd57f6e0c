//! Translates PostgreSQL's regular expressions to the dialect of the library that runs them.
//!
//! The two mostly agree. They differ in escapes (`\b` is a backspace, `\y` a word boundary), in which
//! characters are special between brackets, and in what the named classes hold.

use stampede_base::{Error, Result};

use super::compile::{Options, malformed};
use crate::text::case::Alphabet;

const WORD_START: &str = r"\b(?=\w)";
const WORD_END: &str = r"\b(?!\w)";

pub(super) struct Translated {
    pub(super) pattern: String,
    /// With those that the pattern itself starts with.
    pub(super) options: Options,
    pub(super) has_lazy_quantifier: bool,
}

pub(super) fn translate(pattern: &str, mut options: Options) -> Result<Translated> {
    let mut rest = pattern;
    if !options.is_literal {
        if let Some(literal) = rest.strip_prefix("***=") {
            (rest, options.is_literal) = (literal, true);
        } else if let Some((flags, after)) = rest.strip_prefix("(?").and_then(|rest| rest.split_once(')'))
            && flags.starts_with(char::is_alphabetic)
        {
            (rest, options) = (after, options.with(flags).map_err(|_| malformed("invalid embedded option"))?);
        }
    }
    let mut translator =
        Translator { rest, out: Translated { pattern: String::new(), options, has_lazy_quantifier: false } };
    while let Some(character) = translator.next() {
        translator.atom(character)?;
    }
    Ok(translator.out)
}

struct Translator<'a> {
    rest: &'a str,
    out: Translated,
}

/// What a backslash and the characters after it stand for.
enum Escape {
    Char(char),
    /// The members of a class, and whether it holds everything but those.
    Class(&'static str, bool),
    Other(String),
}

impl Translator<'_> {
    fn atom(&mut self, character: char) -> Result<()> {
        let options = self.out.options;
        match character {
            _ if options.is_literal => self.literal(character),
            _ if options.ignores_spaces && character.is_whitespace() => {}
            '#' if options.ignores_spaces => {
                self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest)
            }
            '[' if self.take("[:<:]]") => self.push(WORD_START),
            '[' if self.take("[:>:]]") => self.push(WORD_END),
            '[' => self.bracket()?,
            '{' if self.rest.starts_with(|next: char| next.is_ascii_digit()) => self.bound()?,
            '*' | '+' | '?' => self.quantifier(character.encode_utf8(&mut [0; 4]))?,
            '(' if self.take("?") => self.push("(?"),
            '(' | ')' | '|' | '.' | '^' | '$' => self.out.pattern.push(character),
            '\\' => match self.escape()? {
                Escape::Char(character) => self.literal(character),
                Escape::Class(members, is_negated) => self.class(members, is_negated),
                Escape::Other(text) => self.push(&text),
            },
            '{' | '}' | ']' => self.literal(character),
            _ => self.out.pattern.push(character),
        }
        Ok(())
    }

    fn bound(&mut self) -> Result<()> {
        let (counts, rest) = self.rest.split_once('}').ok_or_else(|| malformed("braces {} not balanced"))?;
        self.rest = rest;
        let (min, max) = counts.split_once(',').unwrap_or((counts, counts));
        match (min.parse::<u8>(), if max.is_empty() { Ok(u8::MAX) } else { max.parse() }) {
            (Ok(min), Ok(max)) if min <= max => self.quantifier(&format!("{{{counts}}}")),
            _ => Err(malformed("invalid repetition count(s)")),
        }
    }

    fn quantifier(&mut self, text: &str) -> Result<()> {
        self.push(text);
        if self.take("?") {
            self.push("?");
            self.out.has_lazy_quantifier = true;
        }
        if self.rest.starts_with(['*', '+', '?']) {
            Err(malformed("quantifier operand invalid"))
        } else {
            Ok(())
        }
    }

    /// Reads up to the closing bracket, which is an ordinary member if it comes first.
    fn bracket(&mut self) -> Result<()> {
        let is_negated = self.take("^");
        self.push(if !is_negated {
            "["
        } else if self.out.options.stops_at_newline {
            r"[^\n"
        } else {
            "[^"
        });
        loop {
            if let Some(first) = self.member()? {
                self.literal(first);
                if !self.rest.starts_with("-]") && self.take("-") {
                    let last = self.member()?.filter(|&last| last >= first);
                    self.push("-");
                    self.literal(last.ok_or_else(|| malformed("invalid character range"))?);
                }
            }
            if self.take("]") {
                self.push("]");
                return Ok(());
            }
        }
    }

    /// Gives a single character to the caller, and translates a class itself.
    fn member(&mut self) -> Result<Option<char>> {
        let unbalanced = || malformed("brackets [] not balanced");
        let (members, is_negated) = match self.next().ok_or_else(unbalanced)? {
            '[' if self.take(":") => {
                let name;
                (name, self.rest) = self.rest.split_once(":]").ok_or_else(unbalanced)?;
                (self.members_of(name)?, false)
            }
            '[' if self.rest.starts_with(['.', '=']) => {
                return Err(Error::unsupported("a collating element in a regular expression"));
            }
            '\\' => match self.escape()? {
                Escape::Char(character) => return Ok(Some(character)),
                Escape::Class(members, is_negated) => (members, is_negated),
                Escape::Other(_) => return Err(invalid_escape()),
            },
            character => return Ok(Some(character)),
        };
        self.class(members, is_negated);
        Ok(None)
    }

    fn escape(&mut self) -> Result<Escape> {
        let letter = self.next().ok_or_else(invalid_escape)?;
        Ok(match letter {
            'd' | 'D' => Escape::Class(self.members_of("digit")?, letter == 'D'),
            's' | 'S' => Escape::Class(self.members_of("space")?, letter == 'S'),
            'w' | 'W' => Escape::Class(self.members_of("word")?, letter == 'W'),
            'A' | '1'..='9' => Escape::Other(format!("\\{letter}")),
            'Z' => Escape::Other(r"\z".into()),
            'm' => Escape::Other(WORD_START.into()),
            'M' => Escape::Other(WORD_END.into()),
            'y' => Escape::Other(r"\b".into()),
            'Y' => Escape::Other(r"\B".into()),
            'x' => Escape::Char(self.code_point(16, 1..=8)?),
            'u' => Escape::Char(self.code_point(16, 4..=4)?),
            'U' => Escape::Char(self.code_point(16, 8..=8)?),
            '0' => Escape::Char(self.code_point(8, 0..=2)?),
            _ if !letter.is_ascii_alphanumeric() => Escape::Char(letter),
            _ => {
                let position = "abBefnrtv".find(letter).ok_or_else(invalid_escape)?;
                Escape::Char(b"\x07\x08\\\x1b\x0c\n\r\t\x0b"[position].into())
            }
        })
    }

    fn code_point(&mut self, radix: u32, lengths: std::ops::RangeInclusive<usize>) -> Result<char> {
        let digits: Vec<u32> =
            self.rest.chars().take(*lengths.end()).map_while(|digit| digit.to_digit(radix)).collect();
        self.rest = &self.rest[digits.len()..];
        let code = digits.iter().fold(0, |code, digit| code * radix + digit);
        char::from_u32(code).filter(|_| lengths.contains(&digits.len())).ok_or_else(invalid_escape)
    }

    fn members_of(&self, class: &str) -> Result<&'static str> {
        let (ascii, unicode) = match class {
            "alnum" => ("[:alnum:]", r"\p{Alphabetic}0-9"),
            "alpha" => ("[:alpha:]", r"\p{Alphabetic}"),
            "ascii" => ("[:ascii:]", "[:ascii:]"),
            "blank" => ("[:blank:]", "[:blank:]"),
            "cntrl" => ("[:cntrl:]", r"\p{Cc}"),
            "digit" => ("0-9", "0-9"),
            "graph" => ("[:graph:]", r"[^\s\p{Cc}\p{Cn}]"),
            "lower" => ("a-z", r"\p{Lowercase}"),
            "print" => ("[:print:]", r"[^\p{Cc}\p{Cn}]"),
            "punct" => ("[:punct:]", r"\p{P}\p{S}"),
            "space" => ("[:space:]", r"\s"),
            "upper" => ("A-Z", r"\p{Uppercase}"),
            "word" => ("[:word:]", r"\p{Alphabetic}0-9_"),
            "xdigit" => ("[:xdigit:]", "[:xdigit:]"),
            _ => return Err(malformed("invalid character class")),
        };
        Ok(if self.out.options.alphabet == Alphabet::Ascii { ascii } else { unicode })
    }

    fn class(&mut self, members: &str, is_negated: bool) {
        self.push(&format!("[{}{members}]", if is_negated { "^" } else { "" }));
    }

    /// By its code, which means the same inside brackets and outside.
    fn literal(&mut self, character: char) {
        self.push(&format!("\\x{{{:x}}}", u32::from(character)));
    }

    fn push(&mut self, text: &str) {
        self.out.pattern.push_str(text);
    }

    fn next(&mut self) -> Option<char> {
        self.rest.chars().next().inspect(|character| self.rest = &self.rest[character.len_utf8()..])
    }

    fn take(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }
}

fn invalid_escape() -> Error {
    malformed("invalid escape \\ sequence")
}
