//! CREATE TABLE and ALTER TABLE.
//!
//! Both work through an [`Editor`]: a new table is an empty one to which columns and constraints are added.
//! Work on rows is skipped while the table has none.

mod alter;
mod column;
mod column_change;
mod constraint;
mod create;
mod key;
mod rows;

pub(super) use column::check_storable;
use std::sync::Arc;

pub(crate) use rows::scan_plan;
use stampede_base::sqlstate::UNDEFINED_COLUMN;
use stampede_base::{Error, Result};
use stampede_catalog::{Index, Object, Table};

use super::Ddl;

/// A table that the statement has locked, as the statement has changed it so far.
struct Editor<'a> {
    ddl: &'a Ddl<'a>,
    table: Table,
}

impl Editor<'_> {
    fn save(&self) {
        self.ddl.catalog.put(Object::Table(Arc::new(self.table.clone())));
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

    fn indexes(&self) -> Vec<Arc<Index>> {
        self.ddl.catalog.indexes_of(self.table.oid)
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

pub(crate) fn find_column(table: &Table, name: &str) -> Result<usize> {
    let missing = || {
        Error::new(
            UNDEFINED_COLUMN,
            format!("column \"{name}\" of relation \"{}\" does not exist", table.name),
        )
    };
    table.column_named(name).map(|(position, _)| position).ok_or_else(missing)
}

pub(super) fn is_system_column(name: &str) -> bool {
    matches!(name, "ctid" | "xmin" | "xmax" | "cmin" | "cmax" | "tableoid")
}
