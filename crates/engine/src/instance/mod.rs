//! The engine: an open data directory, and what its sessions share.

mod activity;
mod monitor;
mod registry;
mod waits;

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

pub(crate) use activity::{Activity, State};
use monitor::Monitor;
pub(crate) use registry::Registration;
use registry::Registry;
use stampede_base::backend::Backend;
use stampede_base::memory::ServerBudget;
use stampede_base::workers::WorkerPool;
use stampede_base::{Oid, Pid, Result, Severity, machine};
use stampede_catalog::{Namespace, Object};
use stampede_disk::Disk;
use stampede_executor::{Resources, TempSpace};
use stampede_storage::Storage;
use stampede_types::datetime;
use stampede_wire::CancelKey;
use waits::WaitHistory;

use crate::Session;
use crate::context::SessionState;
use crate::schema::CatalogStore;
use crate::settings::{Settings, Source};

pub struct Config {
    /// Names and values, applied in order.
    pub settings: Vec<(String, String)>,
    /// Whether threads purge, checkpoint, sample waits and time sessions out. Without them a run is
    /// deterministic.
    pub background: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self { settings: Vec::new(), background: true }
    }
}

/// Who asks for a session. The caller has authenticated them.
pub struct Login {
    pub user: String,
    pub database: String,
    pub settings: Vec<(String, String)>,
    pub cancel_key: Option<CancelKey>,
    pub address: Option<SocketAddr>,
    /// Called from another thread when the session must end, to stop its owner waiting for the client.
    pub hang_up: Option<Box<dyn Fn() + Send + Sync>>,
}

impl Default for Login {
    fn default() -> Self {
        let (user, database) = ("postgres".into(), "postgres".into());
        Self { user, database, settings: Vec::new(), cancel_key: None, address: None, hang_up: None }
    }
}

/// Dropping it without [`Engine::shutdown`] leaves the directory as a crash would.
pub struct Engine {
    _monitor: Option<Monitor>,
    pub(crate) storage: Arc<Storage>,
    pub(crate) catalogs: Arc<CatalogStore>,
    pub(crate) resources: Resources,
    pub(crate) settings: Settings,
    pub(crate) sessions: Arc<Registry>,
    pub(crate) waits: Arc<WaitHistory>,
    pub(crate) started_at: i64,
}

impl Engine {
    /// Creates a data directory, or opens one and recovers it.
    pub fn open(disk: Arc<dyn Disk>, dir: &Path, config: Config) -> Result<Arc<Self>> {
        let mut settings = Settings::new()?;
        for (name, value) in &config.settings {
            settings.assign(&name.replace('-', "_"), value, Source::CommandLine)?;
        }
        let absolute_dir = std::path::absolute(dir).unwrap_or_else(|_| dir.into());
        settings.assign("data_directory", &absolute_dir.to_string_lossy(), Source::Override)?;

        let storage = Storage::open(disk.clone(), dir, storage_config(&settings, config.background))?;
        let catalogs = CatalogStore::open(&storage)?;
        let resources = Resources {
            pool: WorkerPool::new(settings.worker_threads),
            memory: ServerBudget::new(settings.total_work_mem.bytes()),
            temp: TempSpace { disk, directory: dir.into() },
            cores: machine::cores(),
        };
        let sessions = Arc::new(Registry::new(settings.max_connections));
        let waits = Arc::new(WaitHistory::new(settings.wait_history_size));
        let start_monitor =
            || Monitor::start(&sessions, storage.locks(), &waits, settings.wait_sample_interval);
        let _monitor = config.background.then(start_monitor).transpose()?;
        let started_at = datetime::now();
        Ok(Arc::new(Self { _monitor, storage, catalogs, resources, settings, sessions, waits, started_at }))
    }

    /// A setting's value for the whole server, as SHOW prints it.
    pub fn setting(&self, name: &str) -> Option<String> {
        self.settings.show(name)
    }

    /// The stored form of a role's password, if there is such a role and it has one.
    pub fn verifier(&self, role: &str) -> Option<String> {
        match self.catalogs.shared().find(Namespace::Roles, role)? {
            Object::Role(role) => role.verifier.clone(),
            _ => None,
        }
    }

    /// Gives a role the password that a SCRAM `verifier` stands for, durably.
    pub fn set_password(&self, role: &str, verifier: String) -> Result<()> {
        self.catalogs.set_password(role, verifier)
    }

    pub fn connect(self: &Arc<Self>, login: Login) -> Result<Session> {
        SessionState::connect(self, login).map(Session::new).map_err(|error| error.severity(Severity::Fatal))
    }

    /// Cancels a session's statement, if `secret` is its key.
    pub fn cancel(&self, pid: Pid, secret: &[u8]) {
        if let Some(session) = self.sessions.find(pid).filter(|session| session.has_cancel_key(secret)) {
            session.backend.cancel();
        }
    }

    pub fn storage(&self) -> &Arc<Storage> {
        &self.storage
    }

    /// Ends every session, waits until their owners have dropped them, and closes the directory cleanly.
    pub fn shutdown(&self) -> Result<()> {
        self.sessions.close();
        self.storage.shutdown()
    }

    pub(crate) fn sessions_in(&self, database: Oid) -> Vec<Arc<Backend>> {
        let sessions = self.sessions.all().into_iter().filter(|session| session.database.oid == database);
        sessions.map(|session| session.backend.clone()).collect()
    }
}

fn storage_config(settings: &Settings, background: bool) -> stampede_storage::Config {
    let pager = stampede_pager::Config {
        pool_bytes: settings.shared_buffers.bytes(),
        max_wal_bytes: settings.max_wal_size.bytes() as u64,
        checkpoint_timeout: settings.checkpoint_timeout,
        max_open_files: settings.max_files_per_process,
        ..Default::default()
    };
    stampede_storage::Config { pager, background }
}
