//! Text input of a whole column, for COPY.
//!
//! Each common type has a shortcut for its plain spelling, which reads eight bytes at a time. A shortcut
//! never fails: what it doesn't recognise goes to [`Codec::parse`], which alone decides what is an error.

use std::ops::Range;

use bytemuck::Pod;
use stampede_base::Result;
use stampede_vector::{Strings, Vector, View};

use super::Codec;
use crate::datetime::input;
use crate::numeric::{Decimal, POWERS_OF_TEN};
use crate::{Formats, Kind};

const ZEROS: u64 = u64::from_ne_bytes([b'0'; 8]);

/// Values are gathered on the stack and appended together, so that the loop touches no `Vec`.
const CHUNK_ROWS: usize = 128;

impl Codec {
    /// Pushes each of `fields`, which are parts of `source` or NULL. After an error, `out` ends just before
    /// the field at fault.
    pub fn parse_column(
        &self,
        source: &[u8],
        fields: impl Iterator<Item = Option<Range<usize>>>,
        formats: &Formats,
        out: &mut Vector,
    ) -> Result<()> {
        let mut column = Column { codec: self, source, fields, formats, out };
        let ty = self.ty;
        let max_chars = ty.max_chars();
        match (ty.kind, ty.precision_and_scale().zip(ty.packed_scale())) {
            _ if ty.is_array => column.strings(|_, _| false),
            (Kind::Int2, _) => column.fixed(|field| i16::try_from(integer(source, field)?).ok()),
            (Kind::Int4, _) => column.fixed(|field| i32::try_from(integer(source, field)?).ok()),
            (Kind::Int8, _) => column.fixed(|field| integer(source, field)),
            (_, Some(((precision, _), scale))) => {
                column.fixed(|field| packed(source, field, precision, scale))
            }
            (Kind::Date, _) => column.fixed(|field| input::iso_date(&source[field])),
            (Kind::Numeric, _) if ty.precision_and_scale().is_none() => column.strings(|field, out| {
                Decimal::parse(&source[field]).map(|small| out.push_inline(small.to_view())).is_some()
            }),
            (Kind::Bpchar, _) if let Some(chars) = max_chars => {
                column.strings(|field, out| push_padded(source, field, chars, out))
            }
            (Kind::Text | Kind::Varchar | Kind::Bpchar, _) => column.strings(|field, out| {
                let fits = field.len() <= max_chars.unwrap_or(usize::MAX);
                fits.then(|| out.push_part(source, field)).is_some()
            }),
            _ => column.each(),
        }
    }
}

struct Column<'a, I> {
    codec: &'a Codec,
    source: &'a [u8],
    fields: I,
    formats: &'a Formats,
    out: &'a mut Vector,
}

impl<I: Iterator<Item = Option<Range<usize>>>> Column<'_, I> {
    fn each(&mut self) -> Result<()> {
        while let Some(field) = self.fields.next() {
            self.push(field)?;
        }
        Ok(())
    }

    #[inline]
    fn fixed<T: Pod>(&mut self, shortcut: impl Fn(Range<usize>) -> Option<T>) -> Result<()> {
        let mut chunk = [T::zeroed(); CHUNK_ROWS];
        loop {
            let (mut len, mut other) = (0, None);
            for field in self.fields.by_ref().take(CHUNK_ROWS) {
                let Some(value) = field.clone().and_then(&shortcut) else {
                    other = Some(field);
                    break;
                };
                chunk[len] = value;
                len += 1;
            }
            self.out.values.extend_from_fixed_bytes(bytemuck::cast_slice(&chunk[..len]));
            match other {
                Some(field) => self.push(field)?,
                None if len < CHUNK_ROWS => return Ok(()),
                None => {}
            }
        }
    }

    #[inline]
    fn strings(&mut self, shortcut: impl Fn(Range<usize>, &mut Strings) -> bool) -> Result<()> {
        while let Some(field) = self.fields.next() {
            if !field.clone().is_some_and(|field| shortcut(field, self.out.strings_mut())) {
                self.push(field)?;
            }
        }
        Ok(())
    }

    fn push(&mut self, field: Option<Range<usize>>) -> Result<()> {
        match field {
            Some(field) => self.codec.parse(&self.source[field], self.formats, self.out)?,
            None => self.out.push_null(),
        }
        Ok(())
    }
}

/// A field of one to eight bytes, at the high end of a word, with the digit 0 in the bytes before it.
#[inline]
fn load_word(source: &[u8], field: Range<usize>) -> Option<u64> {
    let word = u64::from_le_bytes(*source.get(field.start..)?.first_chunk()?);
    let shift = 8 * 8_usize.checked_sub(field.len()).filter(|&spare| spare < 8)?;
    Some(word << shift | ZEROS & !(u64::MAX << shift))
}

/// The value of eight digits, if all are digits. Neighbours are joined in pairs, fours and then the whole.
#[inline]
fn eight_digits(word: u64) -> Option<i64> {
    let digits = word ^ ZEROS;
    if (digits.wrapping_add(0x7676_7676_7676_7676) | digits) & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64)
}

#[inline]
fn integer(source: &[u8], field: Range<usize>) -> Option<i64> {
    load_word(source, field.clone()).and_then(eight_digits).or_else(|| {
        let text = &source[field];
        Decimal::parse(text)
            .filter(|small| small.scale == 0 && !text.ends_with(b"."))
            .map(|small| small.mantissa)
    })
}

#[inline]
fn packed(source: &[u8], field: Range<usize>, precision: i32, scale: u32) -> Option<i64> {
    let short = load_word(source, field.clone()).and_then(|word| match scale {
        1..=6 if (word >> (56 - 8 * scale)) as u8 == b'.' => {
            let fraction = u64::MAX << (64 - 8 * scale);
            eight_digits(word & fraction | word << 8 & !fraction | u64::from(b'0'))
        }
        _ => eight_digits(word)?.checked_mul(POWERS_OF_TEN[scale as usize]),
    });
    let fitting = short.filter(|&value| value < POWERS_OF_TEN[precision as usize]);
    fitting.or_else(|| Decimal::parse(&source[field])?.to_packed(precision, scale))
}

/// Pads ASCII text to `chars` characters.
#[inline]
fn push_padded(source: &[u8], field: Range<usize>, chars: usize, out: &mut Strings) -> bool {
    const BLANKS: u128 = u128::from_ne_bytes([b' '; 16]);
    const HIGH_BITS: u128 = u128::from_ne_bytes([0x80; 16]);
    let Some(blanks) = chars.checked_sub(field.len()) else { return false };
    if let Some(window) = source[field.start..].first_chunk().filter(|_| chars <= View::INLINE_BYTES) {
        let (text, whole) = ((1 << (8 * field.len())) - 1, (1 << (8 * chars)) - 1);
        let padded = u128::from_le_bytes(*window) & text | BLANKS & whole & !text;
        let [bytes @ .., _, _, _, _] = padded.to_le_bytes();
        return (padded & HIGH_BITS == 0).then(|| out.push_inline(View::inline(bytes, chars))).is_some();
    }
    let text = &source[field];
    let pad = |padded: &mut Vec<u8>| {
        padded.extend_from_slice(text);
        padded.resize(padded.len() + blanks, b' ');
        Ok::<_, ()>(())
    };
    text.is_ascii() && out.push_with(pad).is_ok()
}
