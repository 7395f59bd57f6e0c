//! CREATE INDEX, and the building of an index that it shares with REINDEX and the rewrites.

mod alter;
mod concurrently;
mod key;
mod operator_class;
mod reindex;

use std::sync::Arc;

pub(super) use key::{column_key, retype_key};
use stampede_base::progress::{self, Command};
use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, TOO_MANY_COLUMNS, UNDEFINED_OBJECT, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Oid, Result, TxnId};
use stampede_binder::{Condition, TableScope, column_name};
use stampede_catalog::{
    AccessMethod, Constraint, Deferral, Generated, Index, IndexKey, MAX_NAME_BYTES, Namespace, Object,
    Options, Persistence, Table,
};
use stampede_locks::Mode;
use stampede_syntax::ast;

use super::options::{index_options, new_options};
use super::place::no_such_access_method;
use super::{Ddl, is_not_a, stored_text};
use crate::schema::{cannot_open, is_system_catalog, not_supported_for};

/// An index that has no id or file yet.
#[derive(Clone, Default, PartialEq)]
pub(super) struct NewIndex {
    pub name: Option<String>,
    pub method: AccessMethod,
    pub keys: Vec<IndexKey>,
    /// What its name calls each key, if not by its column.
    pub key_names: Vec<Option<String>>,
    pub included: Vec<usize>,
    pub predicate: Option<String>,
    pub is_unique: bool,
    pub nulls_are_distinct: bool,
    pub constraint: Option<Constraint>,
    pub deferral: Deferral,
    pub options: Options,
    /// If one was asked for.
    pub tablespace: Option<Oid>,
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
            method: index.method,
            deferral: index.deferral,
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
            self.context.check_outside_block("CREATE INDEX CONCURRENTLY")?;
        }
        let mode = if create.concurrently { Mode::ShareUpdateExclusive } else { Mode::Share };
        let table = match self.catalog.lock_relation(&create.table, mode)? {
            Object::Table(table) if table.file.is_none() => return Err(is_system_catalog(&table.name)),
            Object::Table(table) => table,
            index @ Object::Index(_) => return Err(cannot_open(&index)),
            other => {
                let message = format!("cannot create index on relation \"{}\"", other.name());
                return Err(Error::new(WRONG_OBJECT_TYPE, message).detail(not_supported_for(&other)));
            }
        };
        self.context.check_not_in_use(table.oid, &table.name, "CREATE INDEX")?;
        self.hold_schema(&self.catalog.schema_name(table.schema))?;
        check_width(create.keys.len() + create.include.len())?;
        let method = access_method(create)?;
        let tablespace = self.tablespace_asked_for(create.tablespace.as_ref())?;
        let mut scope = self.scope(&table)?;
        let predicate = create.predicate.as_ref().map(|it| scope.condition(it, Condition::IndexPredicate));
        let new = NewIndex {
            name: create.name.as_ref().map(|name| name.name.clone()),
            predicate: predicate.transpose()?.map(|it| stored_text(&it, &scope)).transpose()?,
            options: new_options(&create.options, index_options(method))?,
            method,
            keys: create.keys.iter().map(|it| key::bind(it, method, &mut scope)).collect::<Result<_>>()?,
            key_names: create.keys.iter().map(|key| column_name(&key.expr)).collect(),
            included: create.include.iter().map(|it| key::included(it, &table)).collect::<Result<_>>()?,
            is_unique: create.unique,
            nulls_are_distinct: !create.nulls_not_distinct,
            constraint: None,
            tablespace,
            deferral: Deferral::NotDeferrable,
        };
        if !create.concurrently {
            return self.add_index(&table, new, &[], create.if_not_exists);
        }
        let Some(index) = self.define_index(&table, new, create.if_not_exists)? else { return Ok(()) };
        let _shown = progress::announce(Command::CreateIndexConcurrently, table.oid, index.oid);
        let start = self.catalog.savepoint();
        self.build_concurrently(&table, index)?;
        self.check_mentions_since(start)?;
        self.context.commit_and_continue()
    }

    /// Builds an index, and checks on the way that the columns `not_null` hold no NULL.
    pub(super) fn add_index(
        &self,
        table: &Table,
        new: NewIndex,
        not_null: &[usize],
        if_not_exists: bool,
    ) -> Result<()> {
        let Some(index) = self.define_index(table, new, if_not_exists)? else { return Ok(()) };
        let _shown = progress::announce(Command::CreateIndex, table.oid, Oid(0));
        self.build(table, index, not_null)
    }

    /// Gives an index its name, its id and an empty file. `None` if it is to be skipped.
    fn define_index(&self, table: &Table, new: NewIndex, if_not_exists: bool) -> Result<Option<Index>> {
        check_width(new.keys.len() + new.included.len())?;
        let name = match &new.name {
            Some(name) if self.claim_relation_name(table.schema, name, if_not_exists)? => name.clone(),
            Some(_) => return Ok(None),
            None => self.default_index_name(table, &new),
        };
        let mut columns = new.keys.iter().filter_map(IndexKey::column).chain(new.included.iter().copied());
        if columns.any(|position| table.columns[position].generated == Some(Generated::Virtual)) {
            let kind = new.constraint.map_or("indexes", |it| {
                if it == Constraint::Unique { "unique constraints" } else { "primary keys" }
            });
            return Err(Error::new(
                FEATURE_NOT_SUPPORTED,
                format!("{kind} on virtual generated columns are not supported"),
            ));
        }
        let NewIndex {
            keys, included, predicate, is_unique, nulls_are_distinct, constraint, options, ..
        } = new;
        let index = Index {
            oid: self.catalog.new_oid()?,
            schema: table.schema,
            name,
            table: table.oid,
            file: self.first_file(new.tablespace, persistence_of(table))?,
            keys,
            included,
            predicate,
            is_unique,
            nulls_are_distinct,
            constraint,
            options,
            method: new.method,
            is_clustered: false,
            deferral: new.deferral,
            built_by: TxnId(0),
        };
        Ok(Some(index))
    }

    /// Builds `index` again in a new file. The caller has the table to itself.
    pub(super) fn rebuild(&self, table: &Table, mut index: Index) -> Result<()> {
        index.file = self.catalog.replace_file(index.file, persistence_of(table))?;
        self.build(table, index, &[])
    }

    /// A table's columns, with one index and no checks.
    pub(super) fn scope_with(&self, table: &Table, index: &Index) -> Result<TableScope<'_>> {
        let table = Arc::new(Table { checks: Vec::new(), ..table.clone() });
        TableScope::new(&self.names, table, vec![Arc::new(index.clone())])
    }

    /// The caller has locked the index.
    pub(super) fn table_of(&self, index: &Index) -> Result<Arc<Table>> {
        match self.catalog.get(index.table) {
            Some(Object::Table(table)) => Ok(table),
            _ => Err(Error::internal(format!("index \"{}\" has no table", index.name))),
        }
    }

    /// Takes no lock.
    pub(super) fn index_of(&self, table: &Table, name: &str) -> Result<Arc<Index>> {
        let (code, message) = match self.catalog.find(Namespace::Relations(table.schema), name) {
            Some(Object::Index(index)) if index.table == table.oid => return Ok(index),
            Some(Object::Index(_)) => {
                (WRONG_OBJECT_TYPE, format!("\"{name}\" is not an index for table \"{}\"", table.name))
            }
            Some(other) => return Err(is_not_a(ast::ObjectKind::Index, &other)),
            None => {
                (UNDEFINED_OBJECT, format!("index \"{name}\" for table \"{}\" does not exist", table.name))
            }
        };
        Err(Error::new(code, message))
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
        adopt_present_collators(&mut index);
        if self.catalog.is_untouched(table)? {
            self.catalog.start_empty(&mut index)?;
        } else {
            index.built_by = self.context.session.transaction.assign_id()?;
            let _acting = self.catalog.maintain_as(table.owner);
            let _in_use = self.context.session.tables_in_use.add(&[table.oid].into());
            let scope = self.scope_with(table, &index)?;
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

/// A build encodes its keys with today's collators, whichever the index was made with.
fn adopt_present_collators(index: &mut Index) {
    index.keys.iter_mut().for_each(|key| key.order.collation = key.order.collation.up_to_date());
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

fn access_method(create: &ast::CreateIndex) -> Result<AccessMethod> {
    match create.access_method.as_ref().map_or("btree", |method| &method.name) {
        "btree" => return Ok(AccessMethod::BTree),
        "hash" => {}
        name @ ("gist" | "gin" | "spgist" | "brin") => {
            return Err(Error::unsupported(format!("index access method \"{name}\"")));
        }
        name => return Err(no_such_access_method(name)),
    }
    let refused = if !create.include.is_empty() {
        "included columns"
    } else if create.keys.iter().any(|key| key.descending.is_some()) {
        "ASC/DESC options"
    } else if create.keys.iter().any(|key| key.nulls_first.is_some()) {
        "NULLS FIRST/LAST options"
    } else {
        return Ok(AccessMethod::Hash);
    };
    Err(Error::new(FEATURE_NOT_SUPPORTED, format!("access method \"hash\" does not support {refused}")))
}
