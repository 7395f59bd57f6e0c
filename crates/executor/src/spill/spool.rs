//! A sequence of rows that grows at its end, and is read anywhere.

use std::ops::Range;
use std::sync::Arc;

use stampede_base::Result;
use stampede_vector::{BATCH_ROWS, Batch};

use super::SpillSpace;

/// Rows are kept in blocks, of which none is empty. Small batches gather in the last, until it is worth a write.
pub struct Spool {
    space: Arc<SpillSpace>,
    sealed: Vec<Block>,
    tail: Batch,
    tail_limit_bytes: usize,
    sealed_rows: u64,
    sealed_bytes: usize,
    reserved_bytes: usize,
}

struct Block {
    rows: Range<u64>,
    place: Place,
}

enum Place {
    Memory(Batch),
    Disk(Range<u64>),
}

impl Spool {
    pub fn new(space: Arc<SpillSpace>) -> Self {
        let tail_limit_bytes = space.budget().limit_bytes() / 8;
        Self::with_tail_limit(space, tail_limit_bytes)
    }

    pub(super) fn with_tail_limit(space: Arc<SpillSpace>, limit_bytes: usize) -> Self {
        Self {
            space,
            sealed: Vec::new(),
            tail: Batch::default(),
            tail_limit_bytes: limit_bytes.clamp(1 << 10, 256 << 10),
            sealed_rows: 0,
            sealed_bytes: 0,
            reserved_bytes: 0,
        }
    }

    pub fn space(&self) -> &Arc<SpillSpace> {
        &self.space
    }

    pub fn rows(&self) -> u64 {
        self.sealed_rows + self.tail.rows as u64
    }

    /// About the memory that all the rows would take.
    pub fn size_bytes(&self) -> usize {
        self.sealed_bytes + self.tail.memory_bytes()
    }

    /// About the memory that a row takes.
    pub fn row_bytes(&self) -> usize {
        self.size_bytes() / self.rows().max(1) as usize
    }

    pub fn push(&mut self, batch: Batch) -> Result<()> {
        if batch.rows >= BATCH_ROWS / 2 {
            self.seal()?;
            self.tail = batch;
            return self.seal();
        }
        self.tail.append(&batch);
        self.seal_if_full()
    }

    /// Pushes the given rows of `batch`.
    pub fn push_rows(&mut self, batch: &Batch, rows: &[u32]) -> Result<()> {
        if self.tail.rows == 0 {
            self.tail = batch.take(rows);
        } else {
            for (column, source) in self.tail.columns.iter_mut().zip(&batch.columns) {
                Arc::make_mut(column).extend_from_rows(source, rows);
            }
            self.tail.rows += rows.len();
        }
        self.seal_if_full()
    }

    /// Pushes the rows of another spool of the same space, without reading them.
    pub fn append(&mut self, mut other: Self) -> Result<()> {
        debug_assert!(Arc::ptr_eq(&self.space, &other.space));
        if !other.sealed.is_empty() {
            self.seal()?;
        }
        let shift = |rows: Range<u64>| rows.start + self.sealed_rows..rows.end + self.sealed_rows;
        self.sealed.extend(other.sealed.drain(..).map(|block| Block { rows: shift(block.rows), ..block }));
        self.sealed_rows += other.sealed_rows;
        self.sealed_bytes += other.sealed_bytes;
        self.reserved_bytes += std::mem::take(&mut other.reserved_bytes);
        self.push(std::mem::take(&mut other.tail))
    }

    /// Ends the last block, so that all rows count against the budget or are on disk.
    pub fn seal(&mut self) -> Result<()> {
        if self.tail.rows == 0 {
            return Ok(());
        }
        let size_bytes = size_of::<Block>() + self.tail.memory_bytes();
        let place = if self.space.budget().try_reserve(size_bytes) {
            self.reserved_bytes += size_bytes;
            Place::Memory(self.tail.clone())
        } else {
            Place::Disk(self.space.write(&self.tail)?)
        };
        self.sealed.push(Block { rows: self.sealed_rows..self.rows(), place });
        self.sealed_rows = self.rows();
        self.sealed_bytes += size_bytes;
        self.tail = Batch::default();
        Ok(())
    }

