//! Reads a relation whose rows the session computes.

use std::sync::Arc;

use stampede_base::sqlstate::UNDEFINED_COLUMN;
use stampede_base::{Error, Result};
use stampede_catalog::Table;
use stampede_plan::{BoundTable, ColumnId};

use super::stored_positions;
use crate::context::Context;
use crate::stream::{Operator, Ready, Stream};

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
        Ok(Ready::boxed(vec![context.execution.host.system_rows(&self.table, &self.columns)?]))
    }
}
