//! `to_char`, `to_date`, `to_timestamp` and `to_number`, which follow a *picture* such as `YYYY-MM` or `9,999`.

mod moment;
mod moment_exact;
mod moment_input;
mod moment_output;
mod moment_parts;
mod number;
mod number_input;
mod number_output;

use stampede_base::Result;
use stampede_vector::Vector;

pub(crate) use self::moment_exact::read_exactly;
use crate::Call;
use crate::declare::*;
use crate::kernel::{Row, each_row};

pub(crate) fn declare(registry: &mut Registry) {
    for number in [NUMERIC, INT4, INT8, FLOAT4, FLOAT8] {
        scalars! { registry, STABLE;
            "to_char" (number, TEXT) -> TEXT =
                batch(|call| by_picture(call, number::parse, number_output::push));
        }
    }
    for moment in [TIMESTAMP, TIMESTAMPTZ, INTERVAL] {
        scalars! { registry, STABLE;
            "to_char" (moment, TEXT) -> TEXT =
                batch(|call| by_picture(call, moment::parse, moment_output::push));
        }
    }
    scalars! { registry, STABLE;
        "to_number" (TEXT, TEXT) -> NUMERIC =
            batch(|call| by_picture(call, number::parse, number_input::push));
        "to_date" (TEXT, TEXT) -> DATE = batch(|call| by_picture(call, moment::parse, moment_input::push));
        "to_timestamp" (TEXT, TEXT) -> TIMESTAMPTZ =
            batch(|call| by_picture(call, moment::parse, moment_input::push));
    }
}

/// Parses the picture only when it changes from one row to the next.
fn by_picture<P>(
    call: &Call,
    parse: fn(&str) -> Result<P>,
    push: fn(&P, Row, &mut Vector) -> Result<()>,
) -> Result<Vector> {
    let mut latest: Option<(&str, P)> = None;
    each_row(call, &mut |row, out| {
        let mut rest = row;
        let (_, text): (&[u8], &str) = (rest.read(), rest.read());
        let picture = match &latest {
            Some((known, picture)) if *known == text => picture,
            _ => &latest.insert((text, parse(text)?)).1,
        };
        push(picture, row, out)
    })
}

#[derive(Clone, Copy)]
enum Piece<K> {
    Keyword(K),
    Literal(char),
    Quoted(char),
}

/// `keyword` takes a keyword from the front of the text, if one is there.
fn pieces<K>(mut text: &str, keyword: fn(&mut &str) -> Option<K>) -> Vec<Piece<K>> {
    let (mut pieces, mut is_quoted) = (Vec::new(), false);
    loop {
        if !is_quoted && let Some(keyword) = keyword(&mut text) {
            pieces.push(Piece::Keyword(keyword));
            continue;
        }
        let mut chars = text.chars();
        match chars.next() {
            None => return pieces,
            Some('"') => is_quoted = !is_quoted,
            Some('\\') if is_quoted => pieces.push(Piece::Quoted(chars.next().unwrap_or('\\'))),
            Some('\\') if chars.as_str().starts_with('"') => pieces.extend(chars.next().map(Piece::Literal)),
            Some(other) => pieces.push(if is_quoted { Piece::Quoted(other) } else { Piece::Literal(other) }),
        }
        text = chars.as_str();
    }
}

/// Takes `word`, which is in capitals, written so or in small letters.
fn take<'a>(text: &mut &'a str, word: &str) -> Option<&'a str> {
    let (written, rest) = text.split_at_checked(word.len())?;
    let is_match = written == word || written.bytes().eq(word.bytes().map(|byte| byte.to_ascii_lowercase()));
    is_match.then(|| *text = rest).map(|()| written)
}

fn ordinal_suffix(digits: &[u8], is_upper: bool) -> impl Iterator<Item = u8> + use<> {
    let suffix = match digits {
        [.., b'1', _] => b"th",
        [.., b'1'] => b"st",
        [.., b'2'] => b"nd",
        [.., b'3'] => b"rd",
        _ => b"th",
    };
    suffix.map(|byte| if is_upper { byte.to_ascii_uppercase() } else { byte }).into_iter()
}

#[rustfmt::skip]
const NUMERALS: [(&str, i32); 13] = [
    ("M", 1000), ("CM", 900), ("D", 500), ("CD", 400), ("C", 100), ("XC", 90), ("L", 50), ("XL", 40), ("X", 10),
    ("IX", 9), ("V", 5), ("IV", 4), ("I", 1),
];

/// `number` is from 1 to 3999.
fn roman(mut number: i32) -> String {
    let repeat = |(letters, value): (&str, i32)| {
        let count = number / value;
        number %= value;
        letters.repeat(count as usize)
    };
    NUMERALS.map(repeat).concat()
}
