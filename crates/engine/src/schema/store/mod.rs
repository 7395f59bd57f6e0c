//! The committed catalogs of all databases.

pub(super) mod changes;
pub(super) mod published;
pub(super) mod replayed;
pub(super) mod rows;
pub(super) mod statistics;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use stampede_base::backend::Backend;
use stampede_base::sqlstate::PROGRAM_LIMIT_EXCEEDED;
use stampede_base::{Error, Oid, Pid, Result, RowId, TxnId};
use stampede_catalog::{
    AclClass, Catalog, Database, Extension, FIRST_USER_OID, Grants, Object, PG_CATALOG_SCHEMA, PUBLIC_SCHEMA,
    Role, Schema,
};
use stampede_locks::{Mode, Scope};
use stampede_storage::{Snapshot, Storage, Transaction};
use stampede_types::Type;
use stampede_types::acl::{AclItem, PUBLIC, Privileges};

use self::changes::Change;
use self::published::Published;
use self::rows::{CatalogRows, Key, RowKind};
use self::statistics::StatisticsStore;
use super::lookup::{object_tag, role_named};
use super::{FIRST_ROLE, PLPGSQL_EXTENSION, SHARED, class};

pub(crate) const FIRST_DATABASE: Oid = Oid(5);
pub(crate) const TEMPLATE0: Oid = Oid(4);
pub(crate) const TEMPLATE1: Oid = Oid(1);
const FIRST_NAME: &str = "postgres";

pub(crate) struct CatalogStore {
    pub(super) storage: Arc<Storage>,
    pub(super) statistics: StatisticsStore,

    pub(super) rows: CatalogRows,
    /// What each database's catalog starts from.
    built_in: Catalog,
    last_oid: AtomicU32,
    contents: Mutex<Contents>,
    /// The transactions that are committing changes, and have yet to publish them.
    unpublished: Arc<Mutex<Vec<TxnId>>>,
}

#[derive(Default)]
struct Contents {
    /// By database, and under [`SHARED`].
    catalogs: HashMap<Oid, Arc<Published>>,
    row_ids: HashMap<Key, RowId>,
}

pub(super) struct Unpublished {
    pub writer: TxnId,
    all: Arc<Mutex<Vec<TxnId>>>,
}

impl Drop for Unpublished {
    fn drop(&mut self) {
        self.all.lock().retain(|&other| other != self.writer);
    }
}

impl CatalogStore {
    /// A new store gets the role and the database `postgres`.
    pub fn open(storage: &Arc<Storage>) -> Result<Arc<Self>> {
        let transaction = storage.connect(&Backend::new(Pid(0)));
        let rows = CatalogRows::open(storage)?;
        let (mut objects, mut statistics) = (Vec::new(), Vec::new());
        rows.read(
            &transaction,
            &transaction.snapshot(),
            0..rows.table().page_count(),
            |key, kind, body, row| {
                match kind {
                    RowKind::Object => {
                        objects.push((Change { key, before: None, after: Some(Object::decode(body)?) }, row))
                    }
                    RowKind::Statistics => statistics.push((body.to_vec(), row)),
                }
                Ok(())
            },
        )?;
        objects.sort_by_key(|(change, _)| change.key);
        let (objects, row_ids): (Vec<_>, Vec<_>) = objects.into_iter().unzip();
        let store = Self {
            statistics: StatisticsStore::load(storage, rows.clone(), statistics)?,
            storage: storage.clone(),
            rows,

            built_in: built_in()?,
            last_oid: AtomicU32::new(FIRST_USER_OID.0 - 1),
            contents: Mutex::default(),
            unpublished: Arc::default(),
        };
        store.skip_oids_of(&objects);
        store.publish(&objects, row_ids, None);
        if objects.is_empty() {
            store.commit(&transaction, &first_objects(), true, || ())?;
        }
        if !storage.is_in_recovery() {
            store.release_stray_tablespaces()?;
        }
        Ok(Arc::new(store))
    }

