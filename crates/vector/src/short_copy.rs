//! Copies of a few bytes, without a call.

/// `target.copy_from_slice(source)`, as two overlapping moves where that is enough. The branches follow the
/// length, so they are predicted well over rows of similar widths.
#[inline(always)]
pub fn copy_short(target: &mut [u8], source: &[u8]) {
    #[inline(always)]
    fn both_ends<const BYTES: usize>(target: &mut [u8], source: &[u8]) {
        if let (Some(&head), Some(&tail)) = (source.first_chunk::<BYTES>(), source.last_chunk::<BYTES>()) {
            target[..BYTES].copy_from_slice(&head);
            target[source.len() - BYTES..].copy_from_slice(&tail);
        }
    }

    assert!(target.len() == source.len());
    match source.len() {
        8..=16 => both_ends::<8>(target, source),
        17..=32 => both_ends::<16>(target, source),
        33..=64 => both_ends::<32>(target, source),
        4..=7 => both_ends::<4>(target, source),
        0 => {}
        _ => target.copy_from_slice(source),
    }
}
