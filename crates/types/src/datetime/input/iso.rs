//! Shortcuts for `2001-02-03` and `2001-02-03 04:05:06.789+10`. `None` leaves a text to the full parser.

use super::moment::{Moment, Zone};
use super::numbers::offset_seconds;
use crate::datetime::{Civil, MAX_PRECISION, MICROS_PER_SECOND, time};
use crate::scalar::fold_digits;

#[inline]
fn pair(tens: u8, ones: u8) -> Option<u32> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    (tens < 10 && ones < 10).then(|| u32::from(tens) * 10 + u32::from(ones))
}

#[inline]
pub(crate) fn iso_date(text: &[u8]) -> Option<i32> {
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = text else { return None };
    let year = (pair(y0, y1)? * 100 + pair(y2, y3)?) as i32;
    let civil = Civil { year, month: pair(m0, m1)?, day: pair(d0, d1)? };
    (year > 0 && civil.is_valid()).then(|| civil.to_days() as i32)
}

#[inline]
pub(super) fn iso_timestamp(text: &[u8]) -> Option<Moment> {
    let (date, rest) = text.split_at_checked(10)?;
    let &[b' ' | b'T', h0, h1, b':', m0, m1, b':', s0, s1, ref rest @ ..] = rest else { return None };
    let (fraction, rest) = match rest.strip_prefix(b".") {
        Some(rest) => rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count()),
        None => (&[][..], rest),
    };
    let micros = 10_u64.pow(MAX_PRECISION.checked_sub(fraction.len() as u32)?) * fold_digits(fraction, 10)?;
    let zone = match rest {
        [] => Zone::Session,
        [b'Z'] => Zone::Offset(0),
        [sign @ (b'+' | b'-'), b'0'..=b'9', ..] => {
            Zone::Offset(offset_seconds(*sign == b'-', str::from_utf8(&rest[1..]).ok()?).ok()?)
        }
        _ => return None,
    };
    let seconds = pair(s0, s1).filter(|&seconds| seconds <= 60)?;
    let second_micros = i64::from(seconds) * MICROS_PER_SECOND + micros as i64;
    let time = time::from_parts(pair(h0, h1)?.into(), pair(m0, m1)?.into(), second_micros)?;
    Some(Moment { days: iso_date(date)?.into(), time, zone, special: None })
}
