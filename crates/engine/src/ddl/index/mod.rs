//! CREATE INDEX and REINDEX.

mod key;

use std::sync::Arc;

pub(super) use key::{check_indexable, column_key};
use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, TOO_MANY_COLUMNS, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Result, Severity, TxnId, backend};
use stampede_binder::{Condition, TableScope, column_name};
use stampede_catalog::{
    Constraint, Index, IndexKey, MAX_NAME_BYTES, Namespace, Object, Options, Persistence, Table,
};
use stampede_locks::Mode;
use stampede_syntax::ast::{self, ObjectKind, ReindexTarget};

use super::options::{INDEX_OPTIONS, boolean, new_options, unrecognized};
use super::place::{check_tablespace, check_tablespace_named, no_such_access_method};
use super::{Ddl, is_not_a, notify, stored_text};
use crate::schema::{cannot_open, is_system_catalog, not_supported_for};

/// An index that has no id or file yet.
#[derive(Clone, Default, PartialEq)]
pub(super) struct NewIndex {
    pub name: Option<String>,
    pub keys: Vec<IndexKey>,
    /// What its name calls each key, if not by its column.
    pub key_names: Vec<Option<String>>,
    pub included: Vec<usize>,
    pub predicate: Option<String>,
    pub is_unique: bool,
    pub nulls_are_distinct: bool,
    pub constraint: Option<Constraint>,
    pub options: Options,
}

impl NewIndex {
    /// A copy for another table, whose columns are at `position_of` those of the index's own.
    pub fn like(index: &Index, position_of: impl Fn(usize) -> usize) -> Self {
        let Index { is_unique, nulls_are_distinct, constraint, .. } = *index;
        let moved = |key: &IndexKey| match key.column() {
            Some(position) => {
                IndexKey { source: stampede_catalog::KeySource::Column(position_of(position)), ..key.clone() }
            }
            None => key.clone(),
        };
        Self {
            keys: index.keys.iter().map(moved).collect(),
            included: index.included.iter().map(|&position| position_of(position)).collect(),
            predicate: index.predicate.clone(),
            options: index.options.clone(),
            is_unique,
            nulls_are_distinct,
            constraint,
            ..Self::default()
        }
    }

    /// The parts of its default name. A part that repeats is numbered.
    fn column_names(&self, table: &Table) -> Vec<String> {
        let keys =
            self.keys.iter().enumerate().map(|(at, key)| match (key.column(), self.key_names.get(at)) {
                (Some(position), _) => &*table.columns[position].name,
                (None, Some(Some(name))) => name,
                (None, _) => "expr",
            });
        let mut names: Vec<String> = Vec::new();
        for base in keys.chain(self.included.iter().map(|&position| &*table.columns[position].name)) {
            let numbered = (1_usize..).map(|number| number.to_string()).map(|number| {
                format!("{}{number}", &base[..base.floor_char_boundary(MAX_NAME_BYTES - number.len())])
            });
            names.extend(std::iter::once(base.to_owned()).chain(numbered).find(|name| !names.contains(name)));
        }
        names
    }
}

