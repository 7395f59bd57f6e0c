//! VACUUM and ANALYZE. Purge frees old versions by itself, so a VACUUM that is not FULL
//! only hurries it.

use std::sync::Arc;

use stampede_base::sqlstate::{
    DUPLICATE_COLUMN, FEATURE_NOT_SUPPORTED, LOCK_NOT_AVAILABLE, UNDEFINED_TABLE, WARNING, WRONG_OBJECT_TYPE,
};
use stampede_base::{Error, Result};
use stampede_catalog::{Object, Role, Table};
use stampede_locks::Mode;
use stampede_syntax::ast::{Ident, NamedOption, QualifiedName, VacuumTable};
use stampede_types::acl::Privileges;

use super::options::{boolean, unrecognized};
use super::{Ddl, inform, warn};

#[derive(Default)]
struct Visit {
    is_vacuum: bool,
    is_full: bool,
    analyzes: bool,
    is_verbose: bool,
    skips_locked: bool,
}

impl Ddl<'_> {
    pub(super) fn vacuum(&self, options: &[NamedOption], tables: &[VacuumTable]) -> Result<()> {
        let visit = Visit::parse(options, true)?;
        if !visit.analyzes && tables.iter().any(|table| !table.columns.is_empty()) {
            return Err(Error::new(
                FEATURE_NOT_SUPPORTED,
                "ANALYZE option must be specified when a column list is provided",
            ));
        }
        self.context.check_outside_block("VACUUM")?;
        self.visit(&visit, tables)?;
        self.context.session.engine.storage.purge()
    }

    pub(super) fn analyze(&self, options: &[NamedOption], tables: &[VacuumTable]) -> Result<()> {
        self.visit(&Visit::parse(options, false)?, tables)
    }

    /// Locks the table of a CLUSTER or a REINDEX.
    pub(super) fn lock_to_maintain(&self, name: &QualifiedName, mode: Mode) -> Result<Arc<Table>> {
        match self.catalog.lock_with(name, mode, Privileges::MAINTAIN)? {
            Object::Table(table) => Ok(table),
            other => {
                let message = format!("\"{}\" is not a table or materialized view", other.name());
                Err(Error::new(WRONG_OBJECT_TYPE, message))
            }
        }
    }

    /// For statements that pass over a relation with a warning. A database's owner may vacuum and analyze all of it.
    pub(super) fn may_maintain(&self, relation: &Object, verb: &str) -> bool {
        let may = self.catalog.require(relation, Privileges::MAINTAIN).is_ok()
            || verb != "cluster" && self.catalog.authority().acts_for(Role::DATABASE_OWNER);
        if !may {
            let table = relation.parent().and_then(|table| self.catalog.get(table));
            let message = format!(
                "permission denied to {verb} \"{}\", skipping it",
                table.as_ref().unwrap_or(relation).name()
            );
            warn(WARNING, message);
        }
        may
    }

    fn visit(&self, visit: &Visit, tables: &[VacuumTable]) -> Result<()> {
        let mut relations: Vec<(Object, &[Ident])> = Vec::new();
        for VacuumTable { name, columns } in tables {
            let relation =
                self.catalog.find_relation(name)?.ok_or_else(|| self.catalog.missing_relation(name))?;
            relations.push((relation, columns));
        }
        if tables.is_empty() {
            let is_table = |object: &&Object| matches!(object, Object::Table(table) if table.file.is_some());
            relations.extend(
                self.catalog.current().objects().filter(is_table).map(|table| (table.clone(), &[][..])),
            );
        }
        let commits = self.context.check_outside_block("ANALYZE").is_ok();
        for (relation, columns) in relations {
            self.visit_one(visit, &relation, columns, !tables.is_empty())?;
            if commits {
                self.context.commit_and_continue()?;
            }
        }
        Ok(())
    }

    fn visit_one(&self, visit: &Visit, relation: &Object, columns: &[Ident], is_named: bool) -> Result<()> {
        let (name, verb) = (relation.name(), if visit.is_vacuum { "vacuum" } else { "analyze" });

        if !self.may_maintain(relation, verb) {
            return Ok(());
        }
        let mode = if visit.is_full { Mode::AccessExclusive } else { Mode::ShareUpdateExclusive };
        if visit.skips_locked && !self.catalog.try_lock(relation, mode) {
            if is_named {
                warn(LOCK_NOT_AVAILABLE, format!("skipping {verb} of \"{name}\" --- lock not available"));
            }
            return Ok(());
        }
        match self.catalog.lock(relation, mode)? {
            Some(Object::Table(table)) if table.file.is_some() => {
                check_columns(&table, columns)?;
                if visit.is_verbose {
                    let doing = if visit.is_vacuum { "vacuuming" } else { "analyzing" };
                    inform(format!("{doing} \"{}.{name}\"", self.catalog.schema_name(table.schema)));
                }
                let analyzes =
                    visit.analyzes || visit.is_full && self.catalog.last_statistics(&table).is_some();
                let table = if visit.is_full { self.vacuum_full(&table)? } else { table };
                if visit.is_vacuum {
                    self.catalog.note_vacuum(&table);
                }
                if analyzes {
                    self.catalog.analyze(&table)?;
                }
            }
            None if is_named => {
                warn(UNDEFINED_TABLE, format!("skipping {verb} of \"{name}\" --- relation no longer exists"))
            }
            Some(Object::Table(_)) | None => {}
            Some(_) => warn(
                WARNING,
                format!("skipping \"{name}\" --- cannot {verb} non-tables or special system tables"),
            ),
        }
        Ok(())
    }
}

impl Visit {
    fn parse(options: &[NamedOption], is_vacuum: bool) -> Result<Self> {
        let mut visit = Self { is_vacuum, analyzes: !is_vacuum, ..Self::default() };
        for option in options {
            match &*option.name {
                "verbose" => visit.is_verbose = boolean(option)?,
                "skip_locked" => visit.skips_locked = boolean(option)?,
                "buffer_usage_limit" => {}
                _ if !is_vacuum => return Err(unrecognized("ANALYZE", option)),
                "analyze" => visit.analyzes = boolean(option)?,
                "full" => visit.is_full = boolean(option)?,
                "freeze"
                | "disable_page_skipping"
                | "process_main"
                | "process_toast"
                | "truncate"
                | "skip_database_stats"
                | "only_database_stats" => drop(boolean(option)?),
                "index_cleanup" | "parallel" => {}
                _ => return Err(unrecognized("VACUUM", option)),
            }
        }
        Ok(visit)
    }
}

/// A sample has every column, so a list of them is only checked.
fn check_columns(table: &Table, columns: &[Ident]) -> Result<()> {
    let mut is_listed = vec![false; table.columns.len()];
    for Ident { name, .. } in columns {
        if std::mem::replace(&mut is_listed[table.find_column(name)?], true) {
            let message = format!("column \"{name}\" of relation \"{}\" appears more than once", table.name);
            return Err(Error::new(DUPLICATE_COLUMN, message));
        }
    }
    Ok(())
}
