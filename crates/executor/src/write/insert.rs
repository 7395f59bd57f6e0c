//! INSERT.

use std::sync::Arc;

use stampede_base::usage::Use;
use stampede_base::{Result, RowId};
use stampede_catalog::TriggerEvent;
use stampede_plan::{self as plan, BoundTable, ColumnId, Node, Operator as Op};
use stampede_storage::{self as storage, Storage};
use stampede_vector::Batch;

use super::conflict::OnConflict;
use super::constraints::Constraints;
use super::generated::Generated;
use super::indexes::Indexes;
use super::input::{Portion, for_each_batch};
use super::returned::Returned;
use super::triggers::Triggers;
use super::watchers::Watchers;
use super::{Loader, RowError, row_id_vector};
use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::open_table;
use crate::stream::{Operator, Stream};

/// A table that takes whole rows.
pub(super) struct Destination {
    pub table: Arc<BoundTable>,
    pub handle: storage::Table,
    constraints: Constraints,
    pub indexes: Indexes,
    generated: Generated,
    pub triggers: Triggers,
    pub watchers: Option<Watchers>,
}

impl Destination {
    pub fn compile(storage: &Storage, table: &Arc<BoundTable>) -> Result<Self> {
        let handle = open_table(storage, &table.table)?;
        Ok(Self {
            constraints: Constraints::compile(table, table.checks.iter(), &table.columns)?,
            indexes: Indexes::compile(storage, table, &handle, table.indexes.iter(), &table.columns)?,
            generated: Generated::compile(table, None)?,
            triggers: Triggers::compile(table, TriggerEvent::Insert, &[])?,
            watchers: Watchers::compile(table, TriggerEvent::Insert, &[], &[])?,
            table: table.clone(),
            handle,
        })
    }

    /// Whether rows may be written by any thread, and in any order.
    pub fn takes_loads(&self) -> bool {
        self.table.rules.triggers.is_empty()
    }

    /// Readies rows to be stored: triggers, generated columns, and then checks. Where triggers see each row it takes
    /// only one, and gives none if they skip it.
    pub fn admit(&self, batch: Batch, context: &Context) -> Result<Option<Batch>, RowError> {
        let Some(mut batch) = self.triggers.before_row(None, batch, context)? else { return Ok(None) };
        self.generated.fill(&mut batch, context)?;
        self.constraints.check(&batch, |row| Ok(batch.slice(row..row + 1)), context)?;
        Ok(Some(batch))
    }

    /// Admits, stores and indexes rows. Gives them as they were stored, and `with_ids` their ids after that.
    pub fn insert(&self, batch: Batch, with_ids: bool, context: &Context) -> Result<Option<Batch>, RowError> {
        let Some(mut batch) = self.admit(batch, context)? else { return Ok(None) };
        let rows = self.store(&batch, context)?;
        self.index(&batch, &rows, context)?;
        batch.columns.extend(with_ids.then(|| Arc::new(row_id_vector(&rows))));
        Ok(Some(batch))
    }

    /// Queues the events of rows that were stored.
    pub fn note(&self, batch: &Batch, rows: &[RowId], context: &Context) -> Result<()> {
        let Some(watchers) = &self.watchers else { return Ok(()) };
        let watched = batch.project(watchers.columns.iter().copied());
        watchers.note(&watched, &watched, rows, &[], context)
    }

    /// Stores rows, without their index entries.
    pub fn store(&self, batch: &Batch, context: &Context) -> Result<Vec<RowId>> {
        context.transaction().check_can_change(&self.handle, context.snapshot())?;
        let mut rows = Vec::with_capacity(batch.rows);
        context.transaction().insert(&self.handle, batch, &mut rows)?;
        context.count(self.table.table.oid, Use::Inserted, batch.rows);
        Ok(rows)
    }

    /// Adds the entries of rows that were stored, and queues their events.
    pub fn index(&self, batch: &Batch, rows: &[RowId], context: &Context) -> Result<(), RowError> {
        self.indexes.insert(&self.indexes.entries(batch, context)?, batch, rows, context)?;
        Ok(self.note(batch, rows, context)?)
    }
}

struct Insert {
    input: Arc<dyn Operator>,
    destination: Arc<Destination>,
    method: Method,
}

enum Method {
    /// Gives these of the table's columns and its row id.
    Plain(Vec<usize>),
    /// Gives only a count. The input's Gather is left out, so that its workers store the rows too.
    Load {
        helpers: usize,
    },
    OnConflict(Box<OnConflict>),
}

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    insert: &plan::Insert,
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let destination = Arc::new(Destination::compile(compiler.storage, &insert.target)?);
    let mut input = &node.inputs[0];
    // A load stores its rows only when it has gathered some pages of them.
    let may_load = wanted.is_empty() && destination.takes_loads() && !compiler.takes_rows_in_turn;
    let method = match (&insert.on_conflict, &input.op) {
        (Some(clause), _) => {
            Method::OnConflict(Box::new(OnConflict::compile(compiler, insert, clause, wanted)?))
        }
        (None, op) if matches!(op, Op::Values { .. }) || !may_load => Method::Plain(positions(
            wanted.iter().copied(),
            &insert.target.all_columns().collect::<Vec<_>>(),
        )?),
        (None, &Op::Gather { workers }) if compiler.meters.is_none() => {
            input = &input.inputs[0];
            Method::Load { helpers: workers }
        }
        (None, _) => Method::Load { helpers: 0 },
    };
    Ok(Arc::new(Insert { input: compiler.compile(input, &insert.values)?, destination, method }))
}

impl Operator for Insert {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let mut returned = Returned::default();
        if let Method::Load { helpers } = self.method {
            let context = context.with_workers(helpers);
            let loader = Loader::start(self.destination.clone(), context.clone())?;
            let rows = loader.load(self.input.clone().open(&context)?, &context)?;
            returned.push(Batch::without_columns(rows as usize), &context)?;
            return Ok(Box::new(returned));
        }
        let destination = &self.destination;
        let on_update =
            if let Method::OnConflict(clause) = &self.method { clause.update_triggers() } else { None };
        let triggers = [&destination.triggers].into_iter().chain(on_update);
        triggers.clone().try_for_each(|triggers| triggers.begin_statement(context))?;
        for_each_batch(
            &self.input,
            Portion::AsGiven.unless_in_turn(destination.triggers.see_each_row()),
            context,
            |batch| {
                let outputs = if let Method::Plain(outputs) = &self.method {
                    let stored = destination.insert(batch, !outputs.is_empty(), context)?;
                    stored.map(|stored| stored.project(outputs.iter().copied()))
                } else if let Method::OnConflict(clause) = &self.method {
                    let admitted = destination.admit(batch, context)?;
                    admitted.map(|batch| clause.insert(destination, &batch, context)).transpose()?
                } else {
                    None
                };
                outputs.map_or(Ok(()), |outputs| returned.push(outputs, context))
            },
        )?;
        triggers.rev().try_for_each(|triggers| triggers.end_statement(context))?;
        Ok(Box::new(returned))
    }
}
