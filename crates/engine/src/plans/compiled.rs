//! A plan that is ready to run, with what it takes to know whether it may run again.

use std::sync::Arc;

use stampede_base::Result;
use stampede_base::ceiling::MAX_CACHED_VALUE_BYTES;
use stampede_executor::{Executable, Execution};
use stampede_locks::{Mode, Scope, Tag};
use stampede_plan::{Command, Operator, Output, Plan, RowLockMode};
use stampede_planner::{Optimized, Reuse};
use stampede_syntax::ast::Statement;
use stampede_types::Type;
use stampede_vector::{Datum, Vector};

use crate::ResultColumn;
use crate::context::{Analyzed, Context, Stamp};

pub(crate) struct Compiled {
    pub executable: Executable,
    /// The command tag, without its count.
    pub tag: &'static str,
    /// A write without RETURNING has none.
    pub columns: Option<Arc<[ResultColumn]>>,
    /// Unlike those of `columns`, these may be domains.
    pub output_types: Vec<Type>,
    pub parameter_types: Vec<Type>,
    pub locks: Vec<(Tag, Mode)>,
    pub writes: bool,
    pub locks_rows: bool,
    /// A second run with the same snapshot gives the same rows.
    pub is_repeatable: bool,
    /// What a read-only transaction refuses it as.
    write_command: Option<&'static str>,
    reuse: Reuse,
    lacks_index: bool,
    has_huge_constant: bool,
    stamp: Stamp,
}

/// A plan whose tables are locked, and values for its parameters.
pub(crate) struct Runnable {
    pub compiled: Arc<Compiled>,
    pub values: Vec<Datum>,
}

impl Compiled {
    pub fn new(context: &Context, analyzed: Analyzed, values: &[Datum]) -> Result<Arc<Self>> {
        let Optimized { plan, reuse } = context.optimize_for(analyzed.bound.plan, Some(values))?;
        let has_huge_constant = has_node(&plan, holds_huge_constant);
        Ok(Arc::new(Self {
            executable: context.compile(&plan)?,
            tag: match plan.command {
                Command::Select => "SELECT",
                Command::Insert => "INSERT 0",
                Command::Update => "UPDATE",
                Command::Delete => "DELETE",
                Command::Merge => "MERGE",
                Command::Call(_) => "CALL",
            },
            columns: result_columns(&plan),
            output_types: plan.outputs.iter().flatten().map(|output| output.ty).collect(),
            writes: has_node(&plan, |op| op.written_table().is_some()),
            locks_rows: has_node(&plan, |op| matches!(op, Operator::LockRows(_))),
            is_repeatable: !plan.root.is_volatile(),
            write_command: write_command(&plan),
            parameter_types: plan.parameters,
            locks: analyzed.locks,
            reuse,
            lacks_index: context.take_refused_index(),
            has_huge_constant,
            stamp: analyzed.stamp,
        }))
    }

    pub fn is_reusable(&self) -> bool {
        self.reuse.is_possible() && !self.lacks_index && !self.has_huge_constant
    }

    /// Locks the plan's tables, and says whether it is still the plan to run with `values`.
    pub fn claim(&self, context: &Context, values: &[Datum]) -> Result<bool> {
        context.begin_query()?;
        // A name that means another table by now must not make this wait for the old one.
        if !self.stamp.is_current(context) {
            return Ok(false);
        }
        for &(tag, mode) in &self.locks {
            context.session.transaction.locks().acquire(tag, mode, Scope::Transaction)?;
        }
        Ok(self.stamp.is_current(context) && self.reuse.allows(values, context, context))
    }
}

impl Runnable {
    /// Plans `statement` past every cache.
    pub fn once(context: &Context, statement: &Statement) -> Result<Self> {
        let (analyzed, values) = context.analyze_inner(statement)?;
        Ok(Self { compiled: Compiled::new(context, analyzed, &values)?, values })
    }

    /// Checks that the plan may run, and takes its snapshot.
    pub fn start(&self, context: &Arc<Context>) -> Result<Execution> {
        self.compiled.write_command.map_or(Ok(()), |command| context.check_writable(command))?;
        Ok(context.execution(to_vectors(&self.compiled.parameter_types, &self.values)))
    }
}

pub(crate) fn to_vectors(types: &[Type], values: &[Datum]) -> Vec<Arc<Vector>> {
    types.iter().zip(values).map(|(ty, value)| Arc::new(value.to_vector(ty.layout()))).collect()
}

pub(super) fn result_columns(plan: &Plan) -> Option<Arc<[ResultColumn]>> {
    let column = |it: &Output| ResultColumn { origin: it.origin, ..ResultColumn::new(&it.name, it.ty) };
    plan.outputs.as_ref().map(|outputs| outputs.iter().map(column).collect())
}

pub(super) fn has_node(plan: &Plan, test: fn(&Operator) -> bool) -> bool {
    let mut is_found = false;
    plan.root.walk(&mut |node| is_found |= test(&node.op));
    is_found
}

fn holds_huge_constant(operator: &Operator) -> bool {
    let mut is_found = false;
    for expr in operator.exprs() {
        expr.walk(&mut |expr| {
            is_found |=
                expr.as_constant().and_then(Datum::bytes).is_some_and(|it| it.len() > MAX_CACHED_VALUE_BYTES);
        });
    }
    is_found
}

/// The name under which a read-only transaction refuses `plan`. It may write to temporary tables.
pub(crate) fn write_command(plan: &Plan) -> Option<&'static str> {
    let (mut writes, mut lock_mode) = (false, None);
    plan.root.walk(&mut |node| match &node.op {
        Operator::LockRows(rows) => {
            lock_mode =
                lock_mode.or(rows.locks.iter().find(|it| !it.source.table.is_temporary()).map(|it| it.mode));
        }
        op => writes |= op.written_table().is_some_and(|written| !written.table.is_temporary()),
    });
    (writes || lock_mode.is_some()).then_some(match (plan.command, lock_mode) {
        (Command::Insert, _) => "INSERT",
        (Command::Update, _) => "UPDATE",
        (Command::Delete, _) => "DELETE",
        (Command::Merge, _) => "MERGE",
        (Command::Call(_), _) => "CALL",
        (Command::Select, None) => "SELECT",
        (Command::Select, Some(RowLockMode::KeyShare)) => "SELECT FOR KEY SHARE",
        (Command::Select, Some(RowLockMode::Share)) => "SELECT FOR SHARE",
        (Command::Select, Some(RowLockMode::NoKeyUpdate)) => "SELECT FOR NO KEY UPDATE",
        (Command::Select, Some(RowLockMode::Update)) => "SELECT FOR UPDATE",
    })
}
