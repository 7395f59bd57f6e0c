//! Chooses how far a match reaches, and divides its text among the pattern's parts.
//!
//! A part is only ever given text that its stretch of the graph takes. So dividing fails only at a back reference,
//! and then the parts around it try their next choice.

use std::ops::Range;

use hashbrown::HashSet;
use smallvec::SmallVec;
use stampede_base::Result;
use stampede_base::backend::check_interrupts;

use crate::class::cases_of;
use crate::graph::Direction;
use crate::parse::Counts;
use crate::parts::{PartId, Shape};
use crate::{Groups, Regex};

pub struct Divider<'a> {
    pub regex: &'a Regex,
    pub text: &'a str,
    pub groups: &'a mut Groups,
}

/// Distances in bytes, a bit for each.
#[derive(Default)]
struct Lengths(SmallVec<[u64; 4]>);

impl Lengths {
    fn insert(&mut self, length: usize) {
        if self.0.len() <= length / 64 {
            self.0.resize(length / 64 + 1, 0);
        }
        self.0[length / 64] |= 1 << (length % 64);
    }

    fn contains(&self, length: usize) -> bool {
        self.0.get(length / 64).is_some_and(|word| word >> (length % 64) & 1 == 1)
    }

    /// Takes out the least or the greatest.
    fn take(&mut self, is_least: bool) -> Option<usize> {
        let mut words = self.0.iter_mut().enumerate().filter(|(_, word)| **word != 0);
        let (index, word) = if is_least { words.next() } else { words.next_back() }?;
        let bit = if is_least { word.trailing_zeros() } else { word.ilog2() };
        *word ^= 1 << bit;
        Some(index * 64 + bit as usize)
    }
}

