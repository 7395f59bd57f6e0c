//! Sorts a lane's rows for an aggregate with ORDER BY. Rows that tie keep the order of the input.

use stampede_base::Result;
use stampede_sort::{RangeSize, SortOptions, Sorter, Ties};
use stampede_types::{KeyCodec, SortOrder, Type};
use stampede_vector::{Batch, ByteRows, Layout, pack_rows, unpack_rows};

use crate::context::Context;
use crate::operators::runs::LastKey;

/// Its rows are a group's key followed by the arguments.
pub(super) struct OrderedRows {
    sorter: Sorter,
    codec: KeyCodec,
    /// The group's key comes first, so that groups are filled one after another.
    sort_columns: Vec<usize>,
    layouts: Vec<Layout>,
    is_distinct: bool,
}

impl OrderedRows {
    /// `by` has positions among the arguments.
    pub fn new(
        [key_types, arg_types]: [&[Type]; 2],
        by: &[(usize, SortOrder)],
        is_distinct: bool,
        options: SortOptions,
    ) -> Self {
        let types = [key_types, arg_types].concat();
        let keys = (0..key_types.len()).map(|key| (key, SortOrder::default()));
        let columns = keys.chain(by.iter().map(|&(arg, order)| (key_types.len() + arg, order)));
        Self {
            sorter: Sorter::new(options),
            codec: KeyCodec::new(columns.clone().map(|(column, order)| (types[column], order))),
            sort_columns: columns.map(|(column, _)| column).collect(),
            layouts: types.iter().map(|ty| ty.layout()).collect(),
            is_distinct,
        }
    }

    /// `position` is that of the first row in the input.
    pub fn push(&self, seat: usize, position: u64, rows: &Batch) -> Result<()> {
        let (mut keys, mut payloads) = (ByteRows::default(), ByteRows::default());
        self.codec.encode(&rows.project(self.sort_columns.iter().copied()).columns, &mut keys);
        pack_rows(&rows.columns.iter().map(|column| &**column).collect::<Vec<_>>(), rows.rows, &mut payloads);
        self.sorter.push(seat, &keys, Ties::From(position), Some(&payloads))
    }

    /// Passes the rows to `take` in order, on the calling thread.
    pub fn drain(self, context: &Context, mut take: impl FnMut(Batch) -> Result<()>) -> Result<()> {
        let sorted = self.sorter.finish(&context.workers, RangeSize::Large)?;
        let (mut reader, mut run_starts) = (sorted.reader(), LastKey::default());
        for range in 0..sorted.ranges() {
            reader.open(range)?;
            while let Some(chunk) = reader.next_chunk()? {
                let rows = Batch::new(unpack_rows(&self.layouts, &chunk.payloads), chunk.len());
                take(if self.is_distinct { rows.filter(&run_starts.starts(&chunk.keys)) } else { rows })?;
            }
        }
        Ok(())
    }
}
