//! INSERT.

use std::sync::Arc;

use stampede_base::{Result, RowId, backend};
use stampede_plan::{self as plan, BoundTable, ColumnId, Node, Operator as Op};
use stampede_storage::{self as storage, Storage};
use stampede_vector::Batch;

use super::conflict::OnConflict;
use super::constraints::Constraints;
use super::indexes::Indexes;
use super::returned::Returned;
use super::{Loader, RowError, row_id_vector};
use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::gather::in_order;
use crate::open_table;
use crate::stream::{ANY_ROWS, Operator, Stream};

/// A table that takes whole rows.
pub(super) struct Destination {
    pub table: Arc<BoundTable>,
    pub handle: storage::Table,
    constraints: Constraints,
    pub indexes: Indexes,
}

impl Destination {
    pub fn compile(storage: &Storage, table: &Arc<BoundTable>) -> Result<Self> {
        let handle = open_table(storage, &table.table)?;
        Ok(Self {
            constraints: Constraints::compile(table, table.checks.iter(), &table.columns)?,
            indexes: Indexes::compile(storage, table, &handle, table.indexes.iter(), &table.columns)?,
            table: table.clone(),
            handle,
        })
    }

    pub fn check(&self, batch: &Batch, context: &Context) -> Result<(), RowError> {
        self.constraints.check(batch, |row| Ok(batch.slice(row..row + 1)), context)
    }

    /// Stores rows, without their index entries.
    pub fn store(&self, batch: &Batch, context: &Context) -> Result<Vec<RowId>> {
        context.transaction().check_can_change(&self.handle, context.snapshot())?;
        let mut rows = Vec::with_capacity(batch.rows);
        context.transaction().insert(&self.handle, batch, &mut rows)?;
        Ok(rows)
    }

    pub fn index(&self, batch: &Batch, rows: &[RowId], context: &Context) -> Result<(), RowError> {
        self.indexes.insert(&self.indexes.entries(batch, context)?, batch, rows, context)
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
    let method = match (&insert.on_conflict, &input.op) {
        (Some(clause), _) => {
            Method::OnConflict(Box::new(OnConflict::compile(compiler, insert, clause, wanted)?))
        }
        (None, op) if matches!(op, Op::Values { .. }) || !wanted.is_empty() => Method::Plain(positions(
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
        let mut input = in_order(self.input.clone().open(context)?, context)?;
        while let Some(mut batch) = input.next(ANY_ROWS)? {
            backend::check_interrupts()?;
            self.destination.check(&batch, context)?;
            if let Method::OnConflict(on_conflict) = &self.method {
                returned.push(on_conflict.insert(&self.destination, &batch, context)?, context)?;
            } else if let Method::Plain(outputs) = &self.method {
                let rows = self.destination.store(&batch, context)?;
                self.destination.index(&batch, &rows, context)?;
                if !outputs.is_empty() {
                    batch.columns.push(Arc::new(row_id_vector(&rows)));
                }
                returned.push(batch.project(outputs.iter().copied()), context)?;
            }
        }
        Ok(Box::new(returned))
    }
}
