//! Chooses the smallest encoding for a stretch of items, and writes it as a node.
//!
//! A part of a stretch never encodes larger than the whole, so both halves of a split always fit.

use std::ops::Range;

use stampede_pager::Page;
use stampede_vector::ByteRows;

use super::header::{HEADER_BYTES, RowCodec, RowFormat, StringFormat};
use super::words::{by_width, store_u16};
use super::{CAPACITY_BYTES, Header, Items, NODE_KIND, Word};
use crate::entry::shared_prefix_bytes;
use crate::overflow::INLINE_BYTES;

/// How a stretch of items becomes a node.
#[derive(Clone)]
pub struct Plan {
    pub positions: Range<usize>,
    header: Header,
    has_marks: bool,
}

impl Plan {
    /// `None` if the items don't fit in a page.
    pub fn exactly(items: &Items, positions: Range<usize>) -> Option<Self> {
        let plan = Tally::new(items, positions.start).extended(items, positions.end).plan(items)?;
        (plan.size_bytes() <= CAPACITY_BYTES).then_some(plan)
    }

    /// Takes as many items from `start` as fit in `budget_bytes`, and at least one if there is any.
    pub fn filling(items: &Items, start: usize, budget_bytes: usize) -> Self {
        let mut tally = Tally::new(items, start);
        let mut best = Self { positions: start..start, header: Header::default(), has_marks: false };
        for stride in [256, 32, 4, 1] {
            while tally.positions.end + stride <= items.len() {
                let longer = tally.extended(items, tally.positions.end + stride);
                match longer.plan(items) {
                    Some(plan) if plan.size_bytes() <= budget_bytes || plan.positions.len() == 1 => {
                        (tally, best) = (longer, plan);
                    }
                    _ => break,
                }
            }
        }
        best
    }

    pub fn size_bytes(&self) -> usize {
        self.header.offsets().end
    }

    /// Makes `page` the node. The header fields that are not about encoding come from `role`.
    pub fn write(&self, items: &Items, role: Header, page: &mut Page) {
        let Header { highest_writer, first_child, free_head, level, .. } = role;
        let header = Header { highest_writer, first_child, free_head, level, ..self.header };
        page.reset(NODE_KIND);
        header.write(page);
        if self.positions.is_empty() {
            return;
        }
        let (at, body) = (header.offsets(), page.body_mut());
        let words = &items.words[self.positions.clone()];
        let skip = usize::from(header.prefix_bytes);
        body[HEADER_BYTES..at.key_ends].copy_from_slice(&items.keys.get(self.positions.start)[..skip]);
        let keys = Column { format: header.keys, count: header.key_count.into(), source: &items.keys, skip };
        if header.is_grouped != 0 {
            let run_starts = (1..words.len()).filter(|&n| !words[n].is_repeat());
            let firsts = [0].into_iter().chain(run_starts.clone()).map(|n| self.positions.start + n);
            keys.write(firsts, &mut body[at.key_ends..]);
            for (run, end) in run_starts.chain([words.len()]).enumerate() {
                store_u16(body, at.run_ends + 2 * run, end);
            }
        } else {
            keys.write_all(self.positions.clone(), &mut body[at.key_ends..]);
        }
        by_width!(
            header.rows.width_bytes(),
            write_rows(header.rows.codec(), words, &mut body[at.rows..]),
            ()
        );
        if self.has_marks {
            for (n, word) in words.iter().enumerate() {
                body[at.marks + n / 8] |= u8::from(word.is_marked()) << (n % 8);
            }
        }
        let payloads =
            Column { format: header.payloads, count: words.len(), source: &items.payloads, skip: 0 };
        payloads.write_all(self.positions.clone(), &mut body[at.payload_ends..]);
    }
}

fn write_rows<const WIDTH: usize>(codec: RowCodec, words: &[Word], out: &mut [u8]) {
    for (packed, word) in out.as_chunks_mut::<WIDTH>().0.iter_mut().zip(words) {
        packed.copy_from_slice(&codec.pack(word.0).to_le_bytes()[..WIDTH]);
    }
}

fn write_suffixes<const WIDTH: usize>(strings: &[u8], skip: usize, out: &mut [u8]) {
    for (suffix, string) in out.as_chunks_mut::<WIDTH>().0.iter_mut().zip(strings.chunks_exact(skip + WIDTH))
    {
        suffix.copy_from_slice(&string[skip..]);
    }
}

/// A column of strings to be written, each without its first `skip` bytes.
struct Column<'a> {
    format: StringFormat,
    count: usize,
    source: &'a ByteRows,
    skip: usize,
}

