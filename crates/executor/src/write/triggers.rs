//! The triggers of one kind of write to a table, other than those that follow each row.

use std::sync::Arc;

use stampede_base::Result;
use stampede_catalog::{Deferral, TriggerEvent, TriggerTiming};
use stampede_eval::{NoSubqueries, Predicate};
use stampede_plan::{BoundTable, BoundTrigger};
use stampede_vector::Batch;

use crate::context::Context;
use crate::events::{Duty, Reaction, TriggerCall};

pub(super) struct Triggers {
    table: Arc<BoundTable>,
    event: TriggerEvent,
    /// Each a position among the table's triggers, and its condition.
    before_statement: Vec<(usize, Predicate)>,
    /// BEFORE or INSTEAD OF.
    each_row: Vec<(usize, Predicate)>,
    after_statement: Vec<(Arc<Reaction>, Predicate)>,
}

/// Whether a trigger is for this write. `listed` has the columns that an update names or generates.
pub(super) fn applies(bound: &BoundTrigger, event: TriggerEvent, listed: &[usize]) -> bool {
    let columns = &bound.trigger.columns;
    bound.trigger.events.contains(&event)
        && (event != TriggerEvent::Update
            || columns.is_empty()
            || columns.iter().any(|it| listed.contains(it)))
}

impl Triggers {
    pub fn compile(table: &Arc<BoundTable>, event: TriggerEvent, listed: &[usize]) -> Result<Self> {
        let (mut before_statement, mut each_row, mut after_statement) = (Vec::new(), Vec::new(), Vec::new());
        for (position, bound) in
            table.rules.triggers.iter().enumerate().filter(|(_, it)| applies(it, event, listed))
        {
            let input = [&table.rules.old_columns[..], &table.columns].concat();
            let condition = Predicate::compile(bound.condition.as_slice(), &input, &mut NoSubqueries)?;
            match (bound.trigger.for_each_row, bound.trigger.timing) {
                (true, TriggerTiming::After) => {}
                (true, _) => each_row.push((position, condition)),
                (false, TriggerTiming::After) => {
                    let reaction = Reaction {
                        object: bound.trigger.oid,
                        duty: Duty::StatementTrigger(event),
                        table: table.table.oid,
                        deferral: Deferral::NotDeferrable,
                        layouts: Vec::new(),
                    };
                    after_statement.push((Arc::new(reaction), condition));
                }
                (false, _) => before_statement.push((position, condition)),
            }
        }
        Ok(Self { table: table.clone(), event, before_statement, each_row, after_statement })
    }

    /// Whether [`Triggers::before_row`] has anything to do.
    pub fn see_each_row(&self) -> bool {
        !self.each_row.is_empty()
    }

    #[inline]
    pub fn begin_statement(&self, context: &Context) -> Result<()> {
        for (position, condition) in &self.before_statement {
            let oid = self.table.rules.triggers[*position].trigger.oid;
            if context.events()?.is_first_beginning(oid, self.event) && holds_alone(condition, context)? {
                self.call(*position, None, None, context)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn end_statement(&self, context: &Context) -> Result<()> {
        for (reaction, condition) in &self.after_statement {
            if holds_alone(condition, context)? {
                context.note_events(reaction, &Batch::without_columns(1))?;
            }
        }
        Ok(())
    }

    /// Takes one whole row: the new one, or for a delete the old one again. Gives it back as the triggers left it,
    /// unless one of them skipped it.
    pub fn before_row(
        &self,
        old: Option<&Batch>,
        mut row: Batch,
        context: &Context,
    ) -> Result<Option<Batch>> {
        for (position, condition) in &self.each_row {
            if !condition.is_empty() {
                let both =
                    Batch { columns: [&old.unwrap_or(&row).columns[..], &row.columns].concat(), rows: 1 };
                if condition.select(&both, context)?.is_empty() {
                    continue;
                }
            }
            let new = Some(&row).filter(|_| self.event != TriggerEvent::Delete);
            match self.call(*position, old, new, context)? {
                None => return Ok(None),
                Some(changed) if new.is_some() => row = changed,
                Some(_) => {}
            }
        }
        Ok(Some(row))
    }

    fn call(
        &self,
        position: usize,
        old: Option<&Batch>,
        new: Option<&Batch>,
        context: &Context,
    ) -> Result<Option<Batch>> {
        let (table, trigger) = (&*self.table.table, &self.table.rules.triggers[position].trigger);
        context.execution.host.call_trigger(&TriggerCall { table, trigger, event: self.event, old, new })
    }
}

/// The condition of a statement's trigger reads no column.
fn holds_alone(condition: &Predicate, context: &Context) -> Result<bool> {
    Ok(!condition.select(&Batch::without_columns(1), context)?.is_empty())
}

/// Runs `truncate` between the tables' TRUNCATE triggers.
pub fn truncate_with_triggers(
    tables: &[Arc<BoundTable>],
    execution: crate::Execution,
    truncate: &mut dyn FnMut() -> Result<()>,
) -> Result<()> {
    let context = Context::for_writes_to(tables, execution);
    let all = tables.iter().map(|table| Triggers::compile(table, TriggerEvent::Truncate, &[]));
    let all = all.collect::<Result<Vec<_>>>()?;
    all.iter().try_for_each(|triggers| triggers.begin_statement(&context))?;
    truncate()?;
    all.iter().try_for_each(|triggers| triggers.end_statement(&context))?;
    context.react()
}
