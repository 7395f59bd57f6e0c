//! Gives an index scan's rows without the index, for a snapshot that is older than it.
//!
//! The table's entries are made afresh, searched and sorted. For a backward scan every bit of them is inverted,
//! which reverses their order since no key is a prefix of another.

use std::sync::Arc;

use stampede_base::{Result, RowId};
use stampede_btree::Direction;
use stampede_sort::{RangeReader, RangeSize, Sorter, Ties};
use stampede_vector::{Batch, ByteRows};

use super::by_index::IndexScan;
use super::search::Search;
use crate::context::Context;
use crate::stream::Stream;

const ROW_ID_BITS: i64 = (1 << (8 * RowId::SIZE_BYTES)) - 1;

pub(super) fn open(scan: Arc<IndexScan>, search: &Search, context: &Context) -> Result<Box<dyn Stream>> {
    let inverse = if scan.direction == Direction::Backward { ROW_ID_BITS } else { 0 };
    let sorter = Sorter::new(context.sort_options(context.settings().work_mem_bytes));
    let pages = context.transaction().pages_to_scan(&scan.rows.table, context.snapshot());
    scan.rows.for_each_batch(context, pages, &|seat, _, entries, ids| {
        let (mut keys, mut ties) = (ByteRows::default(), Vec::new());
        for (key, id) in entries.keys.iter().zip(ids) {
            if search.matches(key, &scan.rows.maker.form) {
                keys.push_with(|out| out.extend(key.iter().map(|byte| byte ^ inverse as u8)));
                ties.push(id ^ inverse);
            }
        }
        sorter.push(seat, &keys, Ties::Each(&ties), None)
    })?;
    let sorted = sorter.finish(&context.workers, RangeSize::Large)?;
    let mut reader = sorted.reader();
    reader.open(0)?;
    Ok(Box::new(StandIn { scan, context: context.clone(), reader, unread: 1..sorted.ranges(), inverse }))
}

struct StandIn {
    scan: Arc<IndexScan>,
    context: Context,
    reader: RangeReader,
    /// The sort's ranges after the open one.
    unread: std::ops::Range<usize>,
    inverse: i64,
}

impl Stream for StandIn {
    fn next(&mut self, _: usize) -> Result<Option<Batch>> {
        loop {
            if let Some(chunk) = self.reader.next_chunk()? {
                let rows: Vec<_> = chunk.ties.iter().map(|tie| RowId::from_i64(tie ^ self.inverse)).collect();
                return self.scan.fetch(&rows, &self.context).map(Some);
            }
            let Some(range) = self.unread.next() else { return Ok(None) };
            self.reader.open(range)?;
        }
    }
}