impl Column<'_> {
    fn write_all(&self, positions: Range<usize>, out: &mut [u8]) {
        if self.format.width_bytes() == Some(0) {
            return;
        }
        let span = self.source.span(positions.start).start..self.source.span(positions.end - 1).end;
        let (strings, width) = (&self.source.bytes()[span], self.format.width_bytes().unwrap_or(0));
        by_width!(width, write_suffixes(strings, self.skip, out), self.write(positions, out));
    }

    fn write(&self, positions: impl Iterator<Item = usize>, out: &mut [u8]) {
        let (ends, bytes) = out.split_at_mut(self.format.ends_bytes(self.count));
        let mut end = 0;
        for (n, position) in positions.enumerate() {
            let string = &self.source.get(position)[self.skip..];
            bytes[end..end + string.len()].copy_from_slice(string);
            end += string.len();
            if !ends.is_empty() {
                store_u16(ends, 2 * n, end);
            }
        }
    }
}

/// What decides the encoding of a stretch, gathered piece by piece.
#[derive(Clone)]
struct Tally {
    positions: Range<usize>,
    /// The bits in which some word differs from the first.
    differing: u64,
    repeats: usize,
    keys: Lengths,
    payloads: Lengths,
}

impl Tally {
    fn new(items: &Items, start: usize) -> Self {
        let lengths = |strings: &ByteRows| {
            let first = if start < items.len() { strings.get(start).len() } else { 0 };
            Lengths { shared: Some(first), total: 0, repeated: 0 }
        };
        let (keys, payloads) = (lengths(&items.keys), lengths(&items.payloads));
        Self { positions: start..start, differing: 0, repeats: 0, keys, payloads }
    }

    fn extended(&self, items: &Items, end: usize) -> Self {
        let (start, added) = (self.positions.start, self.positions.end..end);
        let Some(first) = items.words.get(start).filter(|_| !added.is_empty()) else { return self.clone() };
        // The first item starts a run, whatever came before the stretch.
        let followers = added.start.max(start + 1)..end;
        let (differing, repeats) =
            items.words[followers.clone()].iter().fold((0, 0), |(bits, repeats), word| {
                (bits | word.0 ^ first.0, repeats + usize::from(word.is_repeat()))
            });
        let mut keys = self.keys.extended(&items.keys, added.clone());
        keys.repeated += match keys.shared {
            Some(width) => repeats * width,
            None => followers.filter(|&n| items.words[n].is_repeat()).map(|n| items.keys.span(n).len()).sum(),
        };
        Self {
            positions: start..end,
            differing: self.differing | differing,
            repeats: self.repeats + repeats,
            keys,
            payloads: self.payloads.extended(&items.payloads, added),
        }
    }

    /// `None` if a size overflows its field.
    fn plan(&self, items: &Items) -> Option<Plan> {
        let (positions, count) = (self.positions.clone(), self.positions.len());
        if count == 0 {
            return Some(Plan { positions, header: Header::default(), has_marks: false });
        }
        let (first_key, last_key) = (items.keys.get(positions.start), items.keys.get(positions.end - 1));
        let prefix = shared_prefix_bytes(first_key, last_key).min(INLINE_BYTES);
        let width = self.keys.shared.map(|width| width - prefix);
        let repeated_bytes = self.keys.repeated - self.repeats * prefix;
        let saved_bytes = repeated_bytes + if width.is_none() { 2 * self.repeats } else { 0 };
        let is_grouped = saved_bytes > 2 * (count - self.repeats);
        let key_bytes = self.keys.total - count * prefix - if is_grouped { repeated_bytes } else { 0 };
        let first = items.words[positions.start];
        let header = Header {
            rows: RowFormat::new(first.0, self.differing),
            count: count.try_into().ok()?,
            key_count: (if is_grouped { count - self.repeats } else { count }) as u16,
            prefix_bytes: prefix as u16,
            keys: StringFormat::new(width, key_bytes)?,
            payloads: StringFormat::new(self.payloads.shared, self.payloads.total)?,
            is_grouped: is_grouped.into(),
            ..Header::default()
        };
        Some(Plan { positions, header, has_marks: Word(first.0 | self.differing).is_marked() })
    }
}

#[derive(Clone, Copy)]
struct Lengths {
    /// The length of every string, if they have one.
    shared: Option<usize>,
    total: usize,
    /// The part of the total that is in strings equal to the one before.
    repeated: usize,
}

impl Lengths {
    fn extended(self, strings: &ByteRows, mut added: Range<usize>) -> Self {
        let total = self.total + strings.span(added.end - 1).end - strings.span(added.start).start;
        let is_uniform = strings.uniform_width().is_some();
        let shared = self.shared.filter(|&width| is_uniform || added.all(|n| strings.span(n).len() == width));
        Self { shared, total, ..self }
    }
}
