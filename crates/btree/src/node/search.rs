//! Searching within a node, on stored bytes.
//!
//! The answers are right for targets of up to `INLINE_BYTES`, which never need an overflow page to be ordered.

use std::cmp::Ordering;
use std::ops::Range;

use stampede_base::RowId;
use stampede_base::cache::prefetch;

use super::Node;
use super::words::{load_u64, low_bytes};

/// On each side of a guess.
const MAX_PREFETCH_BYTES: usize = 256;

/// The first index that is not `is_before`.
#[inline]
pub fn partition_point(indexes: Range<usize>, mut is_before: impl FnMut(usize) -> bool) -> usize {
    let Range { start: mut low, end: mut high } = indexes;
    while low < high {
        let middle = low + (high - low) / 2;
        if is_before(middle) { low = middle + 1 } else { high = middle }
    }
    low
}

/// Like [`partition_point`] over `0..count`, in steps that double outwards from a guess.
#[inline]
fn gallop(count: usize, guess: usize, is_before: impl Fn(usize) -> bool) -> usize {
    let mut step = 1;
    if is_before(guess) {
        while guess + step < count && is_before(guess + step) {
            step *= 2;
        }
        partition_point(guess + step / 2 + 1..count.min(guess + step), is_before)
    } else {
        while step <= guess && !is_before(guess - step) {
            step *= 2;
        }
        partition_point((guess + 1).saturating_sub(step)..guess - step / 2, is_before)
    }
}

