//! REINDEX. Queries go on meanwhile, and read the old file until the new one is committed.

use std::sync::Arc;

use stampede_base::progress::{self, Command};
use stampede_base::sqlstate::FEATURE_NOT_SUPPORTED;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Index, Namespace, Object, Role};
use stampede_executor::{open_index, open_table};
use stampede_locks::{Mode, Scope};
use stampede_syntax::ast::{self, ObjectKind, ReindexTarget};
use stampede_types::acl::Privileges;

use crate::ddl::options::{boolean, unrecognized};
use crate::ddl::{Ddl, inform, is_not_a, notify};

#[derive(Clone, Copy, Default)]
struct Manner {
    is_verbose: bool,
    is_concurrent: bool,
    /// Where the indexes move to.
    tablespace: Option<Oid>,
}

impl Manner {
    fn parse(ddl: &Ddl, options: &[ast::NamedOption]) -> Result<Self> {
        let mut manner = Self::default();
        for option in options {
            match &*option.name {
                "verbose" => manner.is_verbose = boolean(option)?,
                "concurrently" => manner.is_concurrent = boolean(option)?,
                "tablespace" => {
                    let name = option.value.as_ref().map(ToString::to_string).unwrap_or_default();
                    manner.tablespace = Some(ddl.catalog.tablespace_named(&name)?.oid());
                }
                _ => return Err(unrecognized("REINDEX", option)),
            }
        }
        Ok(manner)
    }

    fn table_lock(self) -> Mode {
        if self.is_concurrent { Mode::ShareUpdateExclusive } else { Mode::Share }
    }
}

