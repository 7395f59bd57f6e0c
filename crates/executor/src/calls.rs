//! What a plan must do for the functions that users defined, which can run statements of their own.

use std::sync::Arc;

use stampede_base::Oid;
use stampede_functions::{Function, Volatility};
use stampede_plan::{BoundTable, Expr, ExprOp, Operator, Plan};

use crate::Execution;

#[derive(Default)]
pub(crate) struct Calls {
    pub tables: Arc<[Oid]>,
    /// A write may leave work for the end of the statement.
    pub has_reactions: bool,
    calls_defined: bool,
    has_workers: bool,
    /// A volatile function could tell if it ran for a whole batch before the rest of the plan saw a row.
    pub takes_rows_in_turn: bool,
}

impl Calls {
    pub fn of(plan: &Plan) -> Self {
        let (mut functions, mut tables) = (Vec::<&Function>::new(), Vec::new());
        let (mut has_workers, mut writes_or_stops) = (false, false);
        let (mut has_reactions, mut has_triggers_between_rows) = (false, false);
        plan.root.walk(&mut |node| {
            let mut exprs = node.op.exprs();
            functions.extend(node.op.functions());
            let target = node.op.written_table();
            match &node.op {
                Operator::Scan(scan) => tables.push(scan.table.table.oid),
                Operator::Gather { .. } => has_workers = true,
                op => writes_or_stops |= op.writes() || matches!(op, Operator::Limit { .. }),
            }
            tables.extend(target.map(|target| target.table.oid));
            exprs.extend(target.iter().flat_map(|target| &target.checks).map(|check| &check.condition));
            exprs
                .extend(target.iter().flat_map(|target| &target.rules.generated).map(|column| &column.value));
            has_reactions |= target.is_some_and(BoundTable::has_reactions);
            has_triggers_between_rows |= target.is_some_and(BoundTable::has_triggers_between_rows);
            let mut visit = |expr: &Expr| {
                functions.extend(expr.function());
                writes_or_stops |= matches!(expr.op, ExprOp::Subquery(_));
            };
            exprs.into_iter().for_each(|expr| expr.walk(&mut visit));
        });
        let volatile = || functions.iter().filter(|function| function.volatility == Volatility::Volatile);
        let is_observed =
            volatile().any(|it| it.defined_oid().is_some()) && (writes_or_stops || volatile().count() > 1);
        Self {
            tables: tables.into(),
            has_reactions,
            calls_defined: has_reactions || functions.iter().any(|function| function.defined_oid().is_some()),
            has_workers,
            takes_rows_in_turn: (is_observed || has_triggers_between_rows && volatile().next().is_some())
                && !has_workers,
        }
    }

    pub fn prepare(&self, execution: &mut Execution) {
        if self.takes_rows_in_turn {
            execution.settings.batch_rows = 1;
        }
        if self.calls_defined
            && let Some(host) = execution.host.for_calls(&execution.snapshot, self.has_workers, &self.tables)
        {
            execution.host = host;
        }
    }
}