impl Node<'_> {
    /// How many of a leaf's entries, or of an inner node's separators, are below `target`.
    pub fn count_below(&self, target: &[u8]) -> usize {
        self.count_below_near(target, None)
    }

    /// Starts to load what a search will read if it ends about `fraction` of the way through the entries.
    #[inline]
    pub fn prefetch_near(&self, fraction: f32) {
        // Evenly spread keys lie within about the root of their number of where they are expected.
        let spread = 0.7 / (self.count() as f32 + 1.0).sqrt();
        let around = |start: usize, end: usize| {
            if end > start {
                let length = (end - start) as u16 as f32;
                let middle = start + (length * fraction) as u16 as usize;
                let reach = ((length * spread) as u16 as usize).min(MAX_PREFETCH_BYTES);
                prefetch(self.body.as_ptr(), middle.saturating_sub(reach)..middle + reach + 1);
            }
        };
        around(self.at.key_ends, self.at.keys);
        around(self.at.keys, self.at.run_ends);
        around(self.at.rows, self.at.marks);
        around(self.at.marks, self.at.payload_ends);
    }

    /// As [`Self::count_below`], with perhaps a guess at the index of the stored key.
    #[inline]
    pub fn count_below_near(&self, target: &[u8], guess: Option<usize>) -> usize {
        let Some(rest) = target.strip_prefix(self.prefix()) else {
            return if target < self.prefix() { 0 } else { self.count() };
        };
        let key_count = usize::from(self.header.key_count);
        let index = match self.header.keys.width_bytes() {
            Some(width @ 1..=8) if key_count > 0 && guess.is_none() => {
                self.count_narrow_keys_below(rest, width)
            }
            _ => self.count_keys_below(rest, guess),
        };
        let start = self.run_start(index);
        let suffix = self.suffix(index);
        match rest.strip_prefix(suffix) {
            Some(tie_break) if self.is_leaf() && index < key_count && !tie_break.is_empty() => {
                let equal_keys = partition_point(index + 1..key_count, |next| self.suffix(next) == suffix);
                partition_point(start..self.run_start(equal_keys), |at| self.ties_below(at, tie_break))
            }
            _ => start,
        }
    }

    /// How many of an inner node's separators are at or below `target`: the index of the child that covers it.
    pub fn count_up_to(&self, target: &[u8]) -> usize {
        let below = self.count_below(target);
        below
            + usize::from(
                below < self.count() && target.strip_prefix(self.prefix()) == Some(self.suffix(below)),
            )
    }

    /// In a leaf, a key that `rest` starts with is not counted, because its row id decides.
    #[inline]
    fn count_keys_below(&self, rest: &[u8], guess: Option<usize>) -> usize {
        let (keys, head) = (self.keys(), load_u64(rest, 0));
        let is_before = |index| {
            let span = keys.span(self.body, index);
            let shared = span.len().min(rest.len());
            let mask = low_bytes(shared);
            let (ours, theirs) = (load_u64(self.body, span.start) & mask, head & mask);
            if ours != theirs {
                return ours.swap_bytes() < theirs.swap_bytes();
            }
            let suffix = self.body.get(span).unwrap_or_default();
            if self.is_leaf() { shared > 8 && suffix < &rest[..shared] } else { suffix < rest }
        };
        match (usize::from(self.header.key_count), guess) {
            (count @ 1.., Some(guess)) => gallop(count, guess.min(count - 1), is_before),
            (count, _) if self.is_leaf() => self.search_cold_keys(0..count, is_before),
            (count, _) => partition_point(0..count, is_before),
        }
    }

    /// As [`partition_point`], for keys that are seldom in the processor's cache. Bisecting would wait for one miss
    /// after another, so each round asks for the keys of its next three steps together.
    #[inline]
    fn search_cold_keys(&self, mut open: Range<usize>, is_before: impl Fn(usize) -> bool) -> usize {
        const PARTS: usize = 8;
        let (keys, body) = (self.keys(), self.body.as_ptr());
        while !open.is_empty() {
            let (stride, first) = (open.len().div_ceil(PARTS), open.start);
            let (pivots, pivot) = (open.len() / stride, |number: usize| first + (number + 1) * stride - 1);
            for start in (0..pivots).map(|number| keys.start(self.body, pivot(number))) {
                prefetch(body, start..start + 1);
            }
            if stride <= PARTS {
                self.prefetch_row(first + open.len() / 2);
            }
            let passed = partition_point(0..pivots, |number| is_before(pivot(number)));
            open = first + passed * stride..if passed < pivots { pivot(passed) } else { open.end };
        }
        open.start
    }

    #[inline]
    fn prefetch_row(&self, position: usize) {
        let (row, mark) =
            (self.at.rows + position * self.header.rows.width_bytes(), self.at.marks + position / 8);
        prefetch(self.body.as_ptr(), row..row + 1);
        prefetch(self.body.as_ptr(), mark..mark + 1);
    }

    /// As [`Self::count_keys_below`], for keys that fit a word. They are mostly numbers, spread evenly enough that
    /// interpolating finds the right cache line at once, where bisecting would miss on half a dozen.
    #[inline]
    fn count_narrow_keys_below(&self, rest: &[u8], width: usize) -> usize {
        let (keys, count) = (&self.body[self.at.keys..], usize::from(self.header.key_count));
        let number = |bytes, offset| load_u64(bytes, offset).swap_bytes() >> (64 - 8 * width);
        let (target, first, last) = (number(rest, 0), number(keys, 0), number(keys, (count - 1) * width));
        let fraction = target.saturating_sub(first) as f32 / last.saturating_sub(first).max(1) as f32;
        let guess = ((fraction * count as f32) as usize).min(count - 1);
        self.prefetch_row(guess);
        let is_tie_below = !self.is_leaf() && rest.len() > width;
        gallop(count, guess, |index| {
            let key = number(keys, index * width);
            key < target || is_tie_below && key == target
        })
    }

    /// Whether an entry's row id and payload, end to end, are below `target`.
    fn ties_below(&self, position: usize, target: &[u8]) -> bool {
        let (row, payload) = target.split_at(target.len().min(RowId::SIZE_BYTES));
        let order = self.row(position).to_bytes().as_slice().cmp(row);
        order.then_with(|| self.payload(position).cmp(payload)) == Ordering::Less
    }
}
