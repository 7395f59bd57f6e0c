//! Text forms of `uuid` and `tid`.

use stampede_base::{PageNo, RowId};

use super::{fold_digits, print_hex, trim_spaces};

/// Takes braces around the whole, and a hyphen after any group of four digits.
pub(crate) fn parse_uuid(text: &[u8]) -> Option<[u8; 16]> {
    let mut rest = if let [b'{', inner @ .., b'}'] = text { inner } else { text };
    let mut uuid = [0; 16];
    for (position, pair) in uuid.chunks_exact_mut(2).enumerate() {
        if position > 0 {
            rest = rest.strip_prefix(b"-").unwrap_or(rest);
        }
        pair.copy_from_slice(&(fold_digits(rest.split_off(..4)?, 16)? as u16).to_be_bytes());
    }
    rest.is_empty().then_some(uuid)
}

pub(crate) fn print_uuid(uuid: &[u8], out: &mut Vec<u8>) {
    print_hex(&uuid[..4], out);
    for group in [4..6, 6..8, 8..10, 10..16] {
        out.push(b'-');
        print_hex(&uuid[group], out);
    }
}

pub(crate) fn parse_tid(text: &[u8]) -> Option<RowId> {
    let inner = str::from_utf8(trim_spaces(text)).ok()?.strip_prefix('(')?.strip_suffix(')')?;
    let (page, slot) = inner.split_once(',')?;
    let page = page.trim_start().parse::<i64>().ok().filter(|page| (-(1 << 31)..1 << 32).contains(page))?;
    Some(RowId::new(PageNo(page as u32), slot.trim_start().parse().ok()?))
}
