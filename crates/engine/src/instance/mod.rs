//! The engine: an open data directory, and what its sessions share.

mod activity;
pub(crate) mod channels;
mod configuration;
mod gate;
mod monitor;
mod registry;
mod waits;

use std::net::SocketAddr;
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub(crate) use activity::{Activity, State};
use channels::Channels;
pub(crate) use configuration::Configuration;
use monitor::Monitor;
pub(crate) use registry::{Registration, Registry};

use stampede_base::memory::ServerBudget;
use stampede_base::workers::WorkerPool;
use stampede_base::{Oid, Pid, Result, Severity};

use stampede_disk::Disk;
use stampede_executor::{Resources, TempSpace};
use stampede_replication::Replication;
use stampede_storage::Storage;
use stampede_types::datetime;
use stampede_wire::CancelKey;
use waits::WaitHistory;

use crate::Session;
use crate::context::SessionState;
use crate::replication::{self, StandbyReaders};
use crate::schema::CatalogStore;
use crate::settings::Settings;

/// The unit of `max_notify_queue_pages`, which is PostgreSQL's page.
const NOTIFY_PAGE_BYTES: usize = 8192;

pub struct Config {
    /// Names and values, applied in order after those in the data directory's files.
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
    pub encryption: Option<Encryption>,
    /// Called from another thread when the session must end, to stop its owner waiting for the client.
    pub hang_up: Option<Box<dyn Fn() + Send + Sync>>,
}

/// How a connection is protected.
#[derive(Clone)]
pub struct Encryption {
    pub version: &'static str,
    pub cipher: String,
    pub key_bits: i32,
}

type ReloadHook = Box<dyn Fn(&Engine) + Send + Sync>;

impl Default for Login {
    fn default() -> Self {
        let (user, database) = ("postgres".into(), "postgres".into());
        Self {
            user,
            database,
            settings: Vec::new(),
            cancel_key: None,
            address: None,
            encryption: None,
            hang_up: None,
        }
    }
}

/// Dropping it without [`Engine::shutdown`] leaves the directory as a crash would.
pub struct Engine {
    _monitor: Option<Monitor>,
    pub(crate) storage: Arc<Storage>,
    pub(crate) catalogs: Arc<CatalogStore>,
    pub(crate) resources: Resources,
    pub(crate) configuration: Arc<Configuration>,
    pub(crate) replication: Arc<Replication>,
    pub(crate) channels: Channels,
    on_reload: OnceLock<ReloadHook>,
    pub(crate) sessions: Arc<Registry>,
    pub(crate) waits: Arc<WaitHistory>,
    pub(crate) started_at: i64,
}

impl Engine {
    /// Creates a data directory, or opens one and recovers it.
    pub fn open(disk: Arc<dyn Disk>, dir: &Path, config: Config) -> Result<Arc<Self>> {
        let configuration = Arc::new(Configuration::load(disk.clone(), dir, config.settings)?);
        let settings = configuration.settings();

        let mut storage_config = storage_config(&settings, config.background);
        let (storage, recovery) = match replication::purpose(&*disk, dir, &settings)? {
            None => (Storage::open(disk.clone(), dir, storage_config)?, None),
            Some(purpose) => {
                configuration.set_in_recovery(true)?;
                storage_config.pager.role = purpose.role(&replication::settings_of(&settings), dir)?;
                let (storage, standby) = Storage::open_standby(disk.clone(), dir, storage_config)?;
                (storage, Some((standby, purpose)))
            }
        };
        let replication = Replication::new(&storage, replication::settings_of(&settings))?;
        let catalogs = CatalogStore::open(&storage)?;
        configuration.provide_main_file()?;
        stampede_base::ceiling::set(settings.total_work_mem.bytes() + settings.total_value_mem.bytes());
        let resources = Resources {
            pool: WorkerPool::new(settings.worker_threads),
            memory: ServerBudget::new(settings.total_work_mem.bytes()),
            temp: TempSpace { disk, directory: storage.pager().temporary_dir().into() },
        };
        let sessions = Arc::new(Registry::new(&settings));
        let waits = Arc::new(WaitHistory::new(settings.wait_history_size));
        let start_monitor =
            || Monitor::start(&sessions, storage.locks(), &waits, settings.wait_sample_interval);
        let _monitor = config.background.then(start_monitor).transpose()?;
        let started_at = datetime::now();
        let engine = Arc::new(Self {
            _monitor,
            storage,
            catalogs,
            resources,
            configuration: configuration.clone(),
            replication,
            channels: Channels::new(settings.max_notify_queue_pages * NOTIFY_PAGE_BYTES),
            on_reload: OnceLock::new(),
            sessions,
            waits,
            started_at,
        });
        if let Some((standby, purpose)) = recovery {
            let (readers, on_promotion) =
                (StandbyReaders::new(&engine), move || configuration.set_in_recovery(false));
            engine.replication.recover(standby, purpose, Box::new(readers), Box::new(on_promotion))?;
        }
        Ok(engine)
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
        self.sessions.close(|session| !session.is_sender());
        // Replicas must get the log's last record, or this server could not follow one that is promoted.
        self.storage.stop_purge();
        self.replication.stop();
        self.sessions.close(|_| true);
        self.storage.shutdown()
    }

    pub(crate) fn sessions_in(&self, database: Oid) -> Vec<Arc<Activity>> {
        self.sessions.all().into_iter().filter(|session| session.database.oid == database).collect()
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
