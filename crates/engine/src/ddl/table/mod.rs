//! CREATE TABLE and ALTER TABLE.
//!
//! Both work through an [`Editor`]: a new table is an empty one to which columns and constraints are added.
//! Work on rows is skipped while the table has none.

mod alter;
mod column;
mod column_change;
mod constraint;
mod create;
mod foreign_key;
mod generated;
mod key;
mod materialized;
mod reshape;
mod retype;
mod rows;
mod triggers;
mod tuning;

use std::sync::Arc;

pub(super) use column::{check_storable, collation_for};
pub(crate) use rows::scan_plan;
use stampede_base::{Error, Oid, Result};
use stampede_binder::TableScope;
use stampede_catalog::{Index, Object, Table, Validity};
use stampede_plan::Expr;
use stampede_syntax::ast::DropBehavior;
pub(super) use tuning::statistics_target;

use super::Ddl;

/// A table that the statement has locked, as the statement has changed it so far.
struct Editor<'a> {
    ddl: &'a Ddl<'a>,
    table: Table,
}

impl<'a> Editor<'a> {
    fn of(ddl: &'a Ddl<'a>, table: &Table) -> Self {
        Self { ddl, table: table.clone() }
    }

    fn save(&self) {
        self.ddl.catalog.put(self.as_object());
    }

    fn as_object(&self) -> Object {
        Object::Table(Arc::new(self.table.clone()))
    }

    /// Runs a step that reads or changes the table through the catalog.
    fn through_catalog(&mut self, step: impl FnOnce(&Ddl) -> Result<()>) -> Result<()> {
        self.save();
        step(self.ddl)?;
        if let Some(Object::Table(table)) = self.ddl.catalog.get(self.table.oid) {
            self.table = Arc::unwrap_or_clone(table);
        }
        Ok(())
    }

    /// Keeps the functions that are called meanwhile from changing the table. A running plan does so by itself,
    /// but constants are computed before it runs. The statement's own steps would be refused too.
    fn mark_in_use(&self) -> impl Drop + use<> {
        self.ddl.context.session.tables_in_use.add(&[self.table.oid].into())
    }

    fn indexes(&self) -> Vec<Arc<Index>> {
        self.ddl.catalog.indexes_of(self.table.oid)
    }

    /// Binds `indexes` and every check, enforced or not, for a change that their text must follow.
    fn scope_with_checks(&self, indexes: Vec<Arc<Index>>) -> Result<TableScope<'a>> {
        let mut table = self.table.clone();
        table.checks.iter_mut().for_each(|check| check.validity = Validity::Valid);
        TableScope::new(&self.ddl.names, Arc::new(table), indexes)
    }

    /// Says which table an error is about, in its fields.
    fn blame(&self, error: Error) -> Error {
        error.in_table(&self.ddl.catalog.schema_name(self.table.schema), &self.table.name)
    }

    /// `column "c" of relation "t"`, as most messages about a column begin.
    fn describe_column(&self, position: usize) -> String {
        format!("column \"{}\" of relation \"{}\"", self.table.columns[position].name, self.table.name)
    }
}

impl Ddl<'_> {
    /// For a table that is locked.
    pub(super) fn drop_column_of(&self, table: Oid, name: &str) -> Result<()> {
        let Some(Object::Table(table)) = self.catalog.get(table) else { return Ok(()) };
        let mut editor = Editor::of(self, &table);
        editor.drop_column(name, true, DropBehavior::Cascade).map(|()| editor.save())
    }

    pub(super) fn table_has_row_where(
        &self,
        table: &Table,
        condition: impl FnOnce(&mut TableScope) -> Result<Expr>,
    ) -> Result<bool> {
        Editor::of(self, table).has_row_where(condition)
    }
}
