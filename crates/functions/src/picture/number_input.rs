//! `to_number`: each place of the picture takes a character, and the digits and the sign among them count.

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, INVALID_TEXT_REPRESENTATION};
use stampede_base::{Error, Result};
use stampede_types::numeric::Numeric;
use stampede_vector::Vector;

use super::number::{Mark, Picture};
use super::number_output::power_of_ten;
use super::{NUMERALS, Piece, roman};
use crate::kernel::{self, Row};

pub(super) fn push(picture: &Picture, mut row: Row, out: &mut Vector) -> Result<()> {
    if picture.pieces.is_empty() {
        return kernel::Output::push(None::<()>, out);
    } else if picture.has(Mark::Exponent) {
        return Err(Error::new(FEATURE_NOT_SUPPORTED, "\"EEEE\" not supported for input"));
    }
    let mut scanner = Scanner { picture, rest: row.read(), number: vec![b' '], decimals: None };
    for &piece in &picture.pieces {
        match piece {
            _ if scanner.rest.is_empty() => break,
            Piece::Keyword(mark) => scanner.place(mark)?,
            _ => scanner.skip(|_| true),
        }
    }
    let number = Numeric::parse(scanner.number.strip_suffix(b".").unwrap_or(&scanner.number))?;
    let number = number.fit(
        (picture.whole_digits + picture.shift + picture.decimals).max(4 * usize::from(picture.is_roman()))
            as i32,
        scanner.decimals.unwrap_or(0) as i32,
    )?;
    let number = if picture.shift == 0 {
        number
    } else {
        number.mul(&power_of_ten(-(picture.shift as i64))?.round(16 + picture.shift as i32)?)?
    };
    kernel::Output::push(number, out)
}

struct Scanner<'a> {
    picture: &'a Picture,
    rest: &'a str,
    /// A sign or a blank, and then digits.
    number: Vec<u8>,
    /// `None` before the point.
    decimals: Option<usize>,
}

impl Scanner<'_> {
    fn skip(&mut self, accepts: fn(char) -> bool) {
        self.rest = self.rest.strip_prefix(accepts).unwrap_or(self.rest);
    }

    fn skip_unless_numeric(&mut self) {
        self.skip(|next| !"0123456789.,+-".contains(next));
    }

    fn take_sign(&mut self, signs: &str) -> bool {
        let sign = self.rest.chars().next().filter(|&next| signs.contains(next));
        if let Some(sign) = sign {
            (self.number[0], self.rest) = (if sign == '+' { b'+' } else { b'-' }, &self.rest[1..]);
        }
        sign.is_some()
    }

    fn place(&mut self, mark: Mark) -> Result<()> {
        match mark {
            Mark::Nine | Mark::Zero | Mark::Point => self.digit_place(),
            Mark::Group => self.skip(|next| next == ','),
            Mark::Minus if self.take_sign("-") => {}
            Mark::Plus if self.take_sign("+") => {}
            Mark::PlusOrMinus if self.take_sign("+-") => {}
            Mark::Minus | Mark::Plus | Mark::PlusOrMinus | Mark::Currency => self.skip_unless_numeric(),
            Mark::Ordinal { .. } if !self.picture.has(Mark::Point) => {
                (0..2).for_each(|_| self.skip_unless_numeric())
            }
            Mark::Roman { .. } => self.numeral()?,
            _ => {}
        }
        Ok(())
    }

    fn digit_place(&mut self) {
        let picture = self.picture;
        self.skip(|next| next == ' ');
        if self.number == b" " {
            self.take_sign(if picture.has(Mark::Brackets) { "+-<" } else { "+-" });
        }
        match self.rest.bytes().next() {
            Some(digit @ b'0'..=b'9') if self.decimals != Some(picture.decimals) => {
                self.number.push(digit);
                self.decimals = self.decimals.map(|count| count + 1);
            }
            Some(b'.') if picture.has(Mark::Point) && self.decimals.is_none() => {
                self.number.push(b'.');
                self.decimals = Some(0);
            }
            Some(sign @ (b'+' | b'-'))
                if self.number[0] == b' '
                    && [Mark::Minus, Mark::Plus, Mark::PlusOrMinus].iter().any(|&it| picture.has(it)) =>
            {
                self.number[0] = sign;
            }
            _ => return self.skip(|_| true),
        }
        self.skip(|_| true);
        if self.number[0] == b' ' && picture.has(Mark::Sign) {
            self.take_sign("+-");
        }
    }

    fn numeral(&mut self) -> Result<()> {
        let text = self.rest.trim_start();
        let (written, rest) =
            text.split_at(text.find(|next| !"MDCLXVImdclxvi".contains(next)).unwrap_or(text.len()));
        let (written, mut number) = (written.to_ascii_uppercase(), 0);
        let mut unread = &*written;
        for (letters, value) in NUMERALS {
            while number < 4000
                && let Some(after) = unread.strip_prefix(letters)
            {
                (unread, number) = (after, number + value);
            }
        }
        if !(1..4000).contains(&number) || roman(number) != written {
            return Err(Error::new(INVALID_TEXT_REPRESENTATION, "invalid Roman numeral"));
        }
        self.rest = rest;
        self.number.extend(number.to_string().bytes());
        Ok(())
    }
}
