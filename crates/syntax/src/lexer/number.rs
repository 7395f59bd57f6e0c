//! Numbers and parameters: where they end, and their values.

use super::{Fault, Kind, Lexer, continues_word, starts_word};

/// The base that a number's prefix names, and the fault if no digit follows.
fn prefixed_radix(number: &[u8]) -> Option<(u32, Fault)> {
    match number {
        [b'0', b'x' | b'X', ..] => Some((16, Fault::NoHexDigits)),
        [b'0', b'o' | b'O', ..] => Some((8, Fault::NoOctalDigits)),
        [b'0', b'b' | b'B', ..] => Some((2, Fault::NoBinaryDigits)),
        _ => None,
    }
}

/// The value of a number token, with a minus sign before it or not, if it is an integer that fits.
#[inline]
pub fn integer_value(number: &str) -> Option<i64> {
    let unsigned = number.strip_prefix('-').unwrap_or(number).as_bytes();
    let (radix, digits) = match prefixed_radix(unsigned) {
        Some((radix, _)) => (radix, &unsigned[2..]),
        None => (10, unsigned),
    };
    let mut magnitude = 0u64;
    for &byte in digits.iter().filter(|&&byte| byte != b'_') {
        let digit = char::from(byte).to_digit(radix)?;
        magnitude = magnitude.checked_mul(radix.into())?.checked_add(digit.into())?;
    }
    if unsigned.len() < number.len() {
        0i64.checked_sub_unsigned(magnitude)
    } else {
        magnitude.try_into().ok()
    }
}

impl Lexer<'_> {
    pub(super) fn number(&mut self) -> Kind {
        if let Some((radix, fault)) = prefixed_radix(self.rest()) {
            return self.prefixed_integer(radix, fault);
        }
        let mut kind = Kind::IntegerLiteral;
        self.skip_digits(10);
        if self.peek(0) == b'.' && self.peek(1) != b'.' {
            kind = self.take(1, Kind::DecimalLiteral);
            self.skip_digits(10);
        }
        if matches!(self.peek(0), b'e' | b'E') {
            let marker_length = if matches!(self.peek(1), b'+' | b'-') { 2 } else { 1 };
            if self.peek(marker_length).is_ascii_digit() {
                kind = self.take(marker_length, Kind::DecimalLiteral);
                self.skip_digits(10);
            } else if marker_length == 2 {
                self.position += marker_length;
                return self.invalid(Fault::JunkAfterNumber);
            }
        }
        self.refuse_junk(kind, Fault::JunkAfterNumber)
    }

    fn prefixed_integer(&mut self, radix: u32, no_digits: Fault) -> Kind {
        self.position += if self.peek(2) == b'_' { 3 } else { 2 };
        let start = self.position;
        self.skip_digits(radix);
        if continues_word(self.peek(0)) {
            self.skip_while(continues_word);
            return self.invalid(Fault::JunkAfterNumber);
        }
        if self.position == start { self.invalid(no_digits) } else { Kind::IntegerLiteral }
    }

    pub(super) fn parameter(&mut self) -> Kind {
        self.position += 1;
        self.skip_while(|byte| byte.is_ascii_digit());
        self.refuse_junk(Kind::Parameter, Fault::JunkAfterParameter)
    }

    /// One underscore may stand between two digits.
    #[inline]
    fn skip_digits(&mut self, radix: u32) {
        let is_digit = |byte| char::from(byte).is_digit(radix);
        while is_digit(self.peek(0)) {
            self.skip_while(is_digit);
            if self.peek(0) == b'_' && is_digit(self.peek(1)) {
                self.position += 1;
            }
        }
    }

    fn refuse_junk(&mut self, kind: Kind, fault: Fault) -> Kind {
        if !starts_word(self.peek(0)) {
            return kind;
        }
        self.skip_while(continues_word);
        self.invalid(fault)
    }
}
