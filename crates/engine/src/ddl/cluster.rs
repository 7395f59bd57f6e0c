//! CLUSTER and VACUUM FULL: a table's newest rows are loaded into a new file, and its indexes are built again.
//!
//! A snapshot that is older than the rewrite goes on reading the old file, and may not write.

use std::sync::Arc;

use stampede_base::progress::{self, Command, Count};
use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, UNDEFINED_OBJECT};
use stampede_base::{Error, Oid, Result};
use stampede_binder::TableScope;
use stampede_catalog::{AccessMethod, Column, File, Index, Object, Table};
use stampede_executor::{Execution, Loader, maintenance_helpers, open_table};
use stampede_locks::Mode;
use stampede_plan::{Expr, Operator, Plan, SortKey};
use stampede_syntax::ast::{Ident, NamedOption, QualifiedName};

use super::options::{boolean, unrecognized};
use super::{Ddl, inform, scan_plan};
use crate::schema::is_system_catalog;

impl Ddl<'_> {
    pub(super) fn cluster(
        &self,
        options: &[NamedOption],
        name: Option<&QualifiedName>,
        index: Option<&Ident>,
    ) -> Result<()> {
        let is_verbose = options.iter().try_fold(false, |_, option| match &*option.name {
            "verbose" => boolean(option),
            _ => Err(unrecognized("CLUSTER", option)),
        })?;
        let Some(name) = name else { return self.cluster_all(is_verbose) };
        let table = self.lock_to_maintain(name, Mode::AccessExclusive)?;
        if table.file.is_none() {
            return Err(is_system_catalog(&table.name));
        }
        if index.is_some() {
            self.cluster_on(&table, index)?;
        }
        let index = self.clustered_index(table.oid).ok_or_else(|| {
            let message = format!("there is no previously clustered index for table \"{}\"", table.name);
            Error::new(UNDEFINED_OBJECT, message)
        })?;
        self.cluster_one(&table, &index, is_verbose)
    }

    /// Makes `name` the index that CLUSTER uses by default, or none.
    pub(super) fn cluster_on(&self, table: &Table, name: Option<&Ident>) -> Result<()> {
        let chosen = name.map(|name| self.index_to_cluster_on(table, &name.name)).transpose()?;
        for index in self.catalog.indexes_of(table.oid) {
            let is_clustered = chosen == Some(index.oid);
            if is_clustered != index.is_clustered {
                self.catalog.put(Object::Index(Arc::new(Index { is_clustered, ..(*index).clone() })));
            }
        }
        Ok(())
    }

    /// The caller has the table to itself.
    pub(super) fn vacuum_full(&self, table: &Table) -> Result<Arc<Table>> {
        self.context.check_not_in_use(table.oid, &table.name, "VACUUM")?;
        let _shown = progress::announce(Command::VacuumFull, table.oid, Oid(0));
        self.repack(table, None, None)
    }

    /// Commits after each table, so as to hold one at a time.
    fn cluster_all(&self, is_verbose: bool) -> Result<()> {
        self.context.check_outside_block("CLUSTER")?;
        for index in self.catalog.current().objects() {
            if matches!(index, Object::Index(index) if index.is_clustered)
                && self.may_maintain(index, "cluster")
                && let Some(Object::Index(index)) = self.catalog.lock(index, Mode::AccessExclusive)?
            {
                if index.is_clustered {
                    self.cluster_one(&*self.table_of(&index)?, &index, is_verbose)?;
                }
                self.context.commit_and_continue()?;
            }
        }
        Ok(())
    }

    fn cluster_one(&self, table: &Table, index: &Index, is_verbose: bool) -> Result<()> {
        self.context.check_not_in_use(table.oid, &table.name, "CLUSTER")?;
        if is_verbose {
            let schema = self.catalog.schema_name(table.schema);
            inform(format!("clustering \"{schema}.{}\" using sequential scan and sort", table.name));
        }
        let _shown = progress::announce(Command::Cluster, table.oid, index.oid);
        let was_sampled = self.catalog.last_statistics(table).is_some();
        let table = self.repack(table, Some(index), None)?;
        if was_sampled { self.catalog.analyze(&table) } else { Ok(()) }
    }

    fn clustered_index(&self, table: Oid) -> Option<Arc<Index>> {
        self.catalog.indexes_of(table).into_iter().find(|index| index.is_clustered)
    }

    fn index_to_cluster_on(&self, table: &Table, name: &str) -> Result<Oid> {
        let index = self.index_of(table, name)?;
        let message = if index.method != AccessMethod::BTree {
            format!("cannot cluster on index \"{name}\" because access method does not support clustering")
        } else if index.predicate.is_some() {
            format!("cannot cluster on partial index \"{name}\"")
        } else {
            return Ok(index.oid);
        };
        Err(Error::new(FEATURE_NOT_SUPPORTED, message))
    }

    /// Returns the table in its new file. Its columns keep their `missing` values, which the old file needs.
    pub(super) fn repack(
        &self,
        table: &Table,
        order: Option<&Index>,
        tablespace: Option<Oid>,
    ) -> Result<Arc<Table>> {
        let transaction = &self.context.session.transaction;
        let _acting = self.catalog.maintain_as(table.owner);
        let old = open_table(transaction.storage(), table)?;
        let renew = |old: File| self.catalog.new_file(tablespace.unwrap_or(old.tablespace), old.persistence);
        let new = Arc::new(Table { file: table.file.map(renew).transpose()?, ..table.clone() });
        let mut execution = self.execution()?;
        execution.settings.work_mem_bytes = execution.settings.maintenance_work_mem_bytes;
        progress::set(Count::TablePages, old.page_count().into());
        // A materialised view that is not populated may be rewritten, though not read.
        let readable = Table { materialized: None, ..table.clone() };
        let plan = self.reading_plan(&readable, order, &execution, old.page_count())?;
        let loader = Loader::new(self.scope(&without_rules(&new))?.table(), execution.clone())?;
        let rows = self.context.compile(&plan)?.load_into(execution, &loader)?;
        progress::set(Count::Rows, rows);
        transaction.next_command()?;

        transaction.retire_table(&old, &open_table(transaction.storage(), &new)?)?;
        self.catalog.put(Object::Table(new.clone()));
        for index in self.catalog.indexes_of(table.oid) {
            self.rebuild(&new, Arc::unwrap_or_clone(index))?;
            progress::add(Count::IndexesBuilt, 1);
        }
        Ok(new)
    }

    /// The planner is left out: a sort always beats following the index, and the workers are those of maintenance.
    fn reading_plan(
        &self,
        table: &Table,
        order: Option<&Index>,
        execution: &Execution,
        pages: u32,
    ) -> Result<Plan> {
        let scope: TableScope =
            order.map_or_else(|| self.scope(table), |index| self.scope_with(table, index))?;
        let bound = scope.table().clone();
        let value = |(position, column): (usize, &Column)| {
            if column.is_dropped { Expr::null(column.ty) } else { bound.column_expr(position) }
        };
        let keys = bound.indexes.iter().flat_map(|index| index.keys.iter().cloned());
        let mut plan = scan_plan(scope, table.columns.iter().enumerate().map(value).chain(keys).collect());
        if let Some((index, outputs)) = order.zip(plan.outputs.as_mut()) {
            let keys = outputs.drain(table.columns.len()..).zip(&index.keys);
            let keys =
                keys.map(|(output, key)| SortKey { column: output.column, order: key.order }).collect();
            plan.root = plan.root.then(Operator::Sort { keys, bound: Vec::new() });
        }
        if let workers @ 1.. = maintenance_helpers(execution, &bound, bound.indexes.first(), pages) {
            plan.root = plan.root.then(Operator::Gather { workers });
        }
        Ok(plan)
    }
}

/// Rows that are only moved fire no trigger, and are neither computed nor checked again.
fn without_rules(table: &Table) -> Table {
    let columns = table.columns.iter().map(|column| Column::new(&column.name, column.ty)).collect();
    Table { file: table.file, columns, ..Table::new(table.oid, table.schema, &table.name, table.owner) }
}
