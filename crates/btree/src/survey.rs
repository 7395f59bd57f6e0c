//! Approximate views of a range, for the planner and for dividing a scan among workers.
//!
//! Nodes are read one at a time with no validation. One that has changed meanwhile makes an answer less even or
//! less exact, and never wrong.

use std::ops::Range as Span;

use stampede_base::{PageNo, Result};

use crate::entry::Place;
use crate::node::Node;
use crate::overflow::{INLINE_BYTES, Tails};
use crate::tree::ROOT;
use crate::{Range, Tree};

/// Subtrees differ in size, so each part is made of several.
const SUBTREES_PER_PART: usize = 8;

impl Tree<'_> {
    /// About how many entries are in the range. Its two edge leaves are counted, and what lies between is sampled.
    pub fn estimate(self, range: &Range) -> Result<u64> {
        if range.is_empty() { Ok(0) } else { self.estimate_below(ROOT, u8::MAX, range) }
    }

    /// Cuts a range into at most `parts` adjacent ranges of about equal size.
    pub fn split_range(self, range: &Range, parts: usize) -> Result<Vec<Range>> {
        let cuts = if parts > 1 {
            self.separators_in(range, parts.saturating_mul(SUBTREES_PER_PART))?
        } else {
            vec![]
        };
        let (subtrees, mut rest) = (cuts.len() + 1, range.clone());
        let parts = parts.min(subtrees);
        let mut ranges = Vec::with_capacity(parts);
        for part in 1..parts {
            let cut = &cuts[part * subtrees / parts - 1];
            ranges
                .push(Range { low: std::mem::replace(&mut rest.low, cut.clone()), high: Some(cut.clone()) });
        }
        ranges.push(rest);
        Ok(ranges)
    }

    fn estimate_below(self, number: PageNo, above: u8, range: &Range) -> Result<u64> {
        let seen = self.look(number, above, |node| {
            let Span { start, end } = span_in(node, range);
            (
                node.header.level,
                (end - start) as u64,
                [start, start.midpoint(end), end].map(|n| node.child(n)),
            )
        })?;
        let Some((level, count, [first, middle, last])) = seen else { return Ok(0) };
        Ok(match (level, count) {
            (0, _) => count,
            (_, 0) => self.estimate_below(first, level, range)?,
            _ => {
                let between =
                    if count > 1 { (count - 1).saturating_mul(self.sample_size(middle, level)?) } else { 0 };
                let edges =
                    [self.estimate_below(first, level, range)?, self.estimate_below(last, level, range)?];
                edges.into_iter().fold(between, u64::saturating_add)
            }
        })
    }

    /// A subtree's entries, if all its nodes were like those down its middle.
    fn sample_size(self, number: PageNo, above: u8) -> Result<u64> {
        let seen = self.look(number, above, |node| {
            (node.header.level, node.count() as u64, node.child(node.count() / 2))
        })?;
        Ok(match seen {
            None => 0,
            Some((0, entries, _)) => entries,
            Some((level, separators, middle)) => {
                (separators + 1).saturating_mul(self.sample_size(middle, level)?)
            }
        })
    }

    /// Places strictly inside the range, in order, from as many levels as it takes to find `wanted`.
    fn separators_in(self, range: &Range, wanted: usize) -> Result<Vec<Place>> {
        let (mut cuts, mut nodes, mut level) = (Vec::new(), vec![ROOT], u8::MAX);
        while level > 1 && cuts.len() < wanted && !nodes.is_empty() {
            let above = level;
            for number in std::mem::take(&mut nodes) {
                self.look(number, above, |node| {
                    level = node.header.level;
                    if !node.is_leaf() {
                        let span = span_in(node, range);
                        nodes.extend((span.start..=span.end).map(|index| node.child(index)));
                        cuts.extend(span.map(|position| Place::from_slice(inline_part(&node.key(position)))));
                    }
                })?;
            }
        }
        cuts.retain(|cut| *cut > range.low && range.high.as_ref().is_none_or(|high| cut < high));
        cuts.sort_unstable();
        cuts.dedup();
        Ok(cuts)
    }

    /// `None` if the page is no longer a node below the level `above`.
    fn look<T>(self, number: PageNo, above: u8, read: impl FnOnce(&Node) -> T) -> Result<Option<T>> {
        self.with_page(number, |page| {
            Node::new(page).filter(|node| node.header.level < above).as_ref().map(read)
        })
    }
}

/// The positions of a node's entries or separators that are in the range.
fn span_in(node: &Node, range: &Range) -> Span<usize> {
    let start = node.count_below(inline_part(&range.low));
    let end = range.high.as_ref().map_or(node.count(), |high| node.count_below(inline_part(high)));
    start..end.max(start)
}

fn inline_part(place: &[u8]) -> &[u8] {
    &place[..place.len().min(INLINE_BYTES)]
}