impl Ddl<'_> {
    pub(in crate::ddl) fn reindex(&self, reindex: &ast::Reindex) -> Result<()> {
        let manner = Manner::parse(self, &reindex.options)?;
        if manner.is_concurrent {
            self.context.check_outside_block("REINDEX CONCURRENTLY")?;
        }
        let indexes = match &reindex.target {
            ReindexTarget::Index(name) => {
                let missing = || self.catalog.missing_relation(name);
                let relation = self.catalog.find_relation(name)?.ok_or_else(missing)?;
                let Object::Index(index) = &relation else {
                    return Err(is_not_a(ObjectKind::Index, &relation));
                };
                self.catalog.require(&relation, Privileges::MAINTAIN)?;
                return self.reindex_one(index, manner)?.then_some(()).ok_or_else(missing);
            }
            ReindexTarget::Table(name) => self.indexes_to_renew(name, manner)?,
            many => {
                // Each is committed, so as to hold one table at a time.
                return self.indexes_in(many, manner)?.iter().try_for_each(|index| {
                    self.reindex_one(index, manner)?;
                    self.context.commit_and_continue()
                });
            }
        };
        indexes.iter().try_for_each(|index| self.reindex_one(index, manner).map(drop))
    }

    /// Drops an index's file at commit, but not from under its readers. Writers are locked out.
    pub(super) fn retire(&self, index: &Index) -> Result<()> {
        let (transaction, table) = (&self.context.session.transaction, self.table_of(index)?);
        let storage = transaction.storage();
        transaction.retire_index(&open_index(storage, index, &open_table(storage, &table)?)?)
    }

    fn indexes_to_renew(&self, name: &ast::QualifiedName, manner: Manner) -> Result<Vec<Arc<Index>>> {
        let table = self.lock_to_maintain(name, manner.table_lock())?;
        if table.file.is_none() {
            return manner.is_concurrent.then(catalogs_are_not_concurrent).map_or(Ok(Vec::new()), Err);
        }
        let indexes = self.catalog.indexes_of(table.oid);
        if indexes.is_empty() {
            let what = if manner.is_concurrent { "that can be reindexed concurrently" } else { "to reindex" };
            notify(format!("table \"{}\" has no indexes {what}", name.name));
        }
        Ok(indexes)
    }

    fn indexes_in(&self, target: &ReindexTarget, manner: Manner) -> Result<Vec<Arc<Index>>> {
        let catalog = self.catalog.current();
        let as_index =
            |object: &Object| if let Object::Index(index) = object { Some(index.clone()) } else { None };
        match target {
            ReindexTarget::Schema(name) => {
                self.context.check_outside_block("REINDEX SCHEMA")?;
                let schema = self.schema_named(&name.name)?;
                self.require_keeper(&schema)?;
                Ok(catalog.objects_in(Namespace::Relations(schema.oid())).filter_map(as_index).collect())
            }
            ReindexTarget::System(_) if manner.is_concurrent => Err(catalogs_are_not_concurrent()),
            ReindexTarget::Database(Some(name)) | ReindexTarget::System(Some(name))
                if name.name != self.catalog.database().name =>
            {
                Err(Error::new(FEATURE_NOT_SUPPORTED, "can only reindex the currently open database"))
            }
            ReindexTarget::System(_) => {
                self.context.check_outside_block("REINDEX SYSTEM").map(|()| Vec::new())
            }
            _ => {
                self.context.check_outside_block("REINDEX DATABASE")?;
                self.require_keeper(&self.catalog.database_named(&self.catalog.database().name)?)?;
                Ok(catalog.objects().filter_map(as_index).collect())
            }
        }
    }

    /// Who may rebuild everything in a schema or a database.
    fn require_keeper(&self, container: &Object) -> Result<()> {
        if self.catalog.authority().acts_for(Role::MAINTAIN) {
            Ok(())
        } else {
            self.catalog.require_owner(container)
        }
    }

    /// Returns false if the index was dropped while its lock was awaited.
    fn reindex_one(&self, index: &Index, manner: Manner) -> Result<bool> {
        let Some(index) = self.lock_to_renew(index.table, index.oid, manner)? else { return Ok(false) };
        let (table, transaction) = (self.table_of(&index)?, &self.context.session.transaction);
        self.context.check_not_in_use(table.oid, &index.name, "REINDEX INDEX")?;
        let file = match manner.tablespace {
            Some(_) => self.first_file(manner.tablespace, index.file.persistence)?,
            None => self.catalog.new_file(index.file.tablespace, index.file.persistence)?,
        };
        let renewed = Index { file, ..(*index).clone() };
        if manner.is_concurrent {
            let _shown = progress::announce(Command::ReindexConcurrently, table.oid, index.oid);
            self.build_concurrently(&table, renewed)?;
            self.retire(&index)?;
            self.context.commit_and_continue()?;
            // One wait frees the old file. PostgreSQL has two, and scripts may count on whom they outlast.
            self.outlast_readers(table.oid)?;
            self.outlast_readers(table.oid)?;
            transaction.storage().remove_retired()?;
        } else {
            let _shown = progress::announce(Command::Reindex, table.oid, index.oid);
            self.build(&table, renewed, &[])?;
            self.retire(&index)?;
        }
        if manner.is_verbose {
            inform(format!("index \"{}\" was reindexed", index.name));
        }
        Ok(true)
    }

    /// SHARE does not conflict with itself, so the index has a lock of its own. Queries don't take that one.
    fn lock_to_renew(&self, table: Oid, index: Oid, manner: Manner) -> Result<Option<Arc<Index>>> {
        let own = if manner.is_concurrent { Mode::ShareUpdateExclusive } else { Mode::AccessExclusive };
        for (relation, mode) in [(table, manner.table_lock()), (index, own)] {
            let locks = self.context.session.transaction.locks();
            locks.acquire(self.catalog.lock_tag(relation), mode, Scope::Transaction)?;
        }
        Ok(if let Some(Object::Index(index)) = self.catalog.get(index) { Some(index) } else { None })
    }
}

fn catalogs_are_not_concurrent() -> Error {
    Error::new(FEATURE_NOT_SUPPORTED, "cannot reindex system catalogs concurrently")
}