impl Ddl<'_> {
    pub(super) fn create_index(&self, create: &ast::CreateIndex) -> Result<()> {
        if create.concurrently {
            return Err(Error::unsupported("CREATE INDEX CONCURRENTLY"));
        }
        let table = match self.catalog.lock_relation(&create.table, Mode::Share)? {
            Object::Table(table) if table.file.is_none() => return Err(is_system_catalog(&table.name)),
            Object::Table(table) => table,
            index @ Object::Index(_) => return Err(cannot_open(&index)),
            other => {
                let message = format!("cannot create index on relation \"{}\"", other.name());
                return Err(Error::new(WRONG_OBJECT_TYPE, message).detail(not_supported_for(&other)));
            }
        };
        self.context.check_not_in_use(table.oid, &table.name, "CREATE INDEX")?;
        check_width(create.keys.len() + create.include.len())?;
        check_access_method(create.access_method.as_ref())?;
        check_tablespace(create.tablespace.as_ref())?;
        let mut scope = self.scope(&table)?;
        let predicate = create.predicate.as_ref().map(|it| scope.condition(it, Condition::IndexPredicate));
        let new = NewIndex {
            name: create.name.as_ref().map(|name| name.name.clone()),
            predicate: predicate.transpose()?.map(|it| stored_text(&it, &scope)).transpose()?,
            options: new_options(&create.options, INDEX_OPTIONS)?,
            keys: create.keys.iter().map(|it| key::bind(it, &mut scope)).collect::<Result<_>>()?,
            key_names: create.keys.iter().map(|key| column_name(&key.expr)).collect(),
            included: create.include.iter().map(|it| key::included(it, &table)).collect::<Result<_>>()?,
            is_unique: create.unique,
            nulls_are_distinct: !create.nulls_not_distinct,
            constraint: None,
        };
        self.add_index(&table, new, &[], create.if_not_exists)
    }

    /// Builds an index, and checks on the way that the columns `not_null` hold no NULL.
    pub(super) fn add_index(
        &self,
        table: &Table,
        new: NewIndex,
        not_null: &[usize],
        if_not_exists: bool,
    ) -> Result<()> {
        check_width(new.keys.len() + new.included.len())?;
        let name = match &new.name {
            Some(name) if self.claim_relation_name(table.schema, name, if_not_exists)? => name.clone(),
            Some(_) => return Ok(()),
            None => self.default_index_name(table, &new),
        };
        let NewIndex {
            keys, included, predicate, is_unique, nulls_are_distinct, constraint, options, ..
        } = new;
        let index = Index {
            oid: self.catalog.new_oid()?,
            schema: table.schema,
            name,
            table: table.oid,
            file: self.catalog.new_file(persistence_of(table))?,
            keys,
            included,
            predicate,
            is_unique,
            nulls_are_distinct,
            constraint,
            options,
            method: stampede_catalog::AccessMethod::BTree,
            is_clustered: false,
            deferral: Default::default(),
            built_by: TxnId(0),
        };
        self.build(table, index, not_null)
    }

    /// Builds `index` again in a new file. The caller has the table to itself.
    pub(super) fn rebuild(&self, table: &Table, mut index: Index) -> Result<()> {
        index.file = self.catalog.replace_file(index.file, persistence_of(table))?;
        self.build(table, index, &[])
    }

    pub(super) fn reindex(&self, reindex: &ast::Reindex) -> Result<()> {
        let is_verbose = reindex_is_verbose(&reindex.options)?;
        // Queries lock only the table, and the old file goes at commit.
        let mode = Mode::AccessExclusive;
        let indexes = match &reindex.target {
            ReindexTarget::Index(name) => match self.catalog.lock_relation(name, mode)? {
                Object::Index(index) => vec![index],
                other => return Err(is_not_a(ObjectKind::Index, &other)),
            },
            ReindexTarget::Table(name) => {
                let indexes = self.catalog.indexes_of(self.lock_table(name, mode)?.oid);
                if indexes.is_empty() {
                    notify(format!("table \"{}\" has no indexes to reindex", name.name));
                }
                indexes
            }
            many => return self.reindex_many(many, is_verbose),
        };
        indexes.iter().try_for_each(|index| self.reindex_one(index, is_verbose))
    }

    /// Commits after each index, so as to hold one table at a time.
    fn reindex_many(&self, target: &ReindexTarget, is_verbose: bool) -> Result<()> {
        let catalog = self.catalog.current();
        let relations: Vec<_> = match target {
            ReindexTarget::Schema(name) => {
                self.context.check_outside_block("REINDEX SCHEMA")?;
                catalog.objects_in(Namespace::Relations(self.hold_schema(&name.name)?.oid())).collect()
            }
            ReindexTarget::Database(Some(name)) | ReindexTarget::System(Some(name))
                if name.name != self.catalog.database().name =>
            {
                return Err(Error::new(
                    FEATURE_NOT_SUPPORTED,
                    "can only reindex the currently open database",
                ));
            }
            ReindexTarget::System(_) => return self.context.check_outside_block("REINDEX SYSTEM"),
            _ => {
                self.context.check_outside_block("REINDEX DATABASE")?;
                catalog.objects().collect()
            }
        };
        for index in relations.into_iter().filter(|relation| matches!(relation, Object::Index(_))) {
            if let Some(Object::Index(index)) = self.catalog.lock(index, Mode::AccessExclusive)? {
                self.reindex_one(&index, is_verbose)?;
            }
            self.context.commit_and_continue()?;
        }
        Ok(())
    }

    fn reindex_one(&self, index: &Index, is_verbose: bool) -> Result<()> {
        let Some(Object::Table(table)) = self.catalog.get(index.table) else { return Ok(()) };
        self.context.check_not_in_use(table.oid, &index.name, "REINDEX INDEX")?;
        self.rebuild(&table, index.clone())?;
        if is_verbose {
            backend::raise(
                Error::notice(format!("index \"{}\" was reindexed", index.name)).severity(Severity::Info),
            );
        }
        Ok(())
    }

    fn default_index_name(&self, table: &Table, new: &NewIndex) -> String {
        let names = new.column_names(table);
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        match new.constraint {
            Some(Constraint::PrimaryKey) => self.choose_relation_name(table, &[], "pkey"),
            Some(Constraint::Unique) => self.choose_relation_name(table, &names, "key"),
            None => self.choose_relation_name(table, &names, "idx"),
        }
    }

    /// Fills the index's new file, and puts the index in the catalog.
    fn build(&self, table: &Table, mut index: Index, not_null: &[usize]) -> Result<()> {
        if self.catalog.is_untouched(table)? {
            self.catalog.start_empty(&mut index)?;
        } else {
            index.built_by = self.context.session.transaction.assign_id()?;
            let table = Arc::new(Table { checks: Vec::new(), ..table.clone() });
            let scope = TableScope::new(&self.names, table, vec![Arc::new(index.clone())])?;
            stampede_executor::build_index(
                self.execution()?,
                scope.table(),
                &scope.table().indexes[0],
                not_null,
            )?;
        }
        self.catalog.put(Object::Index(Arc::new(index)));
        Ok(())
    }
}

