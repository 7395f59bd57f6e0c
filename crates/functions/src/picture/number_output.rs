//! `to_char` of a number: it is printed plainly, and its characters are then dealt to the picture's places.

use stampede_base::sqlstate::INVALID_TEXT_REPRESENTATION;
use stampede_base::{Error, Result};
use stampede_types::Kind;
use stampede_types::numeric::Numeric;
use stampede_vector::Vector;

use super::number::{Mark, Picture};
use super::{Piece, ordinal_suffix, roman};
use crate::kernel::{Output, Row};
use crate::text::push_char;

const ROMAN_WIDTH: usize = 15;

/// As in PostgreSQL, a float's further decimals are shown as zeros.
const MAX_FLOAT_DECIMALS: usize = 350;

pub(super) fn power_of_ten(exponent: i64) -> Result<Numeric> {
    Numeric::parse(format!("1e{exponent}").as_bytes())
}

pub(super) fn push(picture: &Picture, mut row: Row, out: &mut Vector) -> Result<()> {
    // A float comes with the number of digits that it holds.
    let (exact, float) = match row.call.types[0].kind {
        Kind::Int4 => (Numeric::from(i64::from(row.read::<i32>())), None),
        Kind::Int8 => (Numeric::from(row.read::<i64>()), None),
        Kind::Float4 => (Numeric::ZERO, Some((f64::from(row.read::<f32>()), f32::DIGITS as usize))),
        Kind::Float8 => (Numeric::ZERO, Some((row.read::<f64>(), f64::DIGITS as usize))),
        _ => (row.read(), None),
    };
    let (mut text, mut decimals) = (Vec::with_capacity(32), picture.decimals);
    match float {
        _ if picture.has(Mark::Exponent) => {
            // An `integer` rounds as a float does here.
            let integer = (row.call.types[0].kind == Kind::Int4).then(|| exact.to_f64()).transpose()?;
            return match float.map(|(value, _)| value).or(integer) {
                Some(value) if value.is_finite() => scientific_float(value, decimals).push(out),
                other => {
                    let value = other.map_or(exact, Numeric::from_f64);
                    out.strings_mut().push_with(|out| scientific(picture, &value, out))
                }
            };
        }
        _ if picture.is_roman() => {
            let whole = float.map_or(exact, |(value, _)| Numeric::from_f64(value.round_ties_even()));
            let number = whole.to_int::<i32>("integer").ok().filter(|number| (1..4000).contains(number));
            text.extend(number.map_or_else(|| "#".repeat(ROMAN_WIDTH), roman).bytes());
        }
        Some((value, _)) if value.is_nan() => text.extend(b"NaN"),
        Some((value, digits)) => {
            let value = value * 10_f64.powi(picture.shift as i32);
            let print = |value: f64, decimals| format!("{value:.decimals$}").replace("inf", "Infinity");
            decimals = decimals.min(digits.saturating_sub(print(value.abs(), 0).len()));
            text.extend(print(value, decimals).bytes());
        }
        None if picture.shift > 0 => {
            exact.mul(&power_of_ten(picture.shift as i64)?)?.round(0)?.print(&mut text)
        }
        None => exact.round(decimals as i32)?.print(&mut text),
    }
    out.strings_mut().push_with(|out| Dealer::new(picture, &mut text, decimals).deal(out))
}

/// Unlike a numeric's, a float's mantissa never rounds up to ten: its exponent grows instead.
fn scientific_float(value: f64, decimals: usize) -> String {
    let computed = decimals.min(MAX_FLOAT_DECIMALS);
    let text = format!("{value:+.computed$e}").replace('+', " ");
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    format!("{mantissa}{}e{:+03}", "0".repeat(decimals - computed), exponent.parse::<i32>().unwrap_or(0))
}

fn scientific(picture: &Picture, value: &Numeric, out: &mut Vec<u8>) -> Result<()> {
    if !value.is_finite() {
        out.extend(
            format!(" {}.{}", "#".repeat(picture.whole_digits), "#".repeat(picture.decimals + 4)).bytes(),
        );
        return Ok(());
    }
    let text = value.abs().to_string();
    let (point, first) =
        (text.find('.').unwrap_or(text.len()), text.find(|digit| !matches!(digit, '0' | '.')));
    let exponent = first.map_or(0, |first| point as i64 - first as i64 - i64::from(first < point));
    out.extend((!value.is_negative()).then_some(b' '));
    value.div_to_scale(&power_of_ten(exponent)?, picture.decimals as _)?.print(out);
    out.extend(format!("e{exponent:+03}").bytes());
    Ok(())
}

struct Dealer<'a> {
    picture: &'a Picture,
    digits: &'a [u8],
    is_negative: bool,
    is_fill: bool,
    /// The places before the first digit.
    padding: usize,
    /// With FM, the last of `digits` to show.
    last_shown: Option<usize>,
    /// The place after which a trailing sign goes, counted from 1.
    end: usize,
    has_sign: bool,
    has_begun: bool,
    place: usize,
    next: usize,
}

