//! Sorts an aggregate node's calls into *lanes*: the calls of a lane see the same rows in the same order, so
//! they share their FILTER, their arguments, and the work that DISTINCT or ORDER BY takes.

use std::sync::Arc;

use stampede_base::Result;
use stampede_eval::{Predicate, Projection};
use stampede_functions::Accumulator;
use stampede_plan::{AggregateCall, ColumnId, Expr, Routine};
use stampede_types::{SortOrder, Type};
use stampede_vector::Batch;

use crate::compile::Compiler;
use crate::context::Context;

pub(super) struct Lane {
    filter: Option<Predicate>,
    args: Projection,
    pub arg_types: Vec<Type>,
    pub route: Route,
}

/// How a lane's rows reach its accumulators.
pub(super) enum Route {
    Direct,
    /// Through a grouping by key and arguments.
    Distinct,
    /// Through a sort by some of the arguments. With DISTINCT, that is by all of them.
    Sorted {
        by: Vec<(usize, SortOrder)>,
        is_distinct: bool,
    },
}

pub(super) struct Call {
    pub lane: usize,
    /// Positions among the lane's arguments.
    pub args: Vec<usize>,
    pub routine: Routine,
    types: Vec<Type>,
    pub result: Type,
}

impl Call {
    pub fn accumulator(&self, context: &Context) -> Result<Box<dyn Accumulator>> {
        match self.routine.function.recipe() {
            Some(recipe) => Ok(recipe.accumulator(false, context.execution.host.clone())),
            None => self.routine.function.accumulator_under(
                &self.types,
                self.routine.collation,
                context.execution.host.formats(),
            ),
        }
    }
}

/// One lane's part of a batch.
pub(super) struct Feed {
    pub lane: usize,
    /// The rows that passed the FILTER, unless all did.
    pub rows: Option<Vec<u32>>,
    /// The arguments for those rows.
    pub args: Batch,
}

impl Feed {
    /// Each row's key, followed by its arguments.
    pub fn with_keys(&self, keys: &Batch) -> Batch {
        let mut rows = self.rows.as_ref().map_or_else(|| keys.clone(), |rows| keys.take(rows));
        rows.columns.extend_from_slice(&self.args.columns);
        rows
    }

    /// The inverse of [`Feed::with_keys`].
    pub fn split(lane: usize, mut rows: Batch, key_columns: usize) -> (Batch, Self) {
        let args = Batch { columns: rows.columns.split_off(key_columns), rows: rows.rows };
        (rows, Self { lane, rows: None, args })
    }
}

impl Lane {
    /// Arguments are computed only for the rows that pass the FILTER.
    pub fn feed(&self, lane: usize, batch: &Batch, context: &Context) -> Result<Feed> {
        let rows = self.filter.as_ref().map(|filter| filter.select(batch, context)).transpose()?;
        let rows = rows.filter(|rows| rows.len() < batch.rows);
        let args = match &rows {
            Some(rows) if self.arg_types.is_empty() => Batch::without_columns(rows.len()),
            Some(rows) => self.args.evaluate(&batch.take(rows), context)?,
            None => self.args.evaluate(batch, context)?,
        };
        Ok(Feed { lane, rows, args })
    }
}

/// A lane while calls may still join it.
#[derive(Default)]
struct Draft<'a> {
    filter: Option<&'a Expr>,
    order: &'a [(Expr, SortOrder)],
    distinct_args: Option<&'a [Expr]>,
    depends_on_order: bool,
    args: Vec<&'a Expr>,
}

impl<'a> Draft<'a> {
    fn of(call: &'a AggregateCall) -> Self {
        let distinct_args = call.is_distinct.then_some(call.args.as_slice());
        Self { filter: call.filter.as_ref(), order: &call.order, distinct_args, ..Self::default() }
    }

    fn sees_the_rows_of(&self, other: &Self) -> bool {
        let mut deciding = self.filter.into_iter().chain(self.distinct_args.unwrap_or_default());
        (self.filter, self.order, self.distinct_args) == (other.filter, other.order, other.distinct_args)
            && !deciding.any(Expr::is_volatile)
    }

    fn position_of(&mut self, arg: &'a Expr) -> usize {
        self.args.iter().position(|&known| known == arg && !arg.is_volatile()).unwrap_or_else(|| {
            self.args.push(arg);
            self.args.len() - 1
        })
    }

    fn compile(mut self, compiler: &mut Compiler<'_>, input: &[ColumnId]) -> Result<Lane> {
        let is_distinct = self.distinct_args.is_some();
        let mut by: Vec<_> = self.order.iter().map(|(key, order)| (self.position_of(key), *order)).collect();
        if is_distinct && (self.depends_on_order || !by.is_empty()) {
            // PostgreSQL finds duplicates by sorting, and queries have come to rely on that order.
            let rest: Vec<_> =
                (0..self.args.len()).filter(|arg| by.iter().all(|(key, _)| key != arg)).collect();
            by.extend(rest.into_iter().map(|arg| (arg, SortOrder::default())));
        }
        let filter = self.filter.map(|it| Predicate::compile(std::slice::from_ref(it), input, compiler));
        Ok(Lane {
            filter: filter.transpose()?,
            args: Projection::compile(self.args.iter().copied(), input, compiler)?,
            arg_types: self.args.iter().map(|arg| arg.ty).collect(),
            route: match by.is_empty() {
                false => Route::Sorted { by, is_distinct },
                true if is_distinct => Route::Distinct,
                true => Route::Direct,
            },
        })
    }
}

/// The first lane is direct and has no FILTER, so every group is met in it.
pub(super) fn compile(
    compiler: &mut Compiler<'_>,
    calls: &[&AggregateCall],
    input: &[ColumnId],
) -> Result<(Vec<Lane>, Arc<[Call]>)> {
    let mut drafts = vec![Draft::default()];
    let calls = calls.iter().map(|call| {
        let own = Draft::of(call);
        let lane = drafts.iter().position(|draft| draft.sees_the_rows_of(&own)).unwrap_or_else(|| {
            drafts.push(own);
            drafts.len() - 1
        });
        drafts[lane].depends_on_order |= call.routine.function.depends_on_order();
        Call {
            lane,
            args: call.args.iter().map(|arg| drafts[lane].position_of(arg)).collect(),
            routine: call.routine,
            types: call.args.iter().map(|arg| arg.ty).collect(),
            result: compiler.type_of(call.output),
        }
    });
    let calls = calls.collect();
    Ok((drafts.into_iter().map(|draft| draft.compile(compiler, input)).collect::<Result<_>>()?, calls))
}

/// Every expression that a call evaluates.
pub(super) fn inputs_of(call: &AggregateCall) -> impl Iterator<Item = &Expr> {
    call.args.iter().chain(call.order.iter().map(|(key, _)| key)).chain(&call.filter)
}
