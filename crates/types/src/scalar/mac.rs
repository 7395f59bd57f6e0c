//! Text forms of `macaddr` and `macaddr8`, which are held as numbers.

use super::{fold_digits, print_hex, trim_spaces};

/// Takes six groups of one or two digits, three of four, two of six, or all twelve together.
pub(crate) fn parse_mac(text: &[u8]) -> Option<u64> {
    let text = trim_spaces(text);
    let separator = text.iter().copied().find(|byte| !byte.is_ascii_hexdigit());
    let groups = || text.split(|&byte| Some(byte) == separator);
    let digits = match (groups().count(), separator) {
        (6, Some(b':' | b'-')) => 1..=2,
        (3, Some(b'.' | b'-')) => 4..=4,
        (2, Some(b':' | b'-')) => 6..=6,
        (1, _) => 12..=12,
        _ => return None,
    };
    groups().try_fold(0, |address, group| {
        digits.contains(&group.len()).then_some(address << (4 * digits.end()) | fold_digits(group, 16)?)
    })
}

/// Takes six or eight pairs of digits, with one kind of separator after any of them.
pub(crate) fn parse_mac8(text: &[u8]) -> Option<u64> {
    let mut rest = trim_spaces(text);
    let separator = rest.iter().copied().find(|byte| b":-.".contains(byte));
    let (mut address, mut pairs) = (0, 0);
    while !rest.is_empty() {
        (address, pairs) = (address << 8 | fold_digits(rest.split_off(..2)?, 16)?, pairs + 1);
        rest = rest.strip_prefix(separator.as_slice()).unwrap_or(rest);
    }
    matches!(pairs, 6 | 8).then(|| if pairs == 6 { widen_mac(address) } else { address })
}

/// Puts `FF:FE` in the middle.
pub fn widen_mac(address: u64) -> u64 {
    address >> 24 << 40 | 0xFFFE << 24 | address & 0xFF_FFFF
}

pub(crate) fn print_mac(address: u64, width_bytes: usize, out: &mut Vec<u8>) {
    for &byte in &address.to_be_bytes()[8 - width_bytes..] {
        print_hex(&[byte], out);
        out.push(b':');
    }
    out.pop();
}
