//! The merge join. Both inputs ascend by key.
//!
//! The right rows are spooled with their encoded keys. Each morsel of the left side is a range of keys: its thread
//! finds where that starts among the right rows, and moves forward from there.

use std::collections::VecDeque;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use stampede_base::Result;
use stampede_plan::Fact;
use stampede_types::{KeyCodec, SortOrder};
use stampede_vector::{Batch, ByteRows, Strings};

use super::finder::RightRows;
use super::keys::{KeyedInputs, Keys};
use super::probe;
use super::ranges::{Candidates, RangeFinder};
use super::shape::Shape;
use crate::context::Context;
use crate::gather::in_order;
use crate::spill::{Spool, SpoolReader};
use crate::stream::{Operator, Ready, Stream};

/// How many rows are stepped over before a search takes over.
const NEARBY_ROWS: usize = 8;

pub(super) struct MergeJoin {
    pub inputs: KeyedInputs,
    pub shape: Arc<Shape>,
}

impl Operator for MergeJoin {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let KeyedInputs { left, right, keys } = &self.inputs;
        let sorted = Arc::new(SortedRight::read(right.clone().open(context)?, keys.clone(), context)?);
        let spool = sorted.spool.clone();
        if spool.space().disk_bytes() > 0 {
            self.shape.meter.record("Disk Usage", Fact::Bytes(spool.space().disk_bytes()));
        } else if spool.rows() == 0 && !self.shape.keeps_unmatched_left() {
            return Ok(Ready::boxed(Vec::new()));
        }
        let finder = RangeFinder::boxed(spool.clone(), Candidates::Merged(MergeCursor::new(sorted)));
        probe::open(
            &self.shape,
            left.clone().open(context)?,
            finder,
            Some(RightRows::Spooled(spool)),
            context,
        )
    }
}

struct SortedRight {
    /// The last column has the encoded keys.
    spool: Arc<Spool>,
    /// The first key of some blocks, and the number of its row.
    fences: Vec<(Vec<u8>, u64)>,
    codec: KeyCodec,
    keys: Arc<Keys>,
}

impl SortedRight {
    fn read(stream: Box<dyn Stream>, keys: Arc<Keys>, context: &Context) -> Result<Self> {
        let codec = KeyCodec::new(keys.types().map(|ty| (ty, SortOrder::default())));
        let (mut spool, mut fences, mut encoded) = (context.spool(), Vec::new(), ByteRows::default());
        in_order(stream, context)?.drain(&mut |mut batch| {
            encoded.clear();
            codec.encode(&keys.of_right(&batch), &mut encoded);
            if fences.len() <= spool.blocks() {
                fences.push((encoded.get(0).to_vec(), spool.rows()));
            }
            let mut column = Strings::with_capacity(batch.rows);
            column.extend_from_parts(encoded.bytes(), (0..batch.rows).map(|row| encoded.span(row)));
            batch.columns.push(Arc::new(column.into()));
            spool.push(batch).map(ControlFlow::Continue)
        })?;
        Ok(Self { spool: Arc::new(spool), fences, codec, keys })
    }
}

/// A thread's place among the right rows.
pub(super) struct MergeCursor {
    right: Arc<SortedRight>,
    reader: SpoolReader,
    encoded: ByteRows,
    /// The last left key, and the right rows that have it.
    last: (Vec<u8>, Range<u64>),
}

impl MergeCursor {
    fn new(right: Arc<SortedRight>) -> Self {
        Self { right, reader: SpoolReader::default(), encoded: ByteRows::default(), last: Default::default() }
    }

    pub fn fork(&self) -> Self {
        Self::new(self.right.clone())
    }

    /// Appends each left row whose key some right rows have, with those rows.
    pub fn find_ranges(&mut self, left: &Batch, found: &mut VecDeque<(u32, Range<u64>)>) -> Result<()> {
        let Self { right, reader, encoded, last: (last_key, range) } = self;
        let columns = right.keys.of_left(left);
        let unmatchable = right.keys.unmatchable(&columns);
        encoded.clear();
        right.codec.encode(&columns, encoded);
        for (row, key) in encoded.iter().enumerate().filter(|&(row, _)| !unmatchable.contains(row)) {
            if key != &last_key[..] {
                let from = if key > &last_key[..] { range.end } else { 0 };
                range.start = right.skip_while(reader, from, |other| other < key)?;
                range.end = right.skip_while(reader, range.start, |other| other == key)?;
                key.clone_into(last_key);
            }
            if !range.is_empty() {
                found.push_back((row as u32, range.clone()));
            }
        }
        Ok(())
    }
}

impl SortedRight {
    /// The first row from `row` on whose key fails `test`. No key after that one passes it.
    fn skip_while(
        &self,
        reader: &mut SpoolReader,
        mut row: u64,
        test: impl Fn(&[u8]) -> bool,
    ) -> Result<u64> {
        while row < self.spool.rows() {
            let (block, start) = reader.locate(&self.spool, row)?;
            let keys = block.columns[block.columns.len() - 1].strings();
            let nearby = start..block.rows.min(start + NEARBY_ROWS);
            if let Some(steps) = nearby.clone().position(|it| !test(keys.get(it))) {
                return Ok(row + steps as u64);
            }
            let (mut low, mut high) = (nearby.end, block.rows);
            while low < high {
                let middle = low.midpoint(high);
                if test(keys.get(middle)) { low = middle + 1 } else { high = middle }
            }
            row += (low - start) as u64;
            if low < block.rows {
                break;
            }
            let passed = self.fences.partition_point(|(key, first_row)| *first_row <= row || test(key));
            row = row.max(self.fences[passed - 1].1);
        }
        Ok(row)
    }
}
