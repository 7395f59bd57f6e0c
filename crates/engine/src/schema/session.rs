//! One session's view of the catalog, and the end of its transactions.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Mutex, MutexGuard};
use stampede_base::sqlstate::INVALID_AUTHORIZATION_SPECIFICATION;
use stampede_base::usage::Use;
use stampede_base::{Error, Oid, Pid, Result, Severity};
use stampede_catalog::{Catalog, Database, Namespace, Object, OnCommit, TEMPORARY_SCHEMA_PREFIX};
use stampede_locks::{Mode, Scope};
use stampede_storage::{FileId, Snapshot, Transaction};

use super::lookup::object_tag;
use super::sequences::DrawnValues;
use super::store::CatalogStore;
use super::store::changes::{self, Change};
use super::store::published::Published;
use super::store::rows::Key;
use super::viewpoint::{MAX_VIEWPOINTS, Viewpoint};
use super::{SHARED, class};

pub(crate) struct SessionCatalog {
    pub(super) store: Arc<CatalogStore>,
    pub(super) transaction: Arc<Transaction>,
    pub(super) published: Arc<Published>,
    pub(super) temporary_schema_name: String,
    pub(super) drawn_values: Mutex<DrawnValues>,
    database: Arc<Database>,
    pub(super) own_version: Arc<AtomicU64>,
    pub(super) viewpoint_number: Arc<AtomicU64>,
    state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    pub view: Catalog,
    pub viewpoint: Viewpoint,
    /// The published version that `view` was made from.
    view_version: u64,
    /// As of the last commit.
    temporary: HashMap<Oid, Object>,
    /// The temporary tables that have, or once had, an ON COMMIT action.
    acting_at_commit: BTreeSet<Oid>,
    changes: Vec<Change>,
    /// False if none of them is to a role, a database or a tablespace.
    has_shared_changes: bool,
}

/// Two of one session are equal only if every name, object and privilege is the same in both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CatalogVersion {
    published: u64,
    own: u64,
    viewpoint: u64,
}

impl CatalogVersion {
    #[inline]
    pub(super) fn read(published: &Published, own: &AtomicU64, viewpoint: &AtomicU64) -> Self {
        Self { published: published.version(), own: own.load(Relaxed), viewpoint: viewpoint.load(Relaxed) }
    }

    pub fn number(self) -> u64 {
        self.of_objects() * MAX_VIEWPOINTS + self.viewpoint
    }

