//! Keeps the rows that pass some conditions.

use std::sync::Arc;

use stampede_base::{Error, Result};
use stampede_eval::Predicate;
use stampede_plan::{ColumnId, Expr, Fact, Node};
use stampede_vector::Batch;

use super::gate;
use super::stage::{Stage, Transform};
use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::measure::Meter;
use crate::stream::Operator;

struct Filter {
    predicate: Predicate,
    outputs: Vec<usize>,
    meter: Meter,
}

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    conditions: &[Expr],
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    if node.is_gate() {
        let input = compiler.compile(&node.inputs[0], wanted)?;
        return Ok(gate::over(input, Predicate::compile(conditions, &[], compiler)?));
    }
    let input = compiler.compile_below(node, wanted)?;
    over(compiler, node, input, conditions, wanted)
}

/// A filter on an operator whose batches have the given columns. It counts towards `node`.
pub(crate) fn over(
    compiler: &mut Compiler<'_>,
    node: &Node,
    (input, columns): (Arc<dyn Operator>, Vec<ColumnId>),
    conditions: &[Expr],
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let transform = Box::new(Filter {
        predicate: Predicate::compile(conditions, &columns, compiler)?,
        outputs: positions(wanted.iter().copied(), &columns)?,
        meter: compiler.meter(node),
    });
    Ok(Arc::new(Stage { input, transform, reads_ahead: !conditions.iter().any(Expr::is_volatile) }))
}

impl Transform for Filter {
    fn apply(&self, batch: Batch, context: &Context, failure: &mut Option<Error>) -> Result<Batch> {
        let survivors = self.predicate.select_until(&batch, context, failure)?;
        self.meter.record("Rows Removed by Filter", Fact::Count((batch.rows - survivors.len()) as u64));
        Ok(batch.project(self.outputs.iter().copied()).filter(&survivors))
    }
}
