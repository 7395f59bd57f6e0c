//! Searches right rows that can be indexed in memory only a block at a time.
//!
//! Every block is indexed again for each batch of left rows, and the pairs come in no order.

use std::sync::Arc;

use stampede_base::Result;
use stampede_vector::Batch;

use super::finder::{Demand, Finder, Need, Pairs};
use crate::spill::Spool;

/// Makes a finder over one block, given the number of its first row among all right rows.
type Search = Arc<dyn Fn(Batch, u64) -> Result<Box<dyn Finder>> + Send + Sync>;

pub(super) struct PiecewiseFinder {
    right: Arc<Spool>,
    search: Search,
    left: Batch,
    next_block: usize,
    next_row: u64,
    piece: Option<Box<dyn Finder>>,
}

impl PiecewiseFinder {
    pub fn boxed(right: Arc<Spool>, search: Search) -> Box<dyn Finder> {
        Box::new(Self { right, search, left: Batch::default(), next_block: 0, next_row: 0, piece: None })
    }

    fn next_piece(&mut self) -> Result<Option<Box<dyn Finder>>> {
        if self.next_block == self.right.blocks() {
            return Ok(None);
        }
        let (block, first_row) = (self.right.block(self.next_block)?, self.next_row);
        self.next_block += 1;
        self.next_row += block.rows as u64;
        let mut piece = (self.search)(block, first_row)?;
        piece.begin(&self.left)?;
        Ok(Some(piece))
    }
}

impl Finder for PiecewiseFinder {
    fn begin(&mut self, left: &Batch) -> Result<()> {
        (self.left, self.next_block, self.next_row, self.piece) = (left.clone(), 0, 0, None);
        Ok(())
    }

    fn find(&mut self, demand: Demand<'_>, pairs: &mut Pairs) -> Result<()> {
        let piece = match (self.piece.take(), demand.need) {
            (_, Need::FirstOfLeft(matched)) if !matched.contains(&false) => None,
            (None, _) => self.next_piece()?,
            (piece, _) => piece,
        };
        let Some(mut piece) = piece else {
            pairs.finished_rows = self.left.rows;
            return Ok(());
        };
        piece.find(demand, pairs)?;
        if std::mem::take(&mut pairs.finished_rows) < self.left.rows {
            self.piece = Some(piece);
        }
        Ok(())
    }

    fn fork(&self) -> Box<dyn Finder> {
        Self::boxed(self.right.clone(), self.search.clone())
    }

    fn row_bytes(&self) -> usize {
        self.right.row_bytes()
    }
}
