//! Takes one range's sorted entries, checks them for duplicates, and hands them to a packer.

use stampede_base::{Result, RowId};
use stampede_vector::ByteRows;

use super::packer::Packer;
use super::{BuildError, Builder, Contents, Edge, FinishedRange};
use crate::Entry;
use crate::node::Word;
use crate::overflow::{INLINE_BYTES, Tails};

pub struct RangeWriter<'a> {
    builder: &'a Builder<'a>,
    position: usize,
    packer: Packer<'a>,
    entries: u64,
    /// The first and the last entry so far.
    edges: Option<(Edge, Edge)>,
    words: Vec<Word>,
}

impl<'a> RangeWriter<'a> {
    pub(super) fn new(builder: &'a Builder<'a>, position: usize) -> Self {
        Self { builder, position, packer: builder.packer(), entries: 0, edges: None, words: Vec::new() }
    }

    /// Adds entries that are sorted by key and row id, and above all earlier ones. `payloads` has no rows if the
    /// entries have none.
    pub fn push(&mut self, keys: &ByteRows, rows: &[i64], payloads: &ByteRows) -> Result<(), BuildError> {
        let Some(last) = rows.len().checked_sub(1) else { return Ok(()) };
        let previous = self.edges.as_ref().map(|(_, last)| last);
        let has_repeats = Word::fill(&mut self.words, previous.map(|edge| &edge.key[..]), keys, rows);
        if has_repeats && self.builder.options.unique.is_some() {
            let mut before = previous.map_or(RowId::default(), |edge| edge.row);
            for (n, word) in self.words.iter().enumerate() {
                if word.is_repeat() {
                    self.builder.allow_repeat(keys.get(n), [before, word.row()])?;
                }
                before = word.row();
            }
        }
        if has_long(keys) || has_long(payloads) {
            self.push_long(keys, payloads)?;
        } else {
            self.packer.pending().extend(keys, &self.words, payloads);
        }
        let edge = |n| Edge { key: keys.get(n).to_vec(), row: RowId::from_i64(rows[n]) };
        self.edges = Some((self.edges.take().map_or_else(|| edge(0), |(first, _)| first), edge(last)));
        self.entries += rows.len() as u64;
        Ok(self.packer.pack_if_due()?)
    }

    pub fn finish(mut self) -> Result<(), BuildError> {
        if let Some((first, last)) = self.edges {
            let contents = if self.packer.is_under_one_leaf() {
                Contents::Loose(self.packer.take_pending())
            } else {
                let (leaves, last_place) = self.packer.finish()?;
                Contents::Packed { leaves, last_place }
            };
            let range =
                FinishedRange { position: self.position, entries: self.entries, first, last, contents };
            self.builder.finished.lock().push(range);
        }
        self.builder.spare_buffers.lock().push(self.packer.into_buffers());
        Ok(())
    }

    #[cold]
    fn push_long(&mut self, keys: &ByteRows, payloads: &ByteRows) -> Result<()> {
        let file = self.builder.file;
        for (n, word) in self.words.iter().enumerate() {
            let (key, row) = (keys.get(n), word.row());
            let payload = if payloads.is_empty() { &[] } else { payloads.get(n) };
            Entry { key, row, payload }.check_size()?;
            self.packer
                .pending()
                .push(Entry { key: &file.store(key)?, row, payload: &file.store(payload)? }, false);
        }
        Ok(())
    }
}

fn has_long(strings: &ByteRows) -> bool {
    match strings.uniform_width() {
        Some(width) => width > INLINE_BYTES,
        None => strings.iter().any(|string| string.len() > INLINE_BYTES),
    }
}