    /// Works in a transaction of its own.
    pub fn set_password(&self, role: &str, verifier: String) -> Result<()> {
        let role = role_named(&self.shared(), role)?;
        let transaction = self.storage.connect(&Backend::new(Pid(0)));
        let tag = object_tag(SHARED, class::ROLE, role.oid);
        transaction.locks().acquire(tag, Mode::ShareUpdateExclusive, Scope::Transaction)?;
        let after = Some(Object::Role(Arc::new(Role { verifier: Some(verifier), ..(*role).clone() })));
        let key = Key { database: SHARED, oid: role.oid };
        self.commit(&transaction, &[Change { key, before: Some(Object::Role(role)), after }], true, || ())
    }

    /// The committed roles and databases.
    pub fn shared(&self) -> Catalog {
        self.published(SHARED).read().0
    }

    /// Whether every database has the object without storing it.
    pub(super) fn is_built_in(&self, object: &Object) -> bool {
        self.built_in.get(object.oid()) == Some(object)
    }

    /// Checks the pages of the catalog's own table.
    pub fn check(&self) -> Result<()> {
        self.storage.check_table(self.rows.table())
    }

    pub(super) fn published(&self, database: Oid) -> Arc<Published> {
        self.published_in(&mut self.contents.lock(), database)
    }

    pub(super) fn new_oid(&self) -> Result<Oid> {
        match self
            .last_oid
            .fetch_update(Relaxed, Relaxed, |last| (last < Type::MAX_DEFINED_OID.0).then_some(last + 1))
        {
            Ok(last) => Ok(Oid(last + 1)),
            Err(_) => Err(Error::new(PROGRAM_LIMIT_EXCEEDED, "object identifiers are exhausted")),
        }
    }

    pub(super) fn skip_oids_of(&self, changes: &[Change]) {
        let oids = changes.iter().flat_map(|change| &change.after).flat_map(oids_taken_by);
        self.last_oid.fetch_max(oids.max().unwrap_or_default().0, Relaxed);
    }

    /// Commits `transaction` with `changes`, which are in the order of their keys, one to a key.
    pub(super) fn commit(
        &self,
        transaction: &Transaction,
        changes: &[Change],
        synchronous: bool,
        then: impl FnOnce(),
    ) -> Result<()> {
        let old_rows: Vec<RowId> = {
            let contents = self.contents.lock();
            changes.iter().filter_map(|change| contents.row_ids.get(&change.key).copied()).collect()
        };
        self.rows.delete(transaction, &old_rows)?;
        let new_rows = changes.iter().filter_map(|change| {
            let body = change.after.as_ref()?.encode();
            Some(self.rows.insert(transaction, change.key, RowKind::Object, &body))
        });
        let new_rows = new_rows.collect::<Result<_>>()?;
        let writer = transaction.id();
        let pending = writer.map(|writer| self.announce(writer));
        transaction.commit(synchronous, || {
            self.publish(changes, new_rows, writer);
            drop(pending);
            then();
        })
    }

    /// Says that `writer` is about to commit changes, until the result is dropped.
    pub(super) fn announce(&self, writer: TxnId) -> Unpublished {
        self.unpublished.lock().push(writer);
        Unpublished { writer, all: self.unpublished.clone() }
    }

    /// A commit is visible to snapshots a moment before it is published, and waits for nothing in between.
    pub(super) fn catch_up_with(&self, snapshot: &Snapshot) {
        while self.unpublished.lock().iter().any(|&writer| snapshot.sees(writer)) {
            std::thread::yield_now();
        }
    }

    /// `new_rows` has a row for each change that leaves an object.
    pub(super) fn publish(&self, changes: &[Change], new_rows: Vec<RowId>, writer: Option<TxnId>) {
        let mut contents = self.contents.lock();
        let (kept, dropped): (Vec<_>, Vec<_>) = changes.iter().partition(|change| change.after.is_some());
        contents.row_ids.extend(kept.iter().map(|change| change.key).zip(new_rows));
        for changes in changes.chunk_by(|a, b| a.key.database == b.key.database) {
            let published = self.published_in(&mut contents, changes[0].key.database);
            published.publish(changes, writer, self.storage.horizon());
        }
        if changes.iter().any(|change| change.key.database == SHARED) {
            // A change to a role may change what any plan is allowed to do.
            contents.catalogs.values().for_each(|published| published.invalidate());
        }
        for change in dropped {
            contents.row_ids.remove(&change.key);
            contents.catalogs.get(&change.key.database).inspect(|it| it.past_usage.forget(change.key.oid));
            if let Some(Object::Database(database)) = &change.before {
                contents.catalogs.remove(&database.oid);
            }
        }
    }

