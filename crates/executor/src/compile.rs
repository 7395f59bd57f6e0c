//! Compiles plan nodes to operators. A parent says which columns it wants, so no others are carried.

use std::sync::Arc;

use stampede_base::{Error, Result, stack};
use stampede_eval::Subqueries;
use stampede_plan::{ColumnId, ColumnSet, Columns, Expr, Node, Operator as Op};
use stampede_storage::Storage;
use stampede_types::Type;

use crate::measure::{Meter, Meters};
use crate::operators::{
    aggregate, append, compute, cte, expand, filter, join, limit, parallel, redistribute, scan, sort, unique,
    values, window,
};
use crate::stream::Operator;
use crate::subquery::Subquery;
use crate::write::{change, check_option, insert, lock, merge};

pub(crate) struct Compiler<'a> {
    pub columns: &'a Columns,
    pub storage: &'a Storage,
    /// A function that the plan calls could tell if rows were written many at a time.
    pub takes_rows_in_turn: bool,
    /// Present under EXPLAIN ANALYZE.
    pub meters: Option<Meters>,
    /// By the numbers that expressions know them by.
    pub subqueries: Vec<Subquery>,
}

impl Compiler<'_> {
    /// An operator whose batches have the columns `wanted`, which may repeat. `node` offers them all.
    pub fn compile(&mut self, node: &Node, wanted: &[ColumnId]) -> Result<Arc<dyn Operator>> {
        stack::check_depth()?;
        let operator = match &node.op {
            Op::Scan(spec) => scan::compile(self, node, spec, wanted),
            Op::Sort { keys, bound } => sort::compile(self, node, keys, bound, wanted),
            Op::Aggregate(spec) => aggregate::compile(self, node, spec, wanted),
            Op::Window(spec) => window::compile(self, node, spec, wanted),
            Op::Values { columns, rows } => values::compile(self, columns, rows, wanted),
            Op::Filter(conditions) => filter::compile(self, node, conditions, wanted),
            Op::Compute(columns) => compute::compile(self, node, columns, wanted),
            Op::Expand(spec) => expand::compile(self, node, spec, wanted),
            Op::Limit { count, offset, ties } => limit::compile(self, node, [count, offset], ties, wanted),
            Op::Unique(keys) => unique::compile(self, node, keys, wanted),
            Op::Append { columns, sources } => append::compile(self, node, columns, sources, wanted),
            Op::Redistribute(distribution) => redistribute::compile(self, node, distribution, wanted),
            Op::Gather { workers } => parallel::compile(self, node, *workers, wanted),
            Op::Insert(spec) => insert::compile(self, node, spec, wanted),
            Op::Update(spec) => change::compile_update(self, node, spec, wanted),
            Op::Delete(spec) => change::compile_delete(self, node, spec, wanted),
            Op::Merge(spec) => merge::compile(self, node, spec, wanted),
            Op::CheckOption(spec) => check_option::compile(self, node, spec, wanted),
            Op::LockRows(spec) => lock::compile(self, node, spec, wanted),
            Op::Join(spec) => join::compile(self, node, spec, wanted),
            Op::With(spec) => cte::compile_with(self, node, spec, wanted),
            Op::CteScan { id, columns, .. } => cte::compile_scan(*id, columns, wanted),
            Op::Recursive { id, columns, sources, is_distinct } => {
                cte::compile_recursive(self, node, (*id, *is_distinct), (columns, sources), wanted)
            }
        }?;
        Ok(self.meter(node).wrap(operator))
    }

    /// Compiles `input` for those of `needed` that it offers. The rest are the caller's own, or outer columns.
    pub fn compile_input(
        &mut self,
        input: &Node,
        needed: &ColumnSet,
    ) -> Result<(Arc<dyn Operator>, Vec<ColumnId>)> {
        let columns: Vec<_> = needed.intersection(&input.offered_columns()).copied().collect();
        Ok((self.compile(input, &columns)?, columns))
    }

    /// Compiles the only input of `node`, for what `node` reads and for what its parent wants.
    pub fn compile_below(
        &mut self,
        node: &Node,
        wanted: &[ColumnId],
    ) -> Result<(Arc<dyn Operator>, Vec<ColumnId>)> {
        let mut needed = node.op.read_columns();
        needed.extend(wanted);
        self.compile_input(&node.inputs[0], &needed)
    }

    pub fn meter(&mut self, node: &Node) -> Meter {
        self.meters.as_mut().map(|meters| meters.of(node)).unwrap_or_default()
    }

    pub fn type_of(&self, column: ColumnId) -> Type {
        self.columns[column].ty
    }
}

impl Subqueries for Compiler<'_> {
    fn register(&mut self, expr: &Expr, arguments: &[ColumnId]) -> Result<usize> {
        let subquery = Subquery::compile(self, expr, arguments)?;
        self.subqueries.push(subquery);
        Ok(self.subqueries.len() - 1)
    }
}

/// Where each of `wanted` stands in `columns`.
pub(crate) fn positions(
    wanted: impl IntoIterator<Item = ColumnId>,
    columns: &[ColumnId],
) -> Result<Vec<usize>> {
    let find = |id| columns.iter().position(|&column| column == id);
    let missing = |id| Error::internal(format!("{id:?} is not offered by the plan below"));
    wanted.into_iter().map(|id| find(id).ok_or_else(|| missing(id))).collect()
}
