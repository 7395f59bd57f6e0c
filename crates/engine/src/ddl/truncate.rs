//! TRUNCATE, which gives tables new and empty files.

use std::sync::Arc;

use stampede_base::sqlstate::FEATURE_NOT_SUPPORTED;
use stampede_base::{Error, Result};
use stampede_binder::TableScope;
use stampede_catalog::{Object, Table};
use stampede_executor::truncate_with_triggers;
use stampede_locks::Mode;
use stampede_syntax::ast::{DropBehavior, ObjectKind, QualifiedName, SequenceOption};
use stampede_types::acl::Privileges;

use super::{Ddl, is_not_a, notify};

impl Ddl<'_> {
    pub(super) fn truncate(
        &self,
        names: &[QualifiedName],
        restarts_identity: bool,
        behavior: DropBehavior,
    ) -> Result<()> {
        let mut tables = Vec::<Arc<Table>>::new();
        for name in names {
            let table = super::stored_table(self.catalog.lock_with(
                name,
                Mode::AccessExclusive,
                Privileges::TRUNCATE,
            )?)?;
            if table.materialized.is_some() {
                return Err(is_not_a(ObjectKind::Table, &Object::Table(table)));
            } else if tables.iter().all(|known| known.oid != table.oid) {
                tables.push(table);
            }
        }
        self.add_referencing(&mut tables, behavior)?;
        tables
            .iter()
            .try_for_each(|table| self.context.check_not_in_use(table.oid, &table.name, "TRUNCATE"))?;
        let with_triggers = tables.iter().filter(|table| !table.triggers.is_empty());
        let bound = with_triggers
            .map(|table| Ok(TableScope::new(&self.names, table.clone(), Vec::new())?.table().clone()));
        truncate_with_triggers(
            &bound.collect::<Result<Vec<_>>>()?,
            self.context.execution(Vec::new()),
            &mut || tables.iter().try_for_each(|table| self.empty(table, restarts_identity)),
        )
    }

    /// A table can be emptied only along with all that refer to it.
    fn add_referencing(&self, tables: &mut Vec<Arc<Table>>, behavior: DropBehavior) -> Result<()> {
        let mut explored = 0;
        while let Some(table) = tables.get(explored).cloned() {
            explored += 1;
            for other in self.catalog.referencing(table.oid) {
                if tables.iter().any(|known| known.oid == other.oid) {
                    continue;
                } else if behavior == DropBehavior::Restrict {
                    return Err(Error::new(
                        FEATURE_NOT_SUPPORTED,
                        "cannot truncate a table referenced in a foreign key constraint",
                    )
                    .detail(format!("Table \"{}\" references \"{}\".", other.name, table.name))
                    .hint(format!(
                        "Truncate table \"{}\" at the same time, or use TRUNCATE ... CASCADE.",
                        other.name
                    )));
                } else if let Some(Object::Table(other)) =
                    self.catalog.lock(&Object::Table(other), Mode::AccessExclusive)?
                {
                    self.catalog.require(&Object::Table(other.clone()), Privileges::TRUNCATE)?;
                    notify(format!("truncate cascades to table \"{}\"", other.name));
                    tables.push(other);
                }
            }
        }
        Ok(())
    }

    fn empty(&self, table: &Table, restarts_identity: bool) -> Result<()> {
        // A BEFORE trigger may have changed its definition.
        let Some(Object::Table(table)) = self.catalog.get(table.oid) else { return Ok(()) };
        self.catalog.truncate(&table)?;
        for child in self.catalog.children(table.oid).iter().filter(|_| restarts_identity) {
            if let Some(Object::Sequence(sequence)) = self.catalog.lock(child, Mode::AccessExclusive)? {
                self.catalog.require_owner(child)?;
                self.change_sequence(&sequence, &[SequenceOption::Restart(None)])?;
            }
        }
        Ok(())
    }
}
