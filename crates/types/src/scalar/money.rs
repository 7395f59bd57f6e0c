//! Text forms of `money`, which counts cents. They are those of the C locale.

use stampede_base::sqlstate::NUMERIC_VALUE_OUT_OF_RANGE;
use stampede_base::{Error, Result};

use super::{invalid_syntax, is_space, print_padded};

pub(crate) fn parse_money(text: &[u8]) -> Result<i64> {
    let is_amount = |byte: &u8| matches!(byte, b'0'..=b'9' | b',' | b'.');
    let (before, rest) = text.split_at(text.iter().position(is_amount).unwrap_or(text.len()));
    let (amount, after) = rest.split_at(rest.iter().take_while(|byte| is_amount(byte)).count());
    let are_marks =
        |part: &[u8], marks: &[u8]| part.iter().all(|byte| is_space(*byte) || marks.contains(byte));
    let mut sides =
        amount.split(|&byte| byte == b'.').map(|side| side.iter().filter(|byte| byte.is_ascii_digit()));
    let (whole, fraction) = (sides.next(), sides.next());
    if !are_marks(before, b"$+-(") || !are_marks(after, b"$+-)") || sides.next().is_some() {
        return Err(invalid_syntax("money", text));
    }
    let fraction = fraction.into_iter().flatten().chain(b"000").take(3);
    let push_digit = |sum: i128, digit: &u8| sum.saturating_mul(10).saturating_add((digit - b'0').into());
    let cents = whole.into_iter().flatten().chain(fraction).fold(0, push_digit).saturating_add(5) / 10;
    let is_negative = text.iter().any(|byte| matches!(byte, b'-' | b'('));
    i64::try_from(if is_negative { -cents } else { cents }).map_err(|_| {
        let message = format!("value \"{}\" is out of range for type money", String::from_utf8_lossy(text));
        Error::new(NUMERIC_VALUE_OUT_OF_RANGE, message)
    })
}

pub(crate) fn print_money(cents: i64, out: &mut Vec<u8>) {
    out.extend_from_slice(if cents < 0 { b"-$" } else { b"$" });
    let mut buffer = itoa::Buffer::new();
    for group in buffer.format(cents.unsigned_abs() / 100).as_bytes().rchunks(3).rev() {
        out.extend_from_slice(group);
        out.push(b',');
    }
    out.pop();
    out.push(b'.');
    print_padded(cents.unsigned_abs() % 100, 2, out);
}
