//! The rows that a write gives to its parent.

use stampede_base::Result;
use stampede_vector::Batch;

use crate::stream::{Ready, Stream};

#[derive(Default)]
pub(super) struct Returned {
    batches: Vec<Batch>,
    /// Without RETURNING the rows have no columns, and are only counted.
    bare_rows: usize,
}

impl Returned {
    pub fn push(&mut self, batch: Batch) -> Result<()> {
        if batch.columns.is_empty() {
            self.bare_rows += batch.rows;
        } else {
            self.batches.push(batch);
        }
        Ok(())
    }

    pub fn into_stream(mut self) -> Box<dyn Stream> {
        self.batches.push(Batch::without_columns(self.bare_rows));
        Ready::boxed(self.batches)
    }
}
