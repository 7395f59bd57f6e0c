//! Reads a relation whose rows the session computes.

use std::sync::Arc;

use stampede_base::sqlstate::UNDEFINED_COLUMN;
use stampede_base::{Error, Result};
use stampede_catalog::Table;
use stampede_plan::{BoundTable, ColumnId};
use stampede_vector::Batch;

use super::stored_positions;
use crate::context::Context;
use crate::stream::{Operator, Ready, Spooled, Stream};

struct SystemScan {
    table: Arc<Table>,
    columns: Vec<usize>,
}

pub(super) fn compile(table: &BoundTable, columns: &[ColumnId]) -> Result<Arc<dyn Operator>> {
    if columns.contains(&table.row_id) {
        return Err(Error::new(UNDEFINED_COLUMN, "column \"ctid\" does not exist"));
    }
    Ok(Arc::new(SystemScan { table: table.table.clone(), columns: stored_positions(table, columns)? }))
}

impl Operator for SystemScan {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        if let Some(rows) = context.execution.host.transient_rows(&self.table) {
            return Ok(Box::new(Transient { rows: Spooled::boxed(rows), scan: self }));
        }
        Ok(Ready::boxed(vec![context.execution.host.system_rows(&self.table, &self.columns)?]))
    }
}

struct Transient {
    rows: Box<dyn Stream>,
    scan: Arc<SystemScan>,
}

impl Stream for Transient {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        Ok(self.rows.next(wanted)?.map(|batch| batch.project(self.scan.columns.iter().copied())))
    }
}