pub(super) fn persistence_of(table: &Table) -> Persistence {
    table.file.map_or(Persistence::Permanent, |file| file.persistence)
}

fn check_width(columns: usize) -> Result<()> {
    if columns <= Index::MAX_COLUMNS {
        return Ok(());
    }
    Err(Error::new(
        TOO_MANY_COLUMNS,
        format!("cannot use more than {} columns in an index", Index::MAX_COLUMNS),
    ))
}

fn check_access_method(method: Option<&ast::Ident>) -> Result<()> {
    match method.map_or("btree", |method| &method.name) {
        "btree" => Ok(()),
        name @ ("hash" | "gist" | "gin" | "spgist" | "brin") => {
            Err(Error::unsupported(format!("index access method \"{name}\"")))
        }
        name => Err(no_such_access_method(name)),
    }
}

fn reindex_is_verbose(options: &[ast::NamedOption]) -> Result<bool> {
    let mut is_verbose = false;
    for option in options {
        match &*option.name {
            "verbose" => is_verbose = boolean(option)?,
            "concurrently" if boolean(option)? => return Err(Error::unsupported("REINDEX CONCURRENTLY")),
            "concurrently" => {}
            "tablespace" => {
                check_tablespace_named(&option.value.as_ref().map(ToString::to_string).unwrap_or_default())?
            }
            _ => return Err(unrecognized("REINDEX", option)),
        }
    }
    Ok(is_verbose)
}
