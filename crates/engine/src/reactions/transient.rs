//! Relations that only some statements can name: transition tables, and those of the engine's own statements.

use std::sync::Arc;

use stampede_base::{Error, Oid, Result};
use stampede_binder::Parameters;
use stampede_catalog::{Column, Table};
use stampede_executor::{Execution, Isolation, Spool};
use stampede_vector::Batch;

use crate::context::Context;
use crate::plans::Compiled;

/// Its name hides any other relation's. Naming it takes no lock and needs no privilege.
#[derive(Clone)]
pub(crate) struct Transient {
    pub name: String,
    pub table: Arc<Table>,
    /// Absent where the name stands for a stored table, which the caller has locked.
    pub rows: Option<Arc<Spool>>,
}

impl Transient {
    pub fn of_rows(name: &str, columns: Vec<Column>, rows: Arc<Spool>) -> Self {
        let columns = columns.into_iter().map(|column| Column { generated: None, ..column }).collect();
        let table = Arc::new(Table { columns, ..Table::new(Oid(0), Oid(0), name, Oid(0)) });
        Self { name: name.into(), table, rows: Some(rows) }
    }

    pub fn of_table(name: &str, table: &Arc<Table>) -> Self {
        Self { name: name.into(), table: table.clone(), rows: None }
    }
}

/// A place to run the engine's own SQL over some transient relations.
pub(crate) struct TransientStatement(Arc<Context>);

impl TransientStatement {
    pub fn new(outer: &Context, relations: impl Into<Arc<[Transient]>>) -> Self {
        Self(Arc::new(outer.nested(outer.nesting.reacting(Some(relations.into())))))
    }

    /// For statements that search an index whatever the statistics say.
    pub fn avoiding_scans(&self) -> Self {
        let mut nesting = self.0.nesting.reacting(Some(self.0.nesting.transient().into()));
        nesting.avoids_scans = true;
        Self(Arc::new(self.0.nested(nesting)))
    }

    /// For statements that compare values by their text, in which no float may be rounded.
    pub fn with_exact_floats(&self) -> Self {
        let mut context = self.0.nested(self.0.nesting.reacting(Some(self.0.nesting.transient().into())));
        context.formats.extra_float_digits = 1;
        Self(Arc::new(context))
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.0
    }

    pub fn compile(&self, sql: &str) -> Result<Arc<Compiled>> {
        let parsed =
            stampede_syntax::parse(sql)?.statements.pop().ok_or_else(|| Error::internal("no statement"))?;
        let mut analyzed =
            self.0.analyze(&parsed.statement, Parameters::None).map_err(Error::without_offset)?;
        analyzed.bound.plan.needs.relations.clear();
        Compiled::new(&self.0, analyzed, &[])
    }

    /// Sees what the transaction's next statement would.
    pub fn execution(&self) -> Result<Execution> {
        self.0.session.transaction.next_command()?;
        Ok(self.0.execution(Vec::new()))
    }

    /// Sees all that has committed, whatever the isolation level.
    pub fn newest(&self) -> Result<Execution> {
        let execution = self.execution()?;
        Ok(Execution {
            snapshot: execution.transaction.in_place_of(&execution.snapshot),
            isolation: Isolation::ReadCommitted,
            ..execution
        })
    }

    /// Runs a statement once, on the newest rows, as far as its first batch.
    pub fn first_rows(&self, sql: &str, max_rows: usize) -> Result<Option<Batch>> {
        self.compile(sql)?.executable.open(self.newest()?)?.fetch(max_rows)
    }
}
