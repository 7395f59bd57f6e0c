//! Text forms of `point`, which is held as two `f64`s.

use stampede_base::Result;
use stampede_base::sqlstate::INVALID_TEXT_REPRESENTATION;

use super::{invalid_syntax, parse_f64, print_f64, trim_spaces};

pub(crate) fn parse_point(text: &[u8]) -> Result<[f64; 2]> {
    let invalid = || invalid_syntax("point", text);
    let ([b'(', inner @ .., b')'] | inner) = trim_spaces(text);
    let comma = memchr::memchr(b',', inner).ok_or_else(invalid)?;
    let coordinate = |text| {
        parse_f64(trim_spaces(text))
            .map_err(|error| if error.code == INVALID_TEXT_REPRESENTATION { invalid() } else { error })
    };
    Ok([coordinate(&inner[..comma])?, coordinate(&inner[comma + 1..])?])
}

pub(crate) fn print_point(point: [f64; 2], extra_digits: i32, out: &mut Vec<u8>) {
    for (mark, coordinate) in [b'(', b','].into_iter().zip(point) {
        out.push(mark);
        print_f64(coordinate, extra_digits, out);
    }
    out.push(b')');
}
