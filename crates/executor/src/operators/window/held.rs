//! The rows that a window has read and may need again.

use std::collections::VecDeque;
use std::sync::Arc;

use stampede_base::Result;
use stampede_vector::{Batch, Vector};

use crate::context::Context;
use crate::spill::{SpillSpace, Spool};

/// What the calls and the frame read, for a stretch of rows. It stays in memory.
#[derive(Default)]
pub(super) struct Inputs {
    columns: Batch,
    pub first_row: usize,
}

impl Inputs {
    pub fn push(&mut self, batch: &Batch) {
        self.columns.append(batch);
    }

    /// It starts at [`Inputs::first_row`].
    pub fn column(&self, column: usize) -> &Vector {
        &self.columns.columns[column]
    }

    #[inline]
    pub fn get(&self, column: usize, row: usize) -> Option<&[u8]> {
        self.column(column).get(row - self.first_row)
    }

    pub fn integer(&self, column: usize, row: usize) -> Option<i32> {
        self.get(column, row).map(bytemuck::pod_read_unaligned)
    }

    pub fn end_row(&self) -> usize {
        self.first_row + self.columns.rows
    }

    /// Waits until half of the rows can go, so that the copying stays linear.
    pub fn forget_before(&mut self, row: usize) {
        let unneeded_rows = row.saturating_sub(self.first_row);
        if unneeded_rows > 0 && unneeded_rows * 2 >= self.columns.rows {
            self.columns = self.columns.slice(unneeded_rows..self.columns.rows);
            self.first_row = row;
        }
    }

    pub fn memory_bytes(&self) -> usize {
        self.columns.memory_bytes()
    }
}

/// The batches that wait for their results. Those that wait long may spill.
#[derive(Default)]
pub(super) struct Waiting {
    batches: VecDeque<Waiter>,
    space: Option<Arc<SpillSpace>>,
}

enum Waiter {
    Near(Batch),
    Far(Box<Spool>),
}

impl Waiting {
    /// Most frames look no further ahead than this.
    const NEAR_BATCHES: usize = 2;

    pub fn push(&mut self, batch: Batch, context: &Context) -> Result<()> {
        if self.batches.len() < Self::NEAR_BATCHES || batch.columns.is_empty() {
            self.batches.push_back(Waiter::Near(batch));
            return Ok(());
        }
        let space = self.space.get_or_insert_with(|| context.spill_space(context.settings().work_mem_bytes));
        let mut spool = Spool::new(space.clone());
        spool.push(batch)?;
        spool.seal()?;
        self.batches.push_back(Waiter::Far(Box::new(spool)));
        Ok(())
    }

    pub fn first_batch_rows(&self) -> Option<usize> {
        self.batches.front().map(|waiter| match waiter {
            Waiter::Near(batch) => batch.rows,
            Waiter::Far(spool) => spool.rows() as usize,
        })
    }

    pub fn pop(&mut self) -> Result<Option<Batch>> {
        let batch = self.batches.pop_front().map(|waiter| match waiter {
            Waiter::Near(batch) => Ok(batch),
            Waiter::Far(spool) => spool.block(0),
        });
        batch.transpose()
    }

    pub fn space(&self) -> Option<&SpillSpace> {
        self.space.as_deref()
    }
}
