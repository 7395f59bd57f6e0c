//! Cuts SQL text into tokens, in linear time and without allocating.
//!
//! A token is only a kind and a range of the text; `decode` and `number` work out its value when it is needed.
//! Every range starts and ends on a character boundary.

pub mod decode;
mod kind;
pub mod number;
mod quoted;

pub use kind::{Kind, WordClass, keywords};
use memchr::memchr2;

/// The longest name, and the longest operator.
pub const MAX_NAME_BYTES: usize = 63;

/// The longest text. Offsets into it fit 32 bits.
pub const MAX_TEXT_BYTES: usize = 1 << 30;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
}

/// Why a token is `Invalid`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    OpenComment,
    OpenString,
    OpenBitString,
    OpenHexString,
    OpenDollarString,
    OpenQuotedName,
    EmptyQuotedName,
    LongOperator,
    JunkAfterNumber,
    JunkAfterParameter,
    NoHexDigits,
    NoOctalDigits,
    NoBinaryDigits,
}

impl Fault {
    pub fn message(self) -> &'static str {
        match self {
            Self::OpenComment => "unterminated /* comment",
            Self::OpenString => "unterminated quoted string",
            Self::OpenBitString => "unterminated bit string literal",
            Self::OpenHexString => "unterminated hexadecimal string literal",
            Self::OpenDollarString => "unterminated dollar-quoted string",
            Self::OpenQuotedName => "unterminated quoted identifier",
            Self::EmptyQuotedName => "zero-length delimited identifier",
            Self::LongOperator => "operator too long",
            Self::JunkAfterNumber => "trailing junk after numeric literal",
            Self::JunkAfterParameter => "trailing junk after parameter",
            Self::NoHexDigits => "invalid hexadecimal integer",
            Self::NoOctalDigits => "invalid octal integer",
            Self::NoBinaryDigits => "invalid binary integer",
        }
    }
}

pub const fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

const fn starts_word(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_' || byte >= 0x80
}

