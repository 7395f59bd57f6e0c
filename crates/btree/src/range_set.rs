//! A set of key ranges in bounded memory. It may come to cover more than it was given, and never less.

use crate::range::after;
use crate::{Entry, Range};

/// Past this many, neighbours are joined in pairs.
const MAX_RANGES: usize = 512;
/// A longer bound is moved outwards, to one of this length.
const MAX_BOUND_BYTES: usize = 128;

/// Ascending, with a gap between any two.
#[derive(Default)]
pub struct RangeSet(Vec<Range>);

impl RangeSet {
    pub fn range_count(&self) -> usize {
        self.0.len()
    }

    pub fn contains(&self, entry: Entry) -> bool {
        let place = entry.place();
        let below = self.0.partition_point(|range| range.low <= place);
        self.0[..below].last().is_some_and(|range| range.high.as_ref().is_none_or(|high| place < *high))
    }

    /// Returns false if the set covered all of `range` already.
    pub fn insert(&mut self, mut range: Range) -> bool {
        if range.is_empty() {
            return false;
        }
        range.low.truncate(MAX_BOUND_BYTES);
        range.low.shrink_to_fit();
        if let Some(high) = range.high.take_if(|high| high.len() > MAX_BOUND_BYTES) {
            range.high = after(&high[..MAX_BOUND_BYTES]);
        }
        let first = self.0.partition_point(|other| ends_before(other, &range));
        let end = self.0.partition_point(|other| !ends_before(&range, other));
        let touched = &self.0[first..end];
        let joined = touched.first().into_iter().chain(touched.last()).fold(range, spanning);
        if touched.first() == Some(&joined) {
            return false;
        }
        self.0.splice(first..end, [joined]);
        if self.0.len() > MAX_RANGES {
            self.0 = self.0.chunks(2).map(|pair| pair.iter().fold(pair[0].clone(), spanning)).collect();
        }
        true
    }
}

fn ends_before(left: &Range, right: &Range) -> bool {
    left.high.as_ref().is_some_and(|high| *high < right.low)
}

fn spanning(one: Range, other: &Range) -> Range {
    let high = one.high.zip(other.high.clone()).map(|(one, other)| one.max(other));
    Range { low: one.low.min(other.low.clone()), high }
}
