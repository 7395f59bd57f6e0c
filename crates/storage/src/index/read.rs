//! Reads entries as of a snapshot.
//!
//! If the snapshot sees every writer of a leaf, the leaf's marks are the truth for it. Otherwise any entry,
//! marked or not, may or may not belong to the version of the row that the snapshot sees.

use stampede_base::{Result, RowId};
use stampede_btree::{Cursor, Direction, Found, Range};
use stampede_vector::ByteRows;

use super::Index;
use crate::{Snapshot, Transaction};

/// Entries that a snapshot may see. Reusing one of these saves allocating.
#[derive(Default)]
pub struct Entries {
    pub rows: Vec<RowId>,
    pub keys: ByteRows,
    pub payloads: ByteRows,
    /// The positions of the entries that count only if the row is visible, and has this key and payload.
    pub doubtful: Vec<u32>,
    found: Found,
}

impl Entries {
    pub fn clear(&mut self) {
        self.rows.clear();
        self.keys.clear();
        self.payloads.clear();
        self.doubtful.clear();
    }

    fn take_found(&mut self, snapshot: &Snapshot) {
        let is_trusted = self.found.highest_writer() < snapshot.running.oldest();
        if !is_trusted {
            self.doubtful.extend((self.rows.len() as u32..).take(self.found.len()));
        }
        if !is_trusted || !self.found.marks().contains(&true) {
            self.rows.extend_from_slice(self.found.rows());
            self.keys.append_all(self.found.keys());
            return self.payloads.append_all(self.found.payloads());
        }
        for position in (0..self.found.len()).filter(|&position| !self.found.marks()[position]) {
            let entry = self.found.entry(position);
            self.rows.push(entry.row);
            self.keys.push(entry.key);
            self.payloads.push(entry.payload);
        }
    }
}

impl Transaction {
    /// Appends the next `limit` entries of a range. Returns false if the range ended before that.
    pub fn scan_index(
        &self,
        index: &Index,
        snapshot: &Snapshot,
        cursor: &mut Cursor,
        limit: usize,
        out: &mut Entries,
    ) -> Result<bool> {
        let first = out.rows.len();
        let (goal, mut has_more) = (first.saturating_add(limit), true);
        while has_more && out.rows.len() < goal {
            stampede_base::backend::check_interrupts()?;
            has_more = self.read_leaf(index, snapshot, cursor, goal - out.rows.len(), &mut out.found)?;
            out.take_found(snapshot);
        }
        self.report_found(index.table(), snapshot, &out.rows[first..])?;
        Ok(has_more)
    }

    /// Appends the entries whose keys start with `prefix`.
    pub fn probe(&self, index: &Index, snapshot: &Snapshot, prefix: &[u8], out: &mut Entries) -> Result<()> {
        let mut cursor = Cursor::new(Range::prefix(prefix), Direction::Forward);
        self.scan_index(index, snapshot, &mut cursor, usize::MAX, out).map(drop)
    }
}