pub fn continues_word(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0;
        while byte < 256 {
            table[byte] = starts_word(byte as u8) || matches!(byte as u8, b'0'..=b'9' | b'$');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

pub fn is_operator_byte(byte: u8) -> bool {
    matches!(byte, b'+' | b'-' | b'*' | b'/' | b'<' | b'>' | b'=') || is_nonstandard_operator_byte(byte)
}

/// An operator may end in `+` or `-` only if it has one of these, so that `a=-1` means what SQL says.
pub fn is_nonstandard_operator_byte(byte: u8) -> bool {
    matches!(byte, b'~' | b'!' | b'@' | b'#' | b'^' | b'&' | b'|' | b'`' | b'?' | b'%')
}

pub struct Lexer<'a> {
    bytes: &'a [u8],
    position: usize,
    /// Up to here, each `+` or `-` is known to stand alone. Without this, a long run of them is quadratic.
    lone_signs_end: usize,
    /// What was wrong with the last `Invalid` token.
    pub fault: Option<Fault>,
}

impl<'a> Lexer<'a> {
    /// Text past [`MAX_TEXT_BYTES`] is not seen.
    pub fn new(text: &'a str, position: usize) -> Self {
        let bytes = &text.as_bytes()[..text.floor_char_boundary(MAX_TEXT_BYTES)];
        Self { bytes, position, lone_signs_end: 0, fault: None }
    }

    /// Gives `End` for ever once the text is used up.
    #[inline]
    pub fn next_token(&mut self) -> Token {
        let closed = self.skip_blanks();
        let start = self.position;
        let kind = if closed { self.scan() } else { self.unterminated(Fault::OpenComment) };
        Token { kind, start: start as u32, end: self.position as u32 }
    }

    /// Passes spaces and comments, and gives the position of what follows, which may be an open comment.
    pub fn skip_to_token(&mut self) -> usize {
        self.skip_blanks();
        self.position
    }

    /// Zero past the end.
    fn peek(&self, ahead: usize) -> u8 {
        self.bytes.get(self.position + ahead).copied().unwrap_or(0)
    }

    fn rest(&self) -> &'a [u8] {
        &self.bytes[self.position..]
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.position += self.rest().iter().take_while(|&&byte| wanted(byte)).count();
    }

    fn take(&mut self, length: usize, kind: Kind) -> Kind {
        self.position += length;
        kind
    }

    fn invalid(&mut self, fault: Fault) -> Kind {
        self.fault = Some(fault);
        Kind::Invalid
    }

    fn unterminated(&mut self, fault: Fault) -> Kind {
        self.position = self.bytes.len();
        self.invalid(fault)
    }

    /// Returns false, at the comment's start, if a comment never ends.
    #[inline]
    fn skip_blanks(&mut self) -> bool {
        loop {
            match self.rest() {
                [byte, ..] if is_space(*byte) => self.position += 1,
                rest @ [b'-', b'-', ..] => self.position += line_length(rest),
                rest @ [b'/', b'*', ..] => match block_comment_length(rest) {
                    Some(length) => self.position += length,
                    None => return false,
                },
                _ => return true,
            }
        }
    }

    fn scan(&mut self) -> Kind {
        match self.rest() {
            [] => Kind::End,
            [b'e' | b'E', b'\'', ..] => self.escaped_string(),
            [b'b' | b'B', b'\'', ..] => self.string(1, Kind::BitString, Fault::OpenBitString),
            [b'x' | b'X', b'\'', ..] => self.string(1, Kind::BitString, Fault::OpenHexString),
            [b'n' | b'N', b'\'', ..] => self.take(1, Kind::NCHAR),
            [b'u' | b'U', b'&', b'\'', ..] => self.string(2, Kind::StringLiteral, Fault::OpenString),
            [b'u' | b'U', b'&', b'"', ..] => self.quoted_name(2),
            [byte, ..] if starts_word(*byte) => {
                let start = self.position;
                self.skip_while(continues_word);
                Kind::of_word(&self.bytes[start..self.position])
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number(),
            [b'\'', ..] => self.string(0, Kind::StringLiteral, Fault::OpenString),
            [b'"', ..] => self.quoted_name(0),
            [b'$', b'0'..=b'9', ..] => self.parameter(),
            [b'$', ..] => self.dollar_string(),
            [b'(', ..] => self.take(1, Kind::LeftParen),
            [b')', ..] => self.take(1, Kind::RightParen),
            [b'[', ..] => self.take(1, Kind::LeftBracket),
            [b']', ..] => self.take(1, Kind::RightBracket),
            [b',', ..] => self.take(1, Kind::Comma),
            [b';', ..] => self.take(1, Kind::Semicolon),
            [b'.', b'.', ..] => self.take(2, Kind::Stray),
            [b'.', ..] => self.take(1, Kind::Dot),
            [b':', b':', ..] => self.take(2, Kind::DoubleColon),
            [b':', b'=', ..] => self.take(2, Kind::NamedArrow),
            [b':', ..] => self.take(1, Kind::Colon),
            [byte, ..] if is_operator_byte(*byte) => self.operator(),
            _ => self.take(1, Kind::Stray),
        }
    }

    fn operator(&mut self) -> Kind {
        let rest = self.rest();
        let mut length = 1;
        if self.position >= self.lone_signs_end {
            while is_operator_byte(self.peek(length))
                && !matches!(rest[length..], [b'-', b'-', ..] | [b'/', b'*', ..])
            {
                length += 1;
            }
            if !rest[..length].iter().copied().any(is_nonstandard_operator_byte) {
                self.lone_signs_end = self.position + length;
                while length > 1 && matches!(rest[length - 1], b'+' | b'-') {
                    length -= 1;
                }
            }
        }
        self.position += length;
        match &rest[..length] {
            b"+" => Kind::Plus,
            b"-" => Kind::Minus,
            b"*" => Kind::Star,
            b"/" => Kind::Slash,
            b"%" => Kind::Percent,
            b"^" => Kind::Caret,
            b"=" => Kind::Equals,
            b"<" | b">" | b"<=" | b">=" | b"<>" | b"!=" => Kind::Comparison,
            b"=>" => Kind::NamedArrow,
            _ if length > MAX_NAME_BYTES => self.invalid(Fault::LongOperator),
            _ => Kind::OtherOperator,
        }
    }
}

fn line_length(text: &[u8]) -> usize {
    memchr2(b'\n', b'\r', text).unwrap_or(text.len())
}

/// Comments nest.
fn block_comment_length(text: &[u8]) -> Option<usize> {
    let (mut length, mut depth) = (2, 1);
    while depth > 0 {
        length += memchr2(b'*', b'/', &text[length..])?;
        match text[length..] {
            [b'*', b'/', ..] => (length, depth) = (length + 2, depth - 1),
            [b'/', b'*', ..] => (length, depth) = (length + 2, depth + 1),
            _ => length += 1,
        }
    }
    Some(length)
}
