//! Fills a new database with a copy of another. Its objects keep their ids, and get new files.

use std::sync::Arc;

use stampede_base::Result;
use stampede_catalog::{Database, File, Object};
use stampede_executor::create_file;
use stampede_locks::{Mode, Scope, Tag};
use stampede_storage::FileId;

use super::SessionCatalog;
use super::store::creation;

impl SessionCatalog {
    /// The caller has locked `template`, and no other session is in it.
    pub fn create_database(&self, database: Database, template: &Database) -> Result<()> {
        let (storage, mut pairs) = (&self.store.storage, Vec::new());
        let contents = self.contents_of(template.oid);
        for object in contents.objects().filter(|it| !self.store.is_built_in(it)) {
            let mut copy = object.clone();
            if let Some(old) = object.file() {
                // A session that has just left may still be rolling back.
                let tag = Tag::Relation { database: template.oid, relation: object.oid() };
                self.transaction.locks().acquire(tag, Mode::Share, Scope::Transaction)?;
                let tablespace =
                    if old.tablespace == template.tablespace { database.tablespace } else { old.tablespace };
                let new = create_file(&self.transaction, tablespace, database.oid, old.persistence)?;
                match storage.sequence_state(old.id) {
                    Some(state) => self.transaction.set_value(new.id, state)?,
                    None => pairs.push((FileId(old.id), FileId(new.id))),
                }
                set_file(&mut copy, new);
            }
            self.record(creation(database.oid, copy));
        }
        storage.duplicate_files(&pairs)?;
        self.put(Object::Database(Arc::new(database)));
        Ok(())
    }
}

fn set_file(relation: &mut Object, file: File) {
    match relation {
        Object::Table(it) => Arc::make_mut(it).file = Some(file),
        Object::Index(it) => Arc::make_mut(it).file = file,
        Object::Sequence(it) => Arc::make_mut(it).file = file,
        _ => {}
    }
}