    fn published_in(&self, contents: &mut Contents, database: Oid) -> Arc<Published> {
        let start = || {
            let catalog = if database == SHARED { Catalog::default() } else { self.built_in.clone() };
            Arc::new(Published::new(catalog))
        };
        contents.catalogs.entry(database).or_insert_with(start).clone()
    }
}

/// Those that an object has drawn from the counter.
fn oids_taken_by(object: &Object) -> Vec<Oid> {
    match object {
        Object::Grants(_) => Vec::new(),
        Object::Role(role) => role.memberships.iter().map(|it| it.oid).chain([role.oid]).collect(),
        _ => object.part_oids().into_iter().chain([object.oid()]).collect(),
    }
}

/// A database's stored objects when it is new: the schema `public`, which all may use and its owner may fill.
fn new_database_contents(database: Oid) -> [Change; 2] {
    open_schema(PUBLIC_SCHEMA, "public", Role::DATABASE_OWNER).map(|object| creation(database, object))
}

pub(super) fn creation(database: Oid, object: Object) -> Change {
    Change { key: Key { database, oid: object.oid() }, before: None, after: Some(object) }
}

fn open_schema(oid: Oid, name: &str, owner: Oid) -> [Object; 2] {
    let grants = Grants {
        object: oid,
        is_temporary: false,
        acl: Some(open_schema_acl(owner)),
        columns: Default::default(),
    };
    [Object::Schema(Arc::new(Schema { oid, name: name.into(), owner })), Object::Grants(Arc::new(grants))]
}

/// The privileges on a schema that all may use.
pub(crate) fn open_schema_acl(owner: Oid) -> stampede_catalog::Acl {
    let mut acl = AclClass::Schema.default_acl(owner);
    acl.push(AclItem {
        grantee: PUBLIC,
        grantor: owner,
        privileges: Privileges::USAGE,
        grantable: Privileges::NONE,
    });
    acl
}

fn built_in() -> Result<Catalog> {
    let mut catalog = Catalog::default();
    let schemas =
        [(PG_CATALOG_SCHEMA, "pg_catalog"), (crate::system::INFORMATION_SCHEMA, "information_schema")];
    let schemas = schemas.into_iter().flat_map(|(oid, name)| open_schema(oid, name, FIRST_ROLE));
    schemas.chain(crate::system::objects()?).for_each(|object| catalog.put(object));
    catalog.put(Object::Extension(Arc::new(Extension { oid: PLPGSQL_EXTENSION, name: "plpgsql".into() })));
    Ok(catalog)
}

fn first_objects() -> Vec<Change> {
    let databases = [
        Database::new(FIRST_DATABASE, FIRST_NAME, FIRST_ROLE),
        Database { allows_connections: false, ..template(TEMPLATE0, "template0") },
        template(TEMPLATE1, "template1"),
    ];
    let contents = databases.each_ref().map(|database| new_database_contents(database.oid));
    let databases = databases.map(|database| Object::Database(Arc::new(database)));
    let roles = Role::initial(FIRST_NAME).map(|role| Object::Role(Arc::new(role)));
    let tablespaces = stampede_catalog::Tablespace::initial().map(|it| Object::Tablespace(Arc::new(it)));
    let shared = roles.chain(databases).chain(tablespaces).map(|object| creation(SHARED, object));
    shared.chain(contents.into_iter().flatten()).collect()
}

fn template(oid: Oid, name: &str) -> Database {
    let mut acl = AclClass::Database.default_acl(FIRST_ROLE);
    acl.iter_mut()
        .filter(|item| item.grantee == PUBLIC)
        .for_each(|item| item.privileges = Privileges::CONNECT);
    Database { is_template: true, acl: Some(acl), ..Database::new(oid, name, FIRST_ROLE) }
}
