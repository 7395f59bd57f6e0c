//! The part of a session that its statements share.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, MutexGuard};
use stampede_base::Result;
use stampede_base::backend::Backend;
use stampede_executor::Resources;
use stampede_functions::Random;
use stampede_locks::{Tag, Timeouts};
use stampede_storage::Transaction;

use super::admission;
use super::domains::DomainChecks;
use super::messaging::Subscriptions;
use super::scope::Scope;
use crate::instance::{Activity, Registration};
use crate::plans::NamedStatements;
use crate::plans::Shapes;
use crate::reactions::ReactionCache;
use crate::replication::SessionBackup;
use crate::routines::{Routines, TablesInUse};
use crate::schema::SessionCatalog;
use crate::settings::Settings;
use crate::{Engine, Login};

pub(crate) struct SessionState {
    pub backend: Arc<Backend>,
    pub transaction: Arc<Transaction>,
    pub catalog: Arc<SessionCatalog>,
    pub prepared: NamedStatements,
    pub routines: Routines,
    pub system_rows: crate::system::KeptRows,
    pub backup: Mutex<Option<SessionBackup>>,
    /// The plans of the texts that functions have run with EXECUTE.
    pub executed: Mutex<Shapes>,
    pub reactions: ReactionCache,
    pub(super) domain_checks: DomainChecks,
    pub subscriptions: Subscriptions,
    /// How many of the server's reloads its settings reflect.
    reloads: AtomicU64,
    transaction_time: AtomicI64,
    pub tables_in_use: TablesInUse,
    pub(super) resources: Arc<Resources>,
    pub(super) random: Random,
    scope: Mutex<Scope>,
    portals: Mutex<Vec<Weak<ListedPortal>>>,
    pub engine: Arc<Engine>,
    /// Last, so that a session leaves the registry only when it holds nothing.
    registration: Registration,
}

/// What is known of a named portal outside the session's own code, for as long as the portal keeps it.
#[derive(Default)]
pub(crate) struct ListedPortal {
    pub name: String,
    pub sql: String,
    pub is_holdable: bool,
    pub is_binary: bool,
    pub is_scrollable: bool,
    pub created_at: i64,
    /// Those that it may still read.
    pub relations: Mutex<Vec<Tag>>,
    pub current: Arc<crate::session::CurrentRow>,
}

impl SessionState {
    pub fn connect(engine: &Arc<Engine>, login: Login) -> Result<Arc<Self>> {
        Self::open(engine, login, |catalog| admission::check(catalog, &engine.configuration.settings()))
    }

    /// For the checker, which also reads databases that allow no connections.
    pub fn inspect(engine: &Arc<Engine>, database: &str) -> Result<Arc<Self>> {
        Self::open(engine, Login { database: database.into(), ..Login::default() }, |_| Ok(()))
    }

    fn open(
        engine: &Arc<Engine>,
        login: Login,
        admit: impl FnOnce(&SessionCatalog) -> Result<()>,
    ) -> Result<Arc<Self>> {
        let backend = Backend::new(engine.sessions.new_pid());
        let _installed = backend.install();
        let transaction = Arc::new(engine.storage.connect(&backend));
        let catalog = SessionCatalog::connect(
            &engine.catalogs,
            &transaction,
            backend.pid,
            &login.database,
            &login.user,
        )?;
        admit(&catalog)?;
        let reloads = engine.configuration.reloads().into();
        let settings =
            admission::first_settings(&engine.configuration.settings(), &catalog, &login.settings)?;
        catalog.show_types_to(&backend);
        let state = Self {
            reloads,
            transaction_time: AtomicI64::new(0),
            subscriptions: Subscriptions::default(),
            registration: engine.sessions.register(
                Activity::new(backend.clone(), catalog.database().clone(), catalog.role(), login),
                &catalog.authority(),
            )?,
            backend,
            transaction,
            catalog,
            prepared: NamedStatements::default(),
            system_rows: Default::default(),
            routines: Routines::default(),
            backup: Mutex::default(),
            reactions: ReactionCache::default(),
            domain_checks: DomainChecks::default(),
            tables_in_use: TablesInUse::default(),
            executed: Mutex::default(),
            resources: Arc::new(engine.resources.clone()),
            random: Random::default(),
            scope: Mutex::new(Scope::new(settings)),
            portals: Mutex::default(),
            engine: engine.clone(),
        };
        state.pass_on(state.scope().settings());
        Ok(Arc::new(state))
    }

    pub fn activity(&self) -> &Activity {
        &self.registration.activity
    }

    /// When the transaction began, as a `timestamptz` value.
    pub fn transaction_time(&self) -> i64 {
        self.transaction_time.load(Relaxed)
    }

    pub fn set_transaction_time(&self, time: i64) {
        self.transaction_time.store(time, Relaxed);
    }

    /// To change settings, use [`SessionState::change_scope`].
    pub fn scope(&self) -> MutexGuard<'_, Scope> {
        self.scope.lock()
    }

    pub fn change_scope<T>(&self, change: impl FnOnce(&mut Scope) -> T) -> T {
        let mut scope = self.scope();
        let before = scope.settings().clone();
        let result = change(&mut scope);
        if !Arc::ptr_eq(&before, scope.settings()) {
            self.pass_on(scope.settings());
        }
        result
    }

    /// For between transactions.
    #[inline]
    pub fn take_up_reloads(&self) -> Result<()> {
        let configuration = &self.engine.configuration;
        if self.reloads.load(Relaxed) == configuration.reloads() {
            return Ok(());
        }
        self.reloads.store(configuration.reloads(), Relaxed);
        self.change_scope(|scope| scope.follow(&configuration.settings()))
    }

    /// On an error the transaction has been rolled back.
    pub fn commit(&self) -> Result<()> {
        let scope = self.scope();
        let (is_synchronous, has_messages) = (scope.settings().synchronous_commit, scope.outbox.len() > 0);
        drop(scope);
        let committed = if has_messages {
            self.commit_with_messages(is_synchronous)
        } else {
            self.catalog.commit(is_synchronous)
        };
        self.change_scope(|scope| scope.end_transaction(committed.is_ok()));
        committed
    }

    pub fn rollback(&self) -> Result<()> {
        self.change_scope(|scope| scope.end_transaction(false));
        self.catalog.rollback()
    }

    pub fn list_portal(&self, portal: ListedPortal) -> Arc<ListedPortal> {
        let (portal, mut listed) = (Arc::new(portal), self.portals.lock());
        if listed.len() == listed.capacity() {
            listed.retain(|portal| portal.strong_count() > 0);
            let live = listed.len();
            listed.reserve(live);
        }
        listed.push(Arc::downgrade(&portal));
        portal
    }

    pub fn listed_portals(&self) -> Vec<Arc<ListedPortal>> {
        self.portals.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// Tells the parts that keep their own copy of a setting.
    fn pass_on(&self, settings: &Settings) {
        self.catalog.set_viewpoint(settings.current_role, &settings.search_path);
        self.transaction
            .locks()
            .set_timeouts(Timeouts { lock: settings.lock_timeout, deadlock: settings.deadlock_timeout });
        self.activity().status().application_name.clone_from(&settings.application_name.0);
    }
}
