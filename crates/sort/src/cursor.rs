//! Reads a finished sort in either direction, for scroll cursors and merge joins.
//!
//! The cursor holds the range that it is in. Moving into another sorts or merges that one again.

use stampede_base::Result;

use crate::chunk::{Chunk, Record};
use crate::memory::Charge;
use crate::sorted::RangeReader;

/// A cursor's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark(Place);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    BeforeFirst,
    On { range: usize, row: usize },
    AfterLast,
}

pub struct Cursor {
    reader: RangeReader,
    ranges: usize,
    place: Place,
    /// The range whose records are in `records`.
    loaded: Option<usize>,
    records: Chunk,
    charge: Charge,
}

impl Cursor {
    pub(crate) fn new(reader: RangeReader, ranges: usize, charge: Charge) -> Self {
        Self { reader, ranges, place: Place::BeforeFirst, loaded: None, records: Chunk::default(), charge }
    }

    /// Moves to the next record, or after the last.
    pub fn forward(&mut self) -> Result<Option<Record<'_>>> {
        let (mut range, mut row) = match self.place {
            Place::BeforeFirst => (0, 0),
            Place::On { range, row } => (range, row + 1),
            Place::AfterLast => (self.ranges, 0),
        };
        while range < self.ranges {
            if row < self.load(range)? {
                return Ok(Some(self.land(range, row)));
            }
            (range, row) = (range + 1, 0);
        }
        self.place = Place::AfterLast;
        Ok(None)
    }

    /// Moves to the previous record, or before the first.
    pub fn backward(&mut self) -> Result<Option<Record<'_>>> {
        let (mut range, mut rows_before) = match self.place {
            Place::BeforeFirst => (0, 0),
            Place::On { range, row } => (range, row),
            Place::AfterLast => (self.ranges, 0),
        };
        while rows_before == 0 {
            if range == 0 {
                self.place = Place::BeforeFirst;
                return Ok(None);
            }
            range -= 1;
            rows_before = self.load(range)?;
        }
        self.load(range)?;
        Ok(Some(self.land(range, rows_before - 1)))
    }

    pub fn mark(&self) -> Mark {
        Mark(self.place)
    }

    /// Goes back to a mark of this sort's, as if it had just moved there.
    pub fn restore(&mut self, mark: Mark) {
        self.place = mark.0;
    }

    fn land(&mut self, range: usize, row: usize) -> Record<'_> {
        self.place = Place::On { range, row };
        self.records.get(row)
    }

    /// Returns how many records the range has.
    fn load(&mut self, range: usize) -> Result<usize> {
        if self.loaded != Some(range) {
            self.loaded = None;
            self.records.clear();
            self.reader.open(range)?;
            while let Some(chunk) = self.reader.next_chunk()? {
                (0..chunk.len()).for_each(|row| self.records.push(chunk.get(row)));
            }
            self.charge.set(self.records.memory_bytes());
            self.loaded = Some(range);
        }
        Ok(self.records.len())
    }
}
