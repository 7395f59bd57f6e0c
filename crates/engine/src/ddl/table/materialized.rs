//! Materialised views: tables that keep the query which fills them.

use std::sync::Arc;

use stampede_base::sqlstate::{
    CARDINALITY_VIOLATION, FEATURE_NOT_SUPPORTED, OBJECT_NOT_IN_PREREQUISITE_STATE, SYNTAX_ERROR,
};
use stampede_base::{Error, Result};
use stampede_catalog::{Index, Materialized, Object, References, Table};
use stampede_executor::{Executable, Loader, Spool};
use stampede_locks::Mode;
use stampede_syntax::ast::{self, QualifiedName};
use stampede_syntax::quote_identifier;
use stampede_types::acl::Privileges;

use super::Editor;
use crate::ddl::Ddl;
use crate::ddl::index::persistence_of;
use crate::reactions::{Transient, TransientStatement};

impl Ddl<'_> {
    /// What a new table keeps of its query, if it is a materialised view.
    pub(super) fn materialized(&self, create: &ast::CreateTableAs) -> Result<Option<Materialized>> {
        let Some(sql) = &create.view_sql else { return Ok(None) };
        let mut references = References::default();
        let plan = stampede_binder::bind_definition(&create.source, &self.names, None, &mut references)?;
        let mut writes = false;
        plan.root.walk(&mut |node| writes |= node.op.written_table().is_some());
        let message = if writes {
            "materialized views must not use data-modifying statements in WITH"
        } else if self.hold_all(references.objects())? {
            "materialized views must not use temporary tables or views"
        } else if create.table.persistence != ast::Persistence::Permanent {
            "materialized views cannot be unlogged"
        } else {
            return Ok(Some(Materialized { sql: sql.clone(), references, is_populated: create.with_data }));
        };
        Err(Error::new(FEATURE_NOT_SUPPORTED, message))
    }

    pub(in crate::ddl) fn refresh(
        &self,
        name: &QualifiedName,
        concurrently: bool,
        with_data: bool,
    ) -> Result<()> {
        let relation = self.catalog.lock_with(
            name,
            if concurrently { Mode::Exclusive } else { Mode::AccessExclusive },
            Privileges::MAINTAIN,
        )?;
        let found = if let Object::Table(table) = &relation {
            table.materialized.as_ref().map(|it| (table, it))
        } else {
            None
        };
        let Some((table, view)) = found else {
            return Err(Error::new(
                FEATURE_NOT_SUPPORTED,
                format!("\"{}\" is not a materialized view", relation.name()),
            ));
        };
        if concurrently && !view.is_populated {
            let message = "CONCURRENTLY cannot be used when the materialized view is not populated";
            return Err(Error::new(FEATURE_NOT_SUPPORTED, message));
        } else if concurrently && !with_data {
            let message = "REFRESH options CONCURRENTLY and WITH NO DATA cannot be used together";
            return Err(Error::new(SYNTAX_ERROR, message));
        }
        self.context.check_not_in_use(table.oid, &table.name, "REFRESH MATERIALIZED VIEW")?;
        let _acting = self.catalog.maintain_as(table.owner);
        if concurrently {
            return self.apply_differences(table, view);
        }
        let mut editor = Editor::of(self, table);
        editor.table.materialized = Some(Materialized { is_populated: with_data, ..view.clone() });
        editor.table.file =
            table.file.map(|file| self.catalog.replace_file(file, persistence_of(table))).transpose()?;
        if with_data {
            let query = self.query_of(view)?;
            let execution = self.context.execution(Vec::new());
            query
                .load_into(execution.clone(), &Loader::new(self.scope(&editor.table)?.table(), execution)?)?;
        }
        editor.rebuild_indexes()?;
        editor.save();
        Ok(())
    }

    fn query_of(&self, view: &Materialized) -> Result<Executable> {
        let plan = stampede_binder::bind_recorded(&view.sql, &view.references, &self.names)?;
        self.context.compile(&self.context.optimize(plan)?)
    }

    /// Deletes and inserts only the rows that differ, so readers go on meanwhile.
    fn apply_differences(&self, table: &Arc<Table>, view: &Materialized) -> Result<()> {
        let is_plain_key = |it: &Arc<Index>| it.is_unique && it.expressions().next().is_none();
        let Some(key) = self.catalog.indexes_of(table.oid).into_iter().find(is_plain_key) else {
            let name = self.catalog.qualified_name(&Object::Table(table.clone()));
            return Err(Error::new(
                OBJECT_NOT_IN_PREREQUISITE_STATE,
                format!("cannot refresh materialized view \"{name}\" concurrently"),
            )
            .hint(
                "Create a unique index with no WHERE clause on one or more columns of the materialized view.",
            ));
        };
        let mut rows = Spool::new(self.context.spill_space());
        let sized = |batch: stampede_vector::Batch| Ok((batch.clone(), batch.memory_bytes()));
        let count = self
            .query_of(view)?
            .run(self.context.execution(Vec::new()), &sized, &mut |batch| rows.push(batch))?;
        let writable = Arc::new(Table { materialized: None, ..(**table).clone() });
        let relations = [
            Transient::of_rows("fresh", table.columns.clone(), Arc::new(rows)),
            Transient::of_table("kept", &writable),
        ];
        let statement = TransientStatement::new(self.context, relations).with_exact_floats();
        let is_same = sameness(table, &key);
        statement.first_rows(
            &format!("DELETE FROM kept WHERE NOT EXISTS (SELECT FROM fresh WHERE {is_same})"),
            1,
        )?;
        statement.first_rows(
            &format!(
                "INSERT INTO kept SELECT * FROM fresh WHERE NOT EXISTS (SELECT FROM kept WHERE {is_same})"
            ),
            1,
        )?;
        let kept = statement.first_rows("SELECT pg_catalog.count(*) FROM kept", 1)?;
        if kept.is_some_and(|kept| kept.columns[0].fixed::<u64>()[0] != count) {
            let message = format!(
                "new data for materialized view \"{}\" contains duplicate rows without any null columns",
                table.name
            );
            return Err(Error::new(CARDINALITY_VIOLATION, message));
        }
        Ok(())
    }
}

/// The condition that a row of `kept` and one of `fresh` have one key and read the same. Not every type has an `=`,
/// and some values that are equal can be told apart.
fn sameness(table: &Table, key: &Index) -> String {
    let names =
        key.keys.iter().filter_map(|key| key.column()).map(|at| quote_identifier(&table.columns[at].name));
    let keys: String = names.map(|name| format!("kept.{name} = fresh.{name} AND ")).collect();
    format!("{keys}ROW(kept.*)::pg_catalog.text = ROW(fresh.*)::pg_catalog.text")
}
