//! Reads a relation whose rows the session computes.

use std::sync::Arc;

use stampede_base::sqlstate::UNDEFINED_COLUMN;
use stampede_base::{Error, Result};
use stampede_catalog::Table;
use stampede_eval::Scalar;
use stampede_functions::Comparison;
use stampede_plan::{ColumnId, Expr, Scan};
use stampede_types::Kind;
use stampede_vector::Batch;

use super::{own_columns, stored_positions};
use crate::compile::Compiler;
use crate::context::Context;
use crate::stream::{Operator, Ready, Spooled, Stream};

struct SystemScan {
    table: Arc<Table>,
    columns: Vec<usize>,
    /// The ids and names that the filter above asks for, by position, so that the session need not make other rows.
    equal: Vec<(usize, Scalar)>,
}

pub(super) fn compile(
    compiler: &mut Compiler<'_>,
    scan: &Scan,
    columns: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let table = &scan.table;
    if columns.contains(&table.row_id) {
        return Err(Error::new(UNDEFINED_COLUMN, "column \"ctid\" does not exist"));
    }
    let equal = scan.filter.iter().filter_map(|condition| asked_for(scan, condition));
    let equal = equal
        .map(|(position, value)| Ok((position, Scalar::compile(value, compiler)?)))
        .collect::<Result<_>>()?;
    Ok(Arc::new(SystemScan { table: table.table.clone(), columns: stored_positions(table, columns)?, equal }))
}

/// The position of a column, and the one value that `condition` lets it have.
fn asked_for<'a>(scan: &Scan, condition: &'a Expr) -> Option<(usize, &'a Expr)> {
    let (left, Comparison::Eq, right) = condition.as_comparison()? else { return None };
    [(left, right), (right, left)].into_iter().find_map(|(column, value)| {
        let is_fixed =
            own_columns(&scan.table, [value]).is_empty() && !value.is_volatile() && !value.has_subquery();
        let position = scan.table.position_of(column.without_relabels().as_column()?)?;
        (is_fixed && matches!(column.ty.kind, Kind::Oid | Kind::Name) && !column.ty.is_array)
            .then_some((position, value))
    })
}

impl Operator for SystemScan {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        if let Some(rows) = context.execution.host.transient_rows(&self.table) {
            return Ok(Box::new(Transient { rows: Spooled::boxed(rows), scan: self }));
        }
        let equal =
            self.equal.iter().map(|(position, value)| Ok((*position, value.evaluate(context)?.datum(0))));
        let rows = context.execution.host.system_rows(
            &self.table,
            &self.columns,
            &equal.collect::<Result<Vec<_>>>()?,
        )?;
        Ok(Ready::boxed(vec![rows]))
    }
}

/// The rows of a transition table, or of the keys that a foreign key acts on.
struct Transient {
    rows: Box<dyn Stream>,
    scan: Arc<SystemScan>,
}

impl Stream for Transient {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        Ok(self.rows.next(wanted)?.map(|batch| batch.project(self.scan.columns.iter().copied())))
    }
}