impl Divider<'_> {
    pub fn match_at(&mut self, start: usize, needs_groups: bool) -> Result<bool> {
        let (whole, limit) = (self.regex.whole, self.text.len());
        let traits = &self.regex.parts[whole].traits;
        let mut beyond = None;
        while let Some(end) = self.next_end(whole, start..limit, beyond)? {
            if !needs_groups && !traits.refers || self.divide(whole, start..end)? {
                self.groups[0] = Some(start..end);
                return Ok(true);
            }
            beyond = Some(end);
        }
        Ok(false)
    }

    /// The end within `span` that `part` likes best, of those that it likes less than `beyond`.
    fn next_end(&self, part: PartId, span: Range<usize>, beyond: Option<usize>) -> Result<Option<usize>> {
        let (part, mut best) = (&self.regex.parts[part], None);
        let is_shorter = part.traits.prefers_shorter();
        let limit = beyond.filter(|_| !is_shorter).unwrap_or(span.end);
        part.automaton(Direction::Forward).run(self.regex, self.text, span.start, limit, &mut |end| {
            let is_new = beyond.is_none_or(|beyond| if is_shorter { end > beyond } else { end < beyond });
            best = is_new.then_some(end).or(best);
            is_new && is_shorter
        })?;
        Ok(best)
    }

    /// How much `part` can take from one end of `span`, where the rest of the span is `allowed` by its length.
    fn lengths(
        &self,
        part: PartId,
        direction: Direction,
        span: &Range<usize>,
        allowed: impl Fn(usize) -> bool,
    ) -> Result<Lengths> {
        let (from, limit) =
            if direction == Direction::Forward { (span.start, span.end) } else { (span.end, span.start) };
        let mut lengths = Lengths::default();
        self.regex.parts[part].automaton(direction).run(
            self.regex,
            self.text,
            from,
            limit,
            &mut |position| {
                if allowed(position.abs_diff(limit)) {
                    lengths.insert(position.abs_diff(from));
                }
                false
            },
        )?;
        Ok(lengths)
    }

    /// Leaves the part's groups unset if it fails.
    fn divide(&mut self, part: PartId, span: Range<usize>) -> Result<bool> {
        crate::check_depth()?;
        check_interrupts()?;
        let is_divided = match self.regex.parts[part].shape {
            Shape::Plain => true,
            Shape::Pair(first, second) => self.divide_pair(first, second, span)?,
            Shape::Choice(ref branches) => self.choose(branches, span)?,
            Shape::Group { number, inner } => {
                self.groups[number] = Some(span.clone());
                self.divide(inner, span)?
            }
            Shape::Repeat { inner, counts } => self.divide_rounds(inner, counts, span)?,
            Shape::Reference { number, counts } => self.repeats_group(number, counts, span),
        };
        if !is_divided {
            self.unset_groups(part);
        }
        Ok(is_divided)
    }

    fn unset_groups(&mut self, part: PartId) {
        self.groups[self.regex.parts[part].traits.groups.clone()].fill(None);
    }

    fn divide_pair(&mut self, first: PartId, second: PartId, span: Range<usize>) -> Result<bool> {
        let rests = self.lengths(second, Direction::Backward, &span, |_| true)?;
        let mut lengths = self.lengths(first, Direction::Forward, &span, |rest| rests.contains(rest))?;
        while let Some(length) = lengths.take(self.regex.parts[first].traits.prefers_shorter()) {
            let middle = span.start + length;
            if self.divide(first, span.start..middle)? && self.divide(second, middle..span.end)? {
                return Ok(true);
            }
            self.unset_groups(first);
        }
        Ok(false)
    }

    fn choose(&mut self, branches: &[PartId], span: Range<usize>) -> Result<bool> {
        for &branch in branches {
            if self.takes_all(branch, &span)? && self.divide(branch, span.clone())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn takes_all(&self, part: PartId, span: &Range<usize>) -> Result<bool> {
        let automaton = self.regex.parts[part].automaton(Direction::Forward);
        Ok(automaton.run(self.regex, self.text, span.start, span.end, &mut |end| end == span.end)?.is_some())
    }

    /// Each round takes what `inner` likes best, as long as later rounds can take the rest.
    fn divide_rounds(&mut self, inner: PartId, counts: Counts, span: Range<usize>) -> Result<bool> {
        let traits = &self.regex.parts[inner].traits;
        if span.is_empty() && counts.min == 0 {
            // One empty round sets the groups, which is better than none unless the part is lazy.
            if !traits.prefers_shorter() {
                self.choose(&[inner], span)?;
            }
            return Ok(true);
        }
        let (mut ends, mut beyond, mut dead_ends) = (Vec::new(), None, HashSet::new());
        loop {
            check_interrupts()?;
            let (start, round) = (ends.last().copied().unwrap_or(span.start), ends.len() + 1);
            // Without a greatest count, rounds past the least are all alike.
            let stage = |round: usize| round.min(counts.max.unwrap_or(counts.min));
            let Some(end) = self.next_end(inner, start..span.end, beyond)? else {
                dead_ends.insert((start, stage(round - 1)));
                beyond = ends.pop();
                if beyond.is_none() {
                    return Ok(false);
                }
                continue;
            };
            let is_last = end == span.end && round >= counts.min;
            // A round is empty only if the least count cannot be reached otherwise.
            let may_be_empty =
                || round < counts.min && self.text[end..span.end].chars().nth(counts.min - round).is_none();
            let may_go_on = || {
                end < span.end
                    && Some(round) != counts.max
                    && (end > start || may_be_empty())
                    && !dead_ends.contains(&(end, stage(round)))
            };
            beyond = Some(end);
            if is_last || may_go_on() {
                self.unset_groups(inner);
                if !is_last && !traits.refers || self.divide(inner, start..end)? {
                    if is_last {
                        return Ok(true);
                    }
                    ends.extend(beyond.take());
                }
            }
        }
    }

    fn repeats_group(&self, number: usize, counts: Counts, span: Range<usize>) -> bool {
        let Some(group) = self.groups[number].clone() else { return false };
        let (group, text) = (&self.text[group], &self.text[span]);
        if group.is_empty() {
            return text.is_empty();
        }
        let (length, group_length) = (text.chars().count(), group.chars().count());
        let folded = |character| cases_of(character, self.regex.graph.options)[1];
        length % group_length == 0
            && counts.allow(length / group_length)
            && text.chars().zip(group.chars().cycle()).all(|(found, wanted)| folded(found) == folded(wanted))
    }
}
