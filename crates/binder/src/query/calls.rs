//! The calls that become plan nodes: aggregates, window functions and set-returning functions.
//!
//! Each is collected in its query's level, and the expression around it reads its result as a column.

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, GROUPING_ERROR, INVALID_COLUMN_REFERENCE};
use stampede_base::{Error, Result};
use stampede_plan::{AggregateCall, ColumnId, ColumnSet, Expand, Expr, ExprOp, Operator, SetCall};
use stampede_syntax::ast;
use stampede_types::{SortOrder, Type};

use super::Stack;
use super::window::WindowGroup;
use crate::binder::{Binder, id_of};
use crate::clause::Clause;
use crate::expr::Applied;

/// GROUPING gives one bit of an `integer` to each.
const MAX_GROUPING_ARGS: usize = 31;

#[derive(Default)]
pub(crate) struct Calls {
    pub aggregates: Vec<AggregateCall>,
    /// The column that stands for each GROUPING, and its arguments.
    pub groupings: Vec<(ColumnId, Vec<Expr>)>,
    /// The rows that hypothetical-set aggregates are given.
    pub hypothetical_rows: Vec<Expr>,
    pub windows: Vec<WindowGroup>,
    pub named_windows: Vec<(ast::Ident, ast::Window)>,
    pub sets: Vec<SetCall>,
    pub(super) marks: Marks,
}

/// How many calls of some kinds have been met, repeats included. Two readings tell what lies between them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Marks {
    pub windows: usize,
    pub sets: usize,
}

/// Which of its group's rows an aggregate sees.
pub(super) struct Selection {
    pub is_distinct: bool,
    pub filter: Option<Expr>,
}

impl Calls {
    pub fn marks(&self) -> Marks {
        self.marks
    }

    fn holds_aggregate(&self, column: ColumnId) -> bool {
        self.aggregates.iter().any(|call| call.output == column)
            || self.groupings.iter().any(|&(id, _)| id == column)
    }

    /// Whether `expr` holds an aggregate of this level, outside any other level's.
    pub fn has_aggregate_in(&self, expr: &Expr) -> bool {
        expr.columns().into_iter().any(|column| self.holds_aggregate(column))
    }

    pub fn has_window_in(&self, expr: &Expr) -> bool {
        let columns = expr.columns();
        self.windows.iter().flat_map(|group| &group.calls).any(|call| columns.contains(&call.output))
    }

    /// Removes the set-returning calls that `exprs` need, those in their arguments included.
    pub fn take_sets_of<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<SetCall> {
        let mut needed: ColumnSet = exprs.into_iter().flat_map(Expr::columns).collect();
        for call in self.sets.iter().rev() {
            if needed.contains(&call.output) {
                call.args.iter().for_each(|arg| arg.collect_columns(&mut needed));
            }
        }
        self.sets.extract_if(.., |call| needed.contains(&call.output)).collect()
    }
}

/// Whether `arg` is `key` under a cast that nobody wrote.
fn is_coerced(arg: &Expr, written: &ast::Expr, key: &Expr) -> bool {
    let is_written = matches!(written.kind, ast::ExprKind::Cast { .. });
    matches!(arg.op, ExprOp::Cast { is_explicit, .. } if !(is_explicit && is_written))
        && arg.args == std::slice::from_ref(key)
}

/// Expands the rows by `calls`. Those that are nested equally deeply run in step.
pub(crate) fn expand(stack: &mut Stack, mut calls: Vec<SetCall>) {
    while !calls.is_empty() {
        let pending: ColumnSet = calls.iter().map(|call| call.output).collect();
        let is_ready = |call: &mut SetCall| call.args.iter().all(|arg| arg.columns().is_disjoint(&pending));
        let ready = calls.extract_if(.., is_ready).collect();
        stack.push(Operator::Expand(Expand { calls: ready, ordinality: None, alias: None }));
    }
}

