//! Verifies a whole data directory: the pages of every table, and that each index agrees with its table.

use std::sync::Arc;

use stampede_base::backend::Backend;
use stampede_base::sqlstate::FEATURE_NOT_SUPPORTED;
use stampede_base::{Error, Pid, Result, Severity};
use stampede_binder::TableScope;
use stampede_catalog::{Object, Table};
use stampede_executor::{check_index, open_table};
use stampede_locks::Mode;

use crate::Engine;
use crate::context::{Context, SessionState};
use crate::ddl::scan_plan;

/// What [`Engine::check`] looked at, and what it found.
#[derive(Debug, Default)]
pub struct Report {
    pub tables: u64,
    pub indexes: u64,
    pub rows: u64,
    /// The first fault of each damaged table or index.
    pub problems: Vec<String>,
}

impl Engine {
    /// Checks every database. Other sessions may go on, but cannot write to the table being checked.
    pub fn check(self: &Arc<Self>) -> Result<Report> {
        if self.storage.is_in_recovery() {
            self.hold_replay()?;
        }
        let mut report = Report::default();
        report.note("the catalog", self.catalogs.check())?;
        for database in
            self.catalogs.shared().objects().filter(|object| matches!(object, Object::Database(_)))
        {
            let session = SessionState::inspect(self, database.name())?;
            let _installed = session.backend.install();
            for table in session.catalog.current().objects().filter(|object| object.kind_name() == "table") {
                if let Some(Object::Table(table)) = session.catalog.lock(table, Mode::Share)? {
                    report.check_table(&Arc::new(Context::new(&session, 0, false)), &table)?;
                }
                session.rollback()?;
            }
        }
        Ok(report)
    }

    /// The check of an index takes every entry for a committed one.
    fn hold_replay(&self) -> Result<()> {
        self.replication.pause_now()?;
        let snapshot = self.storage.connect(&Backend::new(Pid(0))).snapshot();
        if snapshot.running_ids().is_empty() && snapshot.upper_id() == self.storage.next_transaction_id() {
            return Ok(());
        }
        Err(Error::unsupported("checking a standby in the middle of its primary's transactions"))
    }
}

impl Report {
    fn check_table(&mut self, context: &Arc<Context>, table: &Arc<Table>) -> Result<()> {
        let catalog = &context.session.catalog;
        let describe = |relation: Object| {
            format!(
                "{} {} in database {}",
                relation.kind_name(),
                catalog.qualified_name(&relation),
                catalog.database().name
            )
        };
        self.tables += 1;
        let Some(rows) =
            self.note(&describe(Object::Table(table.clone())), count_checked_rows(context, table))?
        else {
            return Ok(());
        };
        self.rows += rows;
        for index in catalog.indexes_of(table.oid) {
            let names = context.names();
            let checked = TableScope::new(&names, table.clone(), vec![index.clone()]).and_then(|scope| {
                check_index(context.execution(Vec::new()), scope.table(), &scope.table().indexes[0])
            });
            self.indexes += 1;
            self.note(&describe(Object::Index(index)), checked)?;
        }
        Ok(())
    }

    /// Records a failure as a problem with `subject`, unless it means that the check itself cannot go on.
    fn note<T>(&mut self, subject: &str, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            // A standby has nothing of an unlogged table.
            Err(error) if error.code == FEATURE_NOT_SUPPORTED => Ok(None),
            Err(error) if error.severity != Severity::Fatal => {
                self.problems.push(format!("{subject}: {}", error.message));
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }
}

fn count_checked_rows(context: &Arc<Context>, table: &Arc<Table>) -> Result<u64> {
    let (storage, names) = (&context.session.engine.storage, context.names());
    storage.check_table(&open_table(storage, table)?)?;
    let plan = scan_plan(TableScope::new(&names, table.clone(), Vec::new())?, Vec::new());
    context.compile(&plan)?.run(context.execution(Vec::new()), &|_| Ok(((), 0)), &mut |()| Ok(()))
}
