//! Adds computed columns.

use std::sync::Arc;

use stampede_base::{Error, Result};
use stampede_eval::Projection;
use stampede_plan::{ColumnId, ColumnSet, Expr, Node};
use stampede_types::Type;
use stampede_vector::{Batch, Layout};

use super::stage::{Stage, Transform};
use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::stream::Operator;

struct Compute {
    projection: Projection,
    /// Positions among the input's columns followed by the computed ones.
    outputs: Vec<usize>,
    makes_strings: bool,
}

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    definitions: &[(ColumnId, Expr)],
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let mut needed: ColumnSet = wanted.iter().copied().collect();
    let live: Vec<_> =
        definitions.iter().filter(|(id, expr)| needed.contains(id) || expr.is_volatile()).collect();
    if live.is_empty() {
        return compiler.compile(&node.inputs[0], wanted);
    }
    live.iter().for_each(|(_, expr)| expr.collect_columns(&mut needed));
    let (input, mut columns) = compiler.compile_input(&node.inputs[0], &needed)?;
    let projection = Projection::compile(live.iter().map(|(_, expr)| expr), &columns, compiler)?;
    columns.extend(live.iter().map(|(id, _)| id));
    let makes_strings =
        live.iter().any(|(_, expr)| expr.ty.layout() == Layout::Varying && expr.ty != Type::NUMERIC);
    let transform = Box::new(Compute {
        projection,
        makes_strings,
        outputs: positions(wanted.iter().copied(), &columns)?,
    });
    Ok(Arc::new(Stage { input, transform, reads_ahead: false }))
}

impl Transform for Compute {
    fn apply(&self, mut batch: Batch, context: &Context, _: &mut Option<Error>) -> Result<Batch> {
        batch.columns.extend(self.projection.evaluate(&batch, context)?.columns);
        Ok(batch.project(self.outputs.iter().copied()))
    }

    fn may_make_long_values(&self) -> bool {
        self.makes_strings
    }
}