impl Binder<'_> {
    pub fn aggregate_call(&mut self, call: &ast::Call, applied: Applied, before: Marks) -> Result<Expr> {
        let mut order = Vec::new();
        for item in &call.order_by {
            let term = self.expr(&item.expr)?;
            let offset = term.offset;
            let key = self.resolved(term)?;
            if call.distinct
                && !applied
                    .args
                    .iter()
                    .zip(&call.args)
                    .any(|(arg, written)| *arg == key || is_coerced(arg, written, &key))
            {
                let message =
                    "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list";
                return Err(Error::new(INVALID_COLUMN_REFERENCE, message).at(offset));
            }
            order.push(self.ordered(key, item)?);
        }
        // DISTINCT sorts its values, which shows in a result such as `string_agg`'s.
        if let ([], Some(first), collation) = (&order[..], applied.args.first(), applied.routine.collation)
            && call.distinct
            && collation.linguistic().is_some()
            && applied.routine.function.depends_on_order()
        {
            order.push((first.clone(), SortOrder { collation, ..SortOrder::default() }));
        }
        self.collect_aggregate(call, applied, order, before)
    }

    pub(super) fn collect_aggregate(
        &mut self,
        call: &ast::Call,
        applied: Applied,
        order: Vec<(Expr, SortOrder)>,
        before: Marks,
    ) -> Result<Expr> {
        applied
            .args
            .iter()
            .filter(|_| call.distinct)
            .try_for_each(|arg| super::group::check_equality(arg.ty))?;
        let selection = Selection { is_distinct: call.distinct, filter: self.call_filter(call)? };
        self.collect_selected(applied, order, selection, (before, call.name.offset))
    }

    pub(super) fn collect_selected(
        &mut self,
        applied: Applied,
        order: Vec<(Expr, SortOrder)>,
        Selection { is_distinct, filter }: Selection,
        (before, offset): (Marks, u32),
    ) -> Result<Expr> {
        let inputs = || applied.args.iter().chain(order.iter().map(|(key, _)| key)).chain(&filter);
        // The direct arguments of an ordered-set aggregate have no say in which query it belongs to.
        let direct = if applied.routine.function.is_ordered_set() { applied.args.len() - 1 } else { 0 };
        let depth = self.aggregate_level(inputs().skip(direct), "aggregate functions")?;
        if self.innermost_level(inputs().take(direct)).is_some_and(|level| level > depth) {
            let message =
                "outer-level aggregate cannot contain a lower-level variable in its direct arguments";
            return Err(Error::new(GROUPING_ERROR, message));
        }
        if inputs().any(|input| self.levels[depth].calls.has_aggregate_in(input)) {
            return Err(Error::new(GROUPING_ERROR, "aggregate function calls cannot be nested"));
        } else if self.level().calls.marks.windows > before.windows {
            return Err(Error::new(
                GROUPING_ERROR,
                "aggregate function calls cannot contain window function calls",
            ));
        }
        self.refuse_sets_since(before, "aggregate")?;

        let output = self.computed_column(applied.result, &applied.args)?;
        let is_volatile = inputs().any(Expr::is_volatile);
        let Applied { routine, args, .. } = applied;
        let mut call = AggregateCall { output: id_of(&output), routine, args, is_distinct, order, filter };
        let known = &mut self.levels[depth].calls.aggregates;
        let twin = known.iter().filter(|_| !is_volatile).find(|known| {
            call.output = known.output;
            **known == call
        });
        let id = twin.map(|twin| twin.output).unwrap_or_else(|| id_of(&output));
        if twin.is_none() {
            known.push(AggregateCall { output: id, ..call });
        }
        self.mentions.insert(id, (depth, offset));
        Ok(Expr::column(id, output.ty))
    }

    pub fn grouping(&mut self, args: &[ast::Expr]) -> Result<Expr> {
        if args.len() > MAX_GROUPING_ARGS {
            return Err(Error::new(
                stampede_base::sqlstate::TOO_MANY_ARGUMENTS,
                "GROUPING must have fewer than 32 arguments",
            ));
        }
        let args =
            self.exprs(args)?.into_iter().map(|term| self.resolved(term)).collect::<Result<Vec<_>>>()?;
        let depth = self.aggregate_level(&args, "grouping operations")?;
        let fresh = self.columns.add_computed(Type::INT4);
        let known = &mut self.levels[depth].calls.groupings;
        let id = known.iter().find(|(_, known)| *known == args).map_or(fresh, |&(id, _)| id);
        if id == fresh {
            known.push((id, args));
        }
        Ok(Expr::column(id, Type::INT4))
    }

    pub fn set_call(&mut self, applied: Applied) -> Result<Expr> {
        match self.level().clause {
            clause if clause.allows_sets() => {}
            Clause::FromFunction => {}
            clause => {
                let message = format!("set-returning functions are not allowed in {}", clause.name());
                return Err(Error::new(FEATURE_NOT_SUPPORTED, message));
            }
        }
        let output = self.computed_column(applied.result, &applied.args)?;
        let calls = &mut self.level().calls;
        calls.marks.sets += 1;
        let is_twin = |known: &&SetCall| known.routine == applied.routine && known.args == applied.args;
        if let Some(twin) =
            calls.sets.iter().find(is_twin).filter(|twin| !twin.args.iter().any(Expr::is_volatile))
        {
            return Ok(Expr::column(twin.output, output.ty));
        }
        calls.sets.push(SetCall { output: id_of(&output), routine: applied.routine, args: applied.args });
        Ok(output)
    }

    pub(super) fn call_filter(&mut self, call: &ast::Call) -> Result<Option<Expr>> {
        let bind = |filter| self.condition_in(Clause::Filter, filter, "FILTER");
        call.filter.as_ref().map(bind).transpose()
    }

    pub(super) fn refuse_sets_since(&mut self, before: Marks, kind: &str) -> Result<()> {
        if self.level().calls.marks.sets == before.sets {
            return Ok(());
        }
        Err(Error::new(
            FEATURE_NOT_SUPPORTED,
            format!("{kind} function calls cannot contain set-returning function calls"),
        )
        .hint("You might be able to move the set-returning function into a LATERAL FROM item."))
    }

    /// An aggregate belongs to the innermost query whose columns it reads.
    fn aggregate_level<'e>(&self, inputs: impl IntoIterator<Item = &'e Expr>, what: &str) -> Result<usize> {
        let innermost = self.levels.len() - 1;
        let depth = self.innermost_level(inputs).map_or(innermost, |depth| depth.min(innermost));
        match self.levels[depth].clause {
            clause if clause.allows_aggregates() => Ok(depth),
            clause => Err(Error::new(GROUPING_ERROR, format!("{what} are not allowed in {}", clause.name()))),
        }
    }
}
