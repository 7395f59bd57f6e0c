//! The work on whole relations that both statements and the end of a transaction do.

use std::sync::Arc;

use stampede_base::sqlstate::FEATURE_NOT_SUPPORTED;
use stampede_base::{Error, Oid, Result, TxnId};
use stampede_catalog::{File, Index, Object, OnCommit, Persistence, Table};
use stampede_executor::{create_file, open_table};
use stampede_storage::FileId;

use super::parts::{generated_with, loses_only_parts, remove_parts};
use super::{SessionCatalog, TEMPORARY_ALIAS};

impl SessionCatalog {
    /// Oldest first.
    pub fn indexes_of(&self, table: Oid) -> Vec<Arc<Index>> {
        self.state().view.indexes_of(table).cloned().collect()
    }

    /// A table's indexes and the sequences that it owns, oldest first.
    pub fn children(&self, table: Oid) -> Vec<Object> {
        self.state().view.children(table).cloned().collect()
    }

    /// The tables whose foreign keys refer to `table`, oldest first.
    pub fn referencing(&self, table: Oid) -> Vec<Arc<Table>> {
        let view = &self.state().view;
        let tables = view.dependents(table).filter_map(|dependent| view.table(dependent.oid()));
        tables.filter(|it| it.foreign_keys.iter().any(|key| key.referenced_table == table)).cloned().collect()
    }

    pub fn is_temporary(&self, relation: Oid) -> bool {
        self.state().view.get(relation).is_some_and(Object::is_temporary)
    }

    pub fn new_file(&self, tablespace: Oid, persistence: Persistence) -> Result<File> {
        create_file(&self.transaction, tablespace, self.database().oid, persistence)
    }

    /// A new file in the same tablespace, to take the place of `old` if the transaction commits.
    pub fn replace_file(&self, old: File, persistence: Persistence) -> Result<File> {
        self.transaction.drop_file(FileId(old.id))?;
        self.new_file(old.tablespace, persistence)
    }

    /// Whether the table's file has never held a row.
    pub fn is_untouched(&self, table: &Table) -> Result<bool> {
        Ok(open_table(&self.store.storage, table)?.page_count() == 0)
    }

    /// Makes the new file of an index on an untouched table an empty tree. Unlike a build it needs no sync,
    /// and any snapshot may read the result.
    pub fn start_empty(&self, index: &mut Index) -> Result<()> {
        let storage = &self.store.storage;
        index.built_by = TxnId(0);
        stampede_btree::Tree::new(storage.pager(), &*storage.file(FileId(index.file.id))?).create()
    }

    /// Gives a table and its indexes new, empty files.
    pub fn truncate(&self, table: &Table) -> Result<()> {
        let file = table.file.map(|file| self.replace_file(file, file.persistence)).transpose()?;
        self.put(Object::Table(Arc::new(Table { file, ..table.clone() })));
        for index in self.indexes_of(table.oid) {
            let mut index =
                Index { file: self.replace_file(index.file, index.file.persistence)?, ..(*index).clone() };
            self.start_empty(&mut index)?;
            self.put(Object::Index(Arc::new(index)));
        }
        Ok(())
    }

    /// Drops everything in the session's temporary schema.
    pub fn drop_temporary(&self) -> Result<()> {
        let Some(schema) = self.find_schema(TEMPORARY_ALIAS) else { return Ok(()) };
        self.current().contents_of(schema).try_for_each(|object| self.remove(object.oid()))
    }

    pub(super) fn act_at_commit(&self, table: Oid) -> Result<()> {
        let Some(Object::Table(table)) = self.get(table) else { return Ok(()) };
        match table.on_commit {
            OnCommit::DeleteRows
                if let Some(other) =
                    self.referencing(table.oid).iter().find(|it| it.on_commit == OnCommit::PreserveRows) =>
            {
                let (other, table) = (&other.name, &table.name);
                let message = "unsupported ON COMMIT and foreign key combination";
                Err(Error::new(FEATURE_NOT_SUPPORTED, message).detail(format!(
                    "Table \"{other}\" references \"{table}\", but they do not have the same ON COMMIT \
                     setting."
                )))
            }
            OnCommit::DeleteRows if !self.is_untouched(&table)? => self.truncate(&table),
            OnCommit::Drop => self.drop_with_users(table.oid),
            _ => Ok(()),
        }
    }

    /// Only the session's own temporary objects can rest on a temporary table, so nothing is locked.
    fn drop_with_users(&self, table: Oid) -> Result<()> {
        let mut doomed = vec![table];
        while let Some(gone) = doomed.pop() {
            self.remove(gone)?;
            let catalog = self.current();
            doomed.extend(catalog.children(gone).map(Object::oid));
            for user in catalog.dependents(gone) {
                match user {
                    Object::Table(it) if it.on_commit == OnCommit::Drop => doomed.push(it.oid),
                    _ if loses_only_parts(user, gone) && generated_with(user, gone).is_empty() => {
                        let mut rest = user.clone();
                        remove_parts(&mut rest, gone, "")?;
                        self.put(rest);
                    }
                    Object::Table(_) | Object::Type(_) if !user.columns().is_empty() => {
                        return Err(Error::unsupported("ON COMMIT DROP for a table that a column rests on"));
                    }
                    _ => doomed.push(user.oid()),
                }
            }
        }
        Ok(())
    }
}