    /// Keeps the first `rows` rows.
    pub fn truncate(&mut self, rows: u64) -> Result<()> {
        while rows < self.sealed_rows
            && let Some(last) = self.sealed.len().checked_sub(1)
        {
            self.tail = self.block(last)?;
            let (block, size_bytes) =
                (self.sealed.remove(last), size_of::<Block>() + self.tail.memory_bytes());
            (self.sealed_rows, self.sealed_bytes) =
                (block.rows.start, self.sealed_bytes.saturating_sub(size_bytes));
            if matches!(block.place, Place::Memory(_)) {
                self.reserved_bytes -= size_bytes;
                self.space.budget().release(size_bytes);
            }
        }
        self.tail = self.tail.slice(0..self.tail.rows.min((rows - self.sealed_rows) as usize));
        Ok(())
    }

    pub fn blocks(&self) -> usize {
        self.sealed.len() + usize::from(self.tail.rows > 0)
    }

    /// The rows of a block below [`Spool::blocks`].
    pub fn block(&self, number: usize) -> Result<Batch> {
        match self.sealed.get(number) {
            None => Ok(self.tail.clone()),
            Some(Block { place: Place::Memory(batch), .. }) => Ok(batch.clone()),
            Some(Block { place: Place::Disk(extent), rows }) => {
                self.space.read(extent, (rows.end - rows.start) as usize)
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Result<Batch>> {
        (0..self.blocks()).map(|number| self.block(number))
    }

    fn seal_if_full(&mut self) -> Result<()> {
        let is_full = self.tail.rows >= BATCH_ROWS || self.tail.memory_bytes() >= self.tail_limit_bytes;
        if is_full { self.seal() } else { Ok(()) }
    }
}

impl Drop for Spool {
    fn drop(&mut self) {
        if self.reserved_bytes > 0 {
            self.space.budget().release(self.reserved_bytes);
        }
    }
}

/// Reads one spool by row number, and keeps the block that it read last.
#[derive(Default)]
pub struct SpoolReader {
    rows: Range<u64>,
    block: Batch,
}

impl SpoolReader {
    /// The block that holds `row`, which is below [`Spool::rows`], and the row's position in it.
    pub fn locate<'a>(&'a mut self, spool: &'a Spool, row: u64) -> Result<(&'a Batch, usize)> {
        if row >= spool.sealed_rows {
            return Ok((&spool.tail, (row - spool.sealed_rows) as usize));
        } else if !self.rows.contains(&row) {
            let number = spool.sealed.partition_point(|block| block.rows.end <= row);
            *self = Self { block: spool.block(number)?, rows: spool.sealed[number].rows.clone() };
        }
        Ok((&self.block, (row - self.rows.start) as usize))
    }

    /// Up to `max_rows` rows from `first_row` on, as far as its block goes. `None` past the end.
    pub fn read(&mut self, spool: &Spool, first_row: u64, max_rows: usize) -> Result<Option<Batch>> {
        if first_row >= spool.rows() {
            return Ok(None);
        }
        let (block, start) = self.locate(spool, first_row)?;
        Ok(Some(block.slice(start..start + max_rows.min(block.rows - start))))
    }
}

/// A complete spool, which is read once from its start.
pub struct Unspooling {
    spool: Spool,
    reader: SpoolReader,
    given_rows: u64,
}

impl Unspooling {
    pub fn new(spool: Spool) -> Self {
        Self { spool, reader: SpoolReader::default(), given_rows: 0 }
    }

    pub fn next(&mut self, max_rows: usize) -> Result<Option<Batch>> {
        let batch = self.reader.read(&self.spool, self.given_rows, max_rows)?;
        self.given_rows += batch.as_ref().map_or(0, |batch| batch.rows as u64);
        Ok(batch)
    }

    pub fn remaining_rows(&self) -> u64 {
        self.spool.rows() - self.given_rows
    }
}