impl<'a> Dealer<'a> {
    fn new(picture: &'a Picture, text: &'a mut Vec<u8>, decimals: usize) -> Self {
        let (is_negative, is_fill) = (text.first() == Some(&b'-'), picture.has(Mark::Fill));
        text.drain(..usize::from(is_negative));
        let room = picture.whole_digits + picture.shift;
        let whole = memchr::memchr(b'.', text).unwrap_or(text.len());
        if whole > room && !picture.is_roman() {
            *text = format!("{}.{}", "#".repeat(room), "#".repeat(decimals)).into_bytes();
        }
        let padding = room.saturating_sub(whole);
        let last_shown = text
            .iter()
            .rposition(|&digit| digit != b'0')
            .filter(|_| is_fill && picture.has(Mark::Point) && text.contains(&b'.'));
        let last_shown =
            last_shown.map(|last| last.max(picture.zeros_end.saturating_sub(padding).min(text.len() - 1)));
        let has_sign = picture.has(Mark::Minus)
            || picture.has(Mark::PlusOrMinus)
            || !is_negative && is_fill && !picture.has(Mark::Sign) && !picture.has(Mark::Plus);
        let end =
            (room + decimals + usize::from(!has_sign || padding > 0) + usize::from(picture.has(Mark::Point)))
                .saturating_sub(1);
        Self {
            picture,
            digits: text,
            is_negative,
            is_fill,
            padding,
            last_shown,
            end,
            has_sign,
            has_begun: false,
            place: 0,
            next: 0,
        }
    }

    fn deal(&mut self, out: &mut Vec<u8>) -> Result<()> {
        for &piece in &self.picture.pieces {
            match piece {
                Piece::Literal(character) | Piece::Quoted(character) => push_char(character, out),
                Piece::Keyword(mark @ (Mark::Nine | Mark::Zero | Mark::Point)) => {
                    // As in PostgreSQL, the result ends where the digits run out.
                    if self.digit_place(mark, out).is_none() {
                        break;
                    }
                }
                Piece::Keyword(mark) => self.other_place(mark, out)?,
            }
        }
        Ok(())
    }

    fn blank(&self, out: &mut Vec<u8>) {
        out.extend((!self.is_fill).then_some(b' '));
    }

    fn sign(&self) -> u8 {
        if self.is_negative { b'-' } else { b'+' }
    }

    fn other_place(&self, mark: Mark, out: &mut Vec<u8>) -> Result<()> {
        match mark {
            Mark::Group if self.has_begun => out.push(b','),
            Mark::Currency => out.push(b' '),
            Mark::Minus if self.is_negative => out.push(b'-'),
            Mark::Plus if !self.is_negative => out.push(b'+'),
            Mark::PlusOrMinus => out.push(self.sign()),
            Mark::Group | Mark::Minus | Mark::Plus => self.blank(out),
            Mark::Roman { is_upper } => {
                (self.digits.len()..ROMAN_WIDTH).for_each(|_| self.blank(out));
                out.extend(if is_upper { self.digits.to_vec() } else { self.digits.to_ascii_lowercase() });
            }
            Mark::Ordinal { .. }
                if self.is_negative || self.picture.has(Mark::Point) || self.digits.starts_with(b"#") => {}
            Mark::Ordinal { .. } if !self.digits.last().is_some_and(u8::is_ascii_digit) => {
                let message = format!("\"{}\" is not a number", String::from_utf8_lossy(self.digits));
                return Err(Error::new(INVALID_TEXT_REPRESENTATION, message));
            }
            Mark::Ordinal { is_upper } => out.extend(ordinal_suffix(self.digits, is_upper)),
            _ => {}
        }
        Ok(())
    }

    fn leading_sign(&mut self, out: &mut Vec<u8>) {
        match (self.picture.has(Mark::Sign), self.is_negative) {
            (true, _) if !self.picture.sign_leads => return,
            (true, _) => out.push(self.sign()),
            (_, true) => out.push(if self.picture.has(Mark::Brackets) { b'<' } else { b'-' }),
            (_, false) => self.blank(out),
        }
        self.has_sign = true;
    }

    fn digit_place(&mut self, mark: Mark, out: &mut Vec<u8>) -> Option<()> {
        let picture = self.picture;
        let shows_zero = picture.first_zero.is_some_and(|first| first <= self.place);
        let is_bare_zero = picture.first_zero.is_none()
            && self.next == 0
            && self.digits.starts_with(b"0")
            && picture.decimals > 0;
        let ends_at_point = self.last_shown.is_some_and(|last| self.digits[last] == b'.');
        if !self.has_sign && (self.place >= self.padding || shows_zero) && (!is_bare_zero || ends_at_point) {
            self.leading_sign(out);
        }
        self.has_begun = false;
        if self.place < self.padding {
            if shows_zero {
                out.push(b'0')
            } else {
                self.blank(out)
            }
            self.has_begun = shows_zero;
        } else {
            match self.digits.get(self.next).copied() {
                Some(b'.') => out.push(b'.'),
                _ if mark != Mark::Zero && self.last_shown.is_some_and(|last| self.next > last) => {}
                _ if is_bare_zero && ends_at_point => out.push(b'0'),
                _ if is_bare_zero => self.blank(out),
                digit => {
                    out.push(digit?);
                    self.has_begun = true;
                }
            }
            self.next = self.digits.len().min(self.next + 1);
        }
        self.place += 1;
        if self.place == self.end && self.last_shown != Some(self.next) {
            self.trailing_sign(out);
        }
        Some(())
    }

    fn trailing_sign(&self, out: &mut Vec<u8>) {
        if self.picture.has(Mark::Brackets) {
            if self.is_negative { out.push(b'>') } else { self.blank(out) }
        } else if self.picture.has(Mark::Sign) && !self.picture.sign_leads {
            out.push(self.sign());
        }
    }
}
