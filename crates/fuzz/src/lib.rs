//! Seeded mutation of good inputs into nearly good ones, for the tests of every parser.
//!
//! A run is short and always the same. `STAMPEDE_FUZZ=100` makes it 100 times as long, and `STAMPEDE_FUZZ_SEED`
//! gives it other inputs.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use fastrand::Rng;

/// Numbers at which something overflows.
const EDGES: &str = "0 1 -1 2 63 64 255 256 32767 -32768 65536 1073741824 2147483647 -2147483648 4294967295 \
    4294967296 9223372036854775807 -9223372036854775808 18446744073709551616 0.5 1e308 1e-320 1e100000";
const MARKS: &str = "'\"\\(){}[],;:.$%*+-/=<>@# \t\r\n\0é€😀İ";

/// How many inputs to try, where a short run tries `quick`.
pub fn rounds(quick: usize) -> usize {
    quick * variable("STAMPEDE_FUZZ").unwrap_or(1) as usize
}

pub fn random() -> Rng {
    Rng::with_seed(variable("STAMPEDE_FUZZ_SEED").unwrap_or(0))
}

fn variable(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

/// Gives `parse` mutants of the `corpus`, and names the one on which it panics.
pub fn check(corpus: &[impl AsRef<[u8]>], quick_rounds: usize, mut parse: impl FnMut(&[u8])) {
    let mut random = random();
    for _ in 0..rounds(quick_rounds) {
        let input = mutate(&mut random, corpus, None);
        let outcome = catch_unwind(AssertUnwindSafe(|| parse(&input)));
        assert!(outcome.is_ok(), "the input was \"{}\"", input.escape_ascii());
    }
}

/// As [`check`], for a parser that is only ever given UTF-8.
pub fn check_text(corpus: &[impl AsRef<[u8]>], quick_rounds: usize, mut parse: impl FnMut(&str)) {
    check(corpus, quick_rounds, |input| parse(&String::from_utf8_lossy(input)));
}

/// Changes `original`, or else any member of the `corpus`, in a few places. Other members lend it their parts.
pub fn mutate(random: &mut Rng, corpus: &[impl AsRef<[u8]>], original: Option<&[u8]>) -> Vec<u8> {
    let mut bytes = original.unwrap_or_else(|| pick(random, corpus).as_ref()).to_vec();
    for _ in 0..*pick(random, &[1, 1, 1, 2, 2, 4]) {
        let donor = pick(random, corpus).as_ref();
        let is_text = str::from_utf8(&bytes).is_ok() && !bytes.contains(&0);
        if random.u8(..8) < if is_text { 7 } else { 2 } {
            change_words(random, &mut bytes, donor);
        } else {
            change_bytes(random, &mut bytes);
        }
    }
    bytes
}

pub fn pick<'a, T>(random: &mut Rng, choices: &'a [T]) -> &'a T {
    &choices[random.usize(..choices.len())]
}

/// Overwrites a few bytes, as a damaged count, length or offset would.
pub fn change_bytes(random: &mut Rng, bytes: &mut [u8]) {
    let start = random.usize(..bytes.len().max(1));
    let width = (1 << random.u8(..4)).min(bytes.len() - start);
    let field @ [_, ..] = &mut bytes[start..][..width] else { return };
    match random.u8(..6) {
        0 => field.fill(0),
        1 => field.fill(0xFF),
        2 => random.fill(field),
        3 => field[0] = field[0].wrapping_add_signed(random.i8(-2..=2)),
        4 => field[0] ^= 1 << random.u8(..8),
        _ => {
            let (first, rest) = *pick(random, &[(0x7F, 0xFF), (0x80, 0)]);
            field.fill(rest);
            field[0] = first;
        }
    }
}

fn change_words(random: &mut Rng, bytes: &mut Vec<u8>, donor: &[u8]) {
    let mut place = some_words(random, bytes);
    let replacement = match random.u8(..10) {
        0 => Vec::new(),
        1 => bytes[place.clone()].repeat(*pick(random, &[2, 3, 40, 300])),
        2 => {
            place.end = if random.bool() { place.start } else { bytes.len() };
            random.choice(MARKS.chars().collect::<Vec<_>>()).into_iter().collect::<String>().into()
        }
        3..6 => {
            let is_number = |word: &Range<usize>| bytes[word.start].is_ascii_digit();
            place = random.choice(words(bytes).filter(is_number).collect::<Vec<_>>()).unwrap_or(place);
            pick(random, &EDGES.split(' ').collect::<Vec<_>>()).as_bytes().to_vec()
        }
        6 => {
            place.end = place.start;
            [b" ", &donor[some_words(random, donor)], b" "].concat()
        }
        7 => bytes[some_words(random, bytes)].to_vec(),
        _ => donor[some_words(random, donor)].to_vec(),
    };
    bytes.splice(place, replacement);
}

/// Mostly one word, and sometimes a few in a row.
fn some_words(random: &mut Rng, bytes: &[u8]) -> Range<usize> {
    let words: Vec<_> = words(bytes).filter(|word| bytes[word.start] != b' ').collect();
    let Some(last) = words.len().checked_sub(1) else { return 0..0 };
    let first = random.usize(..=last);
    words[first].start..words[last.min(first + pick(random, &[0, 0, 0, 1, 2, 5]))].end
}

/// A word is a run of letters and digits, or one mark.
fn words(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    bytes.chunk_by(move |left, right| is_letter(left) && is_letter(right)).scan(0, |end, word| {
        *end += word.len();
        Some(*end - word.len()..*end)
    })
}
