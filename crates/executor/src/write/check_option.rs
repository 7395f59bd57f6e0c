//! WITH CHECK OPTION: the rows that were written through a view must be visible in it.

use std::sync::Arc;

use stampede_base::sqlstate::WITH_CHECK_OPTION_VIOLATION;
use stampede_base::{Error, Result};
use stampede_eval::Predicate;
use stampede_plan::{self as plan, BoundTable, ColumnId, Expr, ExprOp, Node};
use stampede_types::Type;

use super::constraints::with_failing_row;
use super::returned::Returned;
use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::stream::{ANY_ROWS, Operator, Stream};

struct CheckOption {
    input: Arc<dyn Operator>,
    table: Arc<BoundTable>,
    /// A view's name, and the condition under which a row is not in it.
    checks: Vec<(String, Predicate)>,
    row: Vec<usize>,
    outputs: Vec<usize>,
}

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    spec: &plan::CheckOption,
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let (input, columns) = compiler.compile_below(node, wanted)?;
    let checks = spec.checks.iter().map(|check| {
        let is_broken = Expr::new(ExprOp::Is(true), [check.condition.clone()], Type::BOOL).negated();
        Ok((check.name.clone(), Predicate::compile(&[is_broken], &columns, compiler)?))
    });
    Ok(Arc::new(CheckOption {
        checks: checks.collect::<Result<_>>()?,
        row: positions(spec.table.columns.iter().copied(), &columns)?,
        outputs: positions(wanted.iter().copied(), &columns)?,
        table: spec.table.clone(),
        input,
    }))
}

impl Operator for CheckOption {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let (mut input, mut returned) = (self.input.clone().open(context)?, Returned::default());
        while let Some(batch) = input.next(ANY_ROWS)? {
            for (view, is_broken) in &self.checks {
                if let Some(&row) = is_broken.select(&batch, context)?.first() {
                    let row = batch.project(self.row.iter().copied()).take(&[row]);
                    let message = format!("new row violates check option for view \"{view}\"");
                    let error = Error::new(WITH_CHECK_OPTION_VIOLATION, message);
                    return Err(with_failing_row(error, &self.table.table, &row, context)?);
                }
            }
            returned.push(batch.project(self.outputs.iter().copied()), context)?;
        }
        Ok(Box::new(returned))
    }
}
