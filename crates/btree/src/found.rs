//! Entries copied out of leaves, so that their reader holds no latch.

use std::ops::Range;

use stampede_base::{Result, RowId, TxnId};
use stampede_vector::ByteRows;

use crate::node::Node;
use crate::overflow::{INLINE_BYTES, Tails};
use crate::{Direction, Entry, Tree};

/// A buffer that allocates nothing once it has been used.
#[derive(Default)]
pub struct Found {
    rows: Vec<RowId>,
    marks: Vec<bool>,
    keys: ByteRows,
    payloads: ByteRows,
    highest_writer: TxnId,
    is_rows_only: bool,
}

impl Found {
    /// A buffer that keeps no keys and no payloads, which must then not be asked for.
    pub fn rows_only() -> Self {
        Self { is_rows_only: true, ..Self::default() }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.rows.clear();
        self.marks.clear();
        self.keys.clear();
        self.payloads.clear();
        self.highest_writer = TxnId(0);
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    #[inline]
    pub fn rows(&self) -> &[RowId] {
        &self.rows
    }

    #[inline]
    pub fn marks(&self) -> &[bool] {
        &self.marks
    }

    #[inline]
    pub fn keys(&self) -> &ByteRows {
        &self.keys
    }

    #[inline]
    pub fn payloads(&self) -> &ByteRows {
        &self.payloads
    }

    #[inline]
    pub fn key(&self, index: usize) -> &[u8] {
        self.keys.get(index)
    }

    #[inline]
    pub fn payload(&self, index: usize) -> &[u8] {
        self.payloads.get(index)
    }

    #[inline]
    pub fn entry(&self, index: usize) -> Entry<'_> {
        Entry { key: self.key(index), row: self.rows[index], payload: self.payload(index) }
    }

    /// The highest transaction that wrote to any leaf read since the buffer was cleared.
    #[inline]
    pub fn highest_writer(&self) -> TxnId {
        self.highest_writer
    }

    pub(crate) fn copy(
        &mut self,
        tree: Tree,
        leaf: &Node,
        positions: Range<usize>,
        direction: Direction,
    ) -> Result<()> {
        self.highest_writer = self.highest_writer.max(TxnId(leaf.header.highest_writer));
        let rows = leaf.rows(positions.clone());
        match direction {
            Direction::Forward => self.copy_each(tree, leaf, positions, rows),
            Direction::Backward => self.copy_each(tree, leaf, positions.rev(), rows.rev()),
        }
    }

    fn copy_each(
        &mut self,
        tree: Tree,
        leaf: &Node,
        positions: impl ExactSizeIterator<Item = usize> + Clone,
        rows: impl Iterator<Item = RowId>,
    ) -> Result<()> {
        self.rows.extend(rows);
        self.marks.extend(positions.clone().map(|position| leaf.is_marked(position)));
        if self.is_rows_only {
            return Ok(());
        }
        let (prefix, mut suffix_at) = (leaf.prefix(), leaf.suffixes());
        if let Some(width @ 1..=INLINE_BYTES) = leaf.bare_key_width() {
            self.payloads.append_uniform(positions.len(), 0);
            let keys = self.keys.append_uniform(positions.len(), width);
            for (key, position) in keys.chunks_exact_mut(width).zip(positions) {
                let (head, tail) = key.split_at_mut(prefix.len());
                head.copy_from_slice(prefix);
                tail.copy_from_slice(suffix_at(position));
            }
            return Ok(());
        }
        for position in positions {
            let (suffix, payload) = (suffix_at(position), leaf.payload(position));
            if (prefix.len() + suffix.len()).max(payload.len()) > INLINE_BYTES {
                self.keys.push(&tree.load(&leaf.key(position))?);
                self.payloads.push(&tree.load(payload)?);
                continue;
            }
            self.keys.push_with(|key| {
                key.extend_from_slice(prefix);
                key.extend_from_slice(suffix);
            });
            self.payloads.push(payload);
        }
        Ok(())
    }
}
