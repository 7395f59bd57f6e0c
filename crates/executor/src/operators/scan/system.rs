//! Reads a relation whose rows the session computes.

use std::sync::Arc;

use stampede_base::sqlstate::UNDEFINED_COLUMN;
use stampede_base::{Error, Result};
use stampede_eval::Scalar;
use stampede_functions::Comparison;
use stampede_plan::{Actuals, BoundTable, ColumnId, Expr, Node, Scan};
use stampede_types::{Kind, Type};
use stampede_vector::{Batch, Datum};

use super::{own_columns, stored_positions};
use crate::compile::Compiler;
use crate::context::Context;
use crate::operators::join::Sieve;
use crate::stream::{Operator, Ready, Spooled, Stream};

struct SystemScan {
    bound: Arc<BoundTable>,
    /// The node, as sieves name it.
    identity: usize,
    columns: Vec<usize>,
    /// The ids and names that the filter above asks for, by position, so that the session need not make other rows.
    equal: Vec<(usize, Scalar)>,
}

pub(super) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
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
    let columns = stored_positions(table, columns)?;
    Ok(Arc::new(SystemScan { bound: table.clone(), identity: Actuals::key_of(node), columns, equal }))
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

impl SystemScan {
    /// The position of a column, and the one id in it that a join above can match.
    fn only_id(&self, sieve: &Sieve) -> Option<(usize, Datum)> {
        let id = *sieve.bounds().filter(|bounds| bounds.start() == bounds.end())?.start();
        let position = self.bound.position_of(sieve.origin.columns[0])?;
        (self.bound.table.columns[position].ty == Type::OID).then(|| (position, Datum::from_fixed(id as u32)))
    }
}

impl Operator for SystemScan {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        if let Some(rows) = context.execution.host.transient_rows(&self.bound.table) {
            return Ok(Box::new(Transient { rows: Spooled::boxed(rows), scan: self }));
        }
        let equal =
            self.equal.iter().map(|(position, value)| Ok((*position, value.evaluate(context)?.datum(0))));
        let joined = Sieve::all_for(context.sieves.as_ref(), self.identity).filter_map(|it| self.only_id(it));
        let equal: Vec<_> = equal.chain(joined.map(Ok)).collect::<Result<_>>()?;
        let rows = context.execution.host.system_rows(&self.bound.table, &self.columns, &equal)?;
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
