//! The rows that a write gives to its parent.

use stampede_base::Result;
use stampede_vector::Batch;

use crate::context::Context;
use crate::spill::Spool;
use crate::stream::Stream;

/// A statement that returns one batch or only a count, as short ones do, makes no spool.
#[derive(Default)]
pub(super) struct Returned {
    earlier: Option<Spool>,
    read_blocks: usize,
    latest: Batch,
}

impl Returned {
    pub fn push(&mut self, batch: Batch, context: &Context) -> Result<()> {
        if self.latest.rows >= context.settings().batch_rows && !self.latest.columns.is_empty() {
            self.earlier.get_or_insert_with(|| context.spool()).push(std::mem::take(&mut self.latest))?;
        }
        self.latest.append(&batch);
        Ok(())
    }
}

impl Stream for Returned {
    fn next(&mut self, _: usize) -> Result<Option<Batch>> {
        if let Some(earlier) = self.earlier.as_ref().filter(|earlier| self.read_blocks < earlier.blocks()) {
            self.read_blocks += 1;
            return earlier.block(self.read_blocks - 1).map(Some);
        }
        Ok(Some(std::mem::take(&mut self.latest)).filter(|batch| batch.rows > 0))
    }
}