    /// Leaves out the role and the search path. Both parts only grow.
    pub fn of_objects(self) -> u64 {
        self.published + self.own
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct CatalogSavepoint {
    changes: usize,
}

impl SessionCatalog {
    pub fn connect(
        store: &Arc<CatalogStore>,
        transaction: &Arc<Transaction>,
        pid: Pid,
        database: &str,
        user: &str,
    ) -> Result<Arc<Self>> {
        let Some(Object::Role(role)) = store.shared().find(Namespace::Roles, user).cloned() else {
            let message = format!("role \"{user}\" does not exist");
            return Err(Error::new(INVALID_AUTHORIZATION_SPECIFICATION, message).severity(Severity::Fatal));
        };
        let Some((database, published)) = enter_database(store, transaction, database)? else {
            return Err(super::no_such_database(database).severity(Severity::Fatal));
        };
        transaction.usage().count(database.oid, Use::Sessions, 1);
        let (view, view_version) = published.read();
        let catalog = Self {
            store: store.clone(),
            transaction: transaction.clone(),
            published,
            temporary_schema_name: format!("{TEMPORARY_SCHEMA_PREFIX}{pid}"),
            drawn_values: Mutex::default(),
            database,
            own_version: Arc::default(),
            viewpoint_number: Arc::default(),
            state: Mutex::new(State { view, view_version, ..State::default() }),
        };
        catalog.set_viewpoint(role.oid, "\"$user\", public");
        Ok(Arc::new(catalog))
    }

    /// As it was when the session began. Its owner, privileges and options may have changed since.
    pub fn database(&self) -> &Arc<Database> {
        &self.database
    }

    #[inline]
    pub fn version(&self) -> CatalogVersion {
        CatalogVersion::read(&self.published, &self.own_version, &self.viewpoint_number)
    }

    /// The database's newest committed objects, with this session's own changes.
    pub fn current(&self) -> Catalog {
        self.state().view.clone()
    }

    /// The objects as of a snapshot, if others have changed any since. This transaction's changes are left
    /// out.
    pub fn as_of(&self, snapshot: &Snapshot) -> Option<Catalog> {
        self.store.catch_up_with(snapshot);
        let mut catalog = self.published.read_under(snapshot)?;
        self.state.lock().temporary.values().for_each(|object| catalog.put(object.clone()));
        Some(catalog)
    }

    pub fn has_changes(&self) -> bool {
        !self.state.lock().changes.is_empty()
    }

    pub fn get(&self, oid: Oid) -> Option<Object> {
        self.state().view.get(oid).cloned()
    }

    /// The roles and databases, with this session's own changes.
    pub fn shared(&self) -> Catalog {
        self.shared_in(&self.state.lock())
    }

    pub(super) fn shared_in(&self, state: &State) -> Catalog {
        let mut shared = self.store.shared();
        if state.has_shared_changes {
            changes_in(&state.changes, SHARED).for_each(|change| change.apply(&mut shared));
        }
        shared
    }

    pub fn new_oid(&self) -> Result<Oid> {
        self.store.new_oid()
    }

    /// Adds an object, or replaces the one with its id. The caller has locked it, and claimed its name.
    pub fn put(&self, mut object: Object) {
        // Once ids are exhausted, no object can be made either, so a part's goes unmissed.
        object.identify_parts(&self.current(), || self.new_oid().unwrap_or_default());
        let oid = object.oid();
        let (database, before) = if object.is_shared() {
            (SHARED, self.shared().get(oid).cloned())
        } else {
            (self.database.oid, self.get(oid))
        };
        if database != SHARED {
            self.follow_with_grants(before.as_ref(), &object);
        }
        self.record(Change { key: Key { database, oid }, before, after: Some(object) });
    }

    /// Drops one object of this database, and its file. The caller has locked it.
    pub fn remove(&self, oid: Oid) -> Result<()> {
        let Some(object) = self.get(oid) else { return Ok(()) };
        self.grants_that_go_with(&object).into_iter().try_for_each(|grants| self.remove(grants))?;
        self.remove_from(self.database.oid, object)
    }

    /// Drops a role or a tablespace. The caller has locked it, and nothing names it.
    pub fn remove_shared(&self, oid: Oid) -> Result<()> {
        self.shared().get(oid).map_or(Ok(()), |object| self.remove_from(SHARED, object.clone()))
    }

    /// The committed objects of any database.
    pub fn contents_of(&self, database: Oid) -> Catalog {
        self.store.published(database).read().0
    }

    /// The caller has locked the database, and no session is in it.
    pub fn drop_database(&self, database: &Arc<Database>) -> Result<()> {
        for object in self.contents_of(database.oid).objects() {
            self.remove_from(database.oid, object.clone())?;
        }
        self.remove_from(SHARED, Object::Database(database.clone()))
    }

    pub fn count_sessions_in(&self, database: Oid) -> usize {
        self.store.published(database).sessions.load(Relaxed)
    }

    /// Whether this transaction has made the relation's present file since `start`.
    pub fn has_new_file(&self, relation: Oid, start: CatalogSavepoint) -> bool {
        let file = |object: &Option<Object>| object.as_ref().and_then(Object::file);
        let state = self.state.lock();
        let mut changes = state.changes.iter().skip(start.changes);
        changes.any(|change| change.key.oid == relation && file(&change.before) != file(&change.after))
    }

    /// An object that this transaction has changed but not made, as it was.
    pub(super) fn before_transaction(&self, oid: Oid) -> Option<Object> {
        self.state.lock().changes.iter().find(|change| change.key.oid == oid)?.before.clone()
    }

    pub fn savepoint(&self) -> CatalogSavepoint {
        CatalogSavepoint { changes: self.state.lock().changes.len() }
    }

    /// The objects that others have come to rest on since `start`, each with whether that other is temporary.
    pub fn mentions_added_since(&self, start: CatalogSavepoint) -> Vec<(Oid, bool)> {
        let mentions =
            |object: &Option<Object>| object.iter().flat_map(Object::mentions).collect::<BTreeSet<_>>();
        let state = self.state.lock();
        let changes = state.changes.iter().skip(start.changes);
        let added = changes.flat_map(|change| {
            let is_temporary = change.is_temporary();
            (&mentions(&change.after) - &mentions(&change.before))
                .into_iter()
                .map(move |oid| (oid, is_temporary))
        });
        added.collect()
    }

    /// Goes with [`Transaction::rollback_to`].
    pub fn rollback_to(&self, savepoint: CatalogSavepoint) {
        let mut state = self.state.lock();
        if state.changes.len() <= savepoint.changes {
            return;
        }
        let undone = state.changes.split_off(savepoint.changes);
        changes_in(&undone, self.database.oid).rev().for_each(|change| change.revert(&mut state.view));
        if changes_in(&undone, SHARED).next().is_some() {
            self.renew_authority(&mut state);
        }
        self.own_version.fetch_add(1, Relaxed);
        drop(state);
        self.forget_removed_files(&undone);
    }

    /// Commits the transaction, or on an error rolls it back.
    pub fn commit(&self, synchronous: bool) -> Result<()> {
        self.commit_then(synchronous, || ())
    }

    /// Calls `then` once the commit is visible, and before its locks go.
    pub fn commit_then(&self, synchronous: bool, then: impl FnOnce()) -> Result<()> {
        self.transaction.usage().count(self.database.oid, Use::Commits, 1);
        let state = self.state.lock();
        let is_plain = state.changes.is_empty() && state.acting_at_commit.is_empty();
        drop(state);
        if is_plain {
            return self.transaction.commit(synchronous, then);
        }
        self.commit_changes(synchronous, then).or_else(|error| self.rollback().and(Err(error)))
    }

    pub fn rollback(&self) -> Result<()> {
        self.transaction.usage().count(self.database.oid, Use::Rollbacks, 1);
        let rolled_back = self.transaction.rollback();
        self.rollback_to(CatalogSavepoint::default());
        rolled_back
    }

    /// The state, with a view that is up to date.
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        if state.view_version != self.published.version() {
            self.remake_view(&mut state);
        }
        state
    }

    fn remake_view(&self, state: &mut State) {
        (state.view, state.view_version) = self.published.read();
        state.temporary.values().for_each(|object| state.view.put(object.clone()));
        changes_in(&state.changes, self.database.oid).for_each(|change| change.apply(&mut state.view));
        self.renew_authority(state);
    }

    fn remove_from(&self, database: Oid, object: Object) -> Result<()> {
        if let Some(file) = object.file() {
            self.transaction.drop_file(FileId(file.id))?;
        }
        let catalog = if database == SHARED { self.shared() } else { self.current() };
        let comments =
            catalog.comments(object.oid()).filter(|_| [SHARED, self.database.oid].contains(&database));
        for object in comments.cloned().map(Object::Comments).into_iter().chain([object]) {
            self.record(Change {
                key: Key { database, oid: object.oid() },
                before: Some(object),
                after: None,
            });
        }
        Ok(())
    }

    pub(super) fn record(&self, change: Change) {
        let mut state = self.state();
        if change.key.database == self.database.oid {
            change.apply(&mut state.view);
        }
        if matches!(&change.after, Some(Object::Table(table)) if table.on_commit != OnCommit::PreserveRows) {
            state.acting_at_commit.insert(change.key.oid);
        }
        let is_shared = change.key.database == SHARED;
        state.changes.push(change);
        state.has_shared_changes = is_shared || state.has_shared_changes && state.changes.len() > 1;
        if is_shared {
            self.renew_authority(&mut state);
        }
        self.own_version.fetch_add(1, Relaxed);
    }

    fn commit_changes(&self, synchronous: bool, then: impl FnOnce()) -> Result<()> {
        let acting = self.state.lock().acting_at_commit.clone();
        acting.into_iter().try_for_each(|table| self.act_at_commit(table))?;
        let changes = changes::net(&self.state.lock().changes);
        let (temporary, stored): (Vec<_>, Vec<_>) = changes.into_iter().partition(Change::is_temporary);
        self.store.commit(&self.transaction, &stored, synchronous, then)?;

        let mut guard = self.state.lock();
        let state = &mut *guard;
        for change in temporary {
            if change.after.is_none() {
                self.transaction.usage().forget(change.key.oid);
            }
            match change.after {
                Some(object) => state.temporary.insert(change.key.oid, object),
                None => state.temporary.remove(&change.key.oid),
            };
        }
        state.acting_at_commit.retain(|table| state.temporary.contains_key(table));
        // The view has these changes already, so it stands unless someone else has published too.
        state.view_version += u64::from(changes_in(&stored, self.database.oid).next().is_some());
        let committed = std::mem::take(&mut state.changes);
        drop(guard);
        self.forget_removed_files(&committed);
        Ok(())
    }

    /// Drops the counters and statistics of the files that went with the end of `changes`.
    fn forget_removed_files(&self, changes: &[Change]) {
        let storage = &self.store.storage;
        for object in changes.iter().flat_map(Change::objects) {
            let Some(file) = object.file().filter(|file| storage.is_dropped(FileId(file.id))) else {
                continue;
            };
            let forgotten = match object {
                Object::Sequence(_) => storage.drop_sequence(file.id),
                _ => self.store.statistics.forget(FileId(file.id)),
            };
            if let Err(error) = forgotten {
                tracing::warn!("could not clean up after \"{}\": {}", object.name(), error.message);
            }
        }
    }
}

impl Drop for SessionCatalog {
    fn drop(&mut self) {
        self.bequeath_usage();
        self.published.sessions.fetch_sub(1, Relaxed);
    }
}

fn changes_in(changes: &[Change], database: Oid) -> impl DoubleEndedIterator<Item = &Change> {
    changes.iter().filter(move |change| change.key.database == database)
}

/// Counts a session in, once no DROP DATABASE is under way.
fn enter_database(
    store: &CatalogStore,
    transaction: &Transaction,
    name: &str,
) -> Result<Option<(Arc<Database>, Arc<Published>)>> {
    let Some(Object::Database(database)) = store.shared().find(Namespace::Databases, name).cloned() else {
        return Ok(None);
    };
    let tag = object_tag(SHARED, class::DATABASE, database.oid);
    transaction.locks().acquire(tag, Mode::RowExclusive, Scope::Session)?;
    let published = store.shared().get(database.oid).map(|_| store.published(database.oid));
    if let Some(published) = &published {
        published.sessions.fetch_add(1, Relaxed);
    }
    transaction.locks().release(tag, Mode::RowExclusive, Scope::Session);
    Ok(published.map(|published| (database, published)))
}
