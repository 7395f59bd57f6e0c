//! The sizes of relations and databases on disk.

use stampede_base::sqlstate::UNDEFINED_OBJECT;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{File, Object, Role};
use stampede_functions::DatabaseRef;
use stampede_locks::{Acquired, Mode, Scope};
use stampede_storage::FileId;
use stampede_types::acl::Privileges;

use super::SessionCatalog;

impl SessionCatalog {
    pub fn relation_size_bytes(&self, relation: Oid) -> Result<Option<u64>> {
        self.measure(relation, |relation| relation.file().map_or(0, |file| self.file_size_bytes(file)))
    }

    pub fn indexes_size_bytes(&self, table: Oid) -> Result<Option<u64>> {
        self.measure(table, |_| {
            self.indexes_of(table).iter().map(|index| self.file_size_bytes(index.file)).sum()
        })
    }

    pub fn database_size_bytes(&self, database: DatabaseRef) -> Result<u64> {
        let shared = self.shared();
        let oid = match database {
            DatabaseRef::Name(name) => self.database_named(name)?.oid(),
            DatabaseRef::Oid(oid) if matches!(shared.get(oid), Some(Object::Database(_))) => oid,
            DatabaseRef::Oid(oid) => {
                return Err(Error::new(UNDEFINED_OBJECT, format!("database with OID {oid} does not exist")));
            }
        };
        if let Some(database) = shared.get(oid).filter(|_| !self.authority().acts_for(Role::READ_ALL_STATS)) {
            self.require(database, Privileges::CONNECT)?;
        }
        let files = self.store.storage.pager().files();
        Ok(files.iter().filter(|file| file.spec().database == oid).map(|file| file.size_bytes()).sum())
    }

    /// Zero if the file has gone.
    pub fn file_pages(&self, file: File) -> u32 {
        self.store.storage.pager().file(FileId(file.id)).map_or(0, |file| file.page_count())
    }

    fn file_size_bytes(&self, file: File) -> u64 {
        self.store.storage.pager().file(FileId(file.id)).map_or(0, |file| file.size_bytes())
    }

    /// Holds a lock only while it measures, as PostgreSQL does.
    fn measure(&self, relation: Oid, size_bytes: impl Fn(&Object) -> u64) -> Result<Option<u64>> {
        let (locks, tag) = (self.transaction.locks(), self.lock_tag(relation));
        let acquired = locks.acquire(tag, Mode::AccessShare, Scope::Transaction)?;
        let measured =
            self.get(relation).filter(|object| object.schema().is_some()).map(|object| size_bytes(&object));
        if !matches!(acquired, Acquired::Already) {
            locks.release(tag, Mode::AccessShare, Scope::Transaction);
        }
        Ok(measured)
    }
}
