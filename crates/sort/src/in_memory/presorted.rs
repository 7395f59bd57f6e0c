//! Orders entries that are nearly in order already.
//!
//! Threads take turns at an input, so even a sorted one reaches a range as a few ascending sequences, which
//! interleave in long stretches. Those are put in order a stretch at a time.

use std::ops::Range;

const MAX_SEQUENCES: usize = 64;
/// With shorter stretches than this, searching for their ends is slower than sorting.
const MIN_MEAN_STRETCH: usize = 128;

/// Sorts `entries` by way of `spare`, or leaves them as they are and returns false. Input in random order is
/// turned down within a few hundred entries.
pub fn interleave(entries: &mut [u64], spare: &mut [u64]) -> bool {
    let max_stretches = entries.len() / MIN_MEAN_STRETCH;
    let mut sequences: Vec<Range<usize>> = Vec::new();
    for sequence in entries.chunk_by(|a, b| a < b) {
        if sequences.len() >= MAX_SEQUENCES.min(max_stretches) {
            return false;
        }
        let start = sequences.last().map_or(0, |last| last.end);
        sequences.push(start..start + sequence.len());
    }
    if sequences.len() == 1 {
        return true;
    }

    let mut done = 0;
    for _ in 0..max_stretches {
        sequences.sort_unstable_by_key(|sequence| entries[sequence.start]);
        let lowest = &entries[sequences[0].clone()];
        let next = sequences.get(1).map(|next| entries[next.start]);
        let stretch = next.map_or(lowest.len(), |next| lowest.partition_point(|&entry| entry < next));
        spare[done..done + stretch].copy_from_slice(&lowest[..stretch]);
        done += stretch;
        sequences[0].start += stretch;
        sequences.retain(|sequence| !sequence.is_empty());
        if sequences.is_empty() {
            entries.copy_from_slice(&spare[..done]);
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_stretches_are_interleaved_and_short_ones_left_alone() {
        for (stretch, is_sorted) in [(500, true), (5, false)] {
            let mut entries: Vec<u64> = (0..9000).collect();
            entries.sort_by_key(|entry| entry / stretch % 3);
            let expected = if is_sorted { (0..9000).collect() } else { entries.clone() };
            assert_eq!(interleave(&mut entries, &mut [0; 9000]), is_sorted);
            assert_eq!(entries, expected);
        }
    }
}
