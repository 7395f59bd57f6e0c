//! A standby's sessions, as replay meets them. It waits for those in its way, and then ends their statements.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use stampede_base::sqlstate::{DATABASE_DROPPED, SERIALIZATION_FAILURE};
use stampede_base::{Error, Pid, Result, TxnId};
use stampede_locks::{Mode, Tag};
use stampede_storage::{CatalogCommit, Readers, Storage, Transaction};

use crate::instance::{Configuration, Registry, State};
use crate::schema::{CatalogStore, Replayed};

const POLL_INTERVAL: Duration = Duration::from_millis(2);
const LOCK_PATIENCE: Duration = Duration::from_millis(200);
/// Waits that are closer together than this count as one, so that a stream of long queries cannot starve replay.
const CALM_INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct StandbyReaders {
    storage: Arc<Storage>,
    catalogs: Arc<CatalogStore>,
    sessions: Arc<Registry>,
    configuration: Arc<Configuration>,
    prepared: Option<Replayed>,
    /// When replay was first and last held up.
    held_up: Option<(Instant, Instant)>,
}

impl StandbyReaders {
    pub fn new(engine: &crate::Engine) -> Self {
        Self {
            storage: engine.storage.clone(),
            catalogs: engine.catalogs.clone(),
            sessions: engine.sessions.clone(),
            configuration: engine.configuration.clone(),
            prepared: None,
            held_up: None,
        }
    }

    /// Notes that replay is held up by `pids`, and ends their work if that has gone on for too long.
    fn wait_for(&mut self, pids: impl IntoIterator<Item = Pid>) {
        let earlier = self.held_up.filter(|(_, last)| last.elapsed() < CALM_INTERVAL);
        let (first, _) = *self.held_up.insert((earlier.map_or_else(Instant::now, |it| it.0), Instant::now()));
        let limit = u64::try_from(self.configuration.settings().max_standby_streaming_delay);
        if limit.is_ok_and(|limit| first.elapsed() >= Duration::from_millis(limit)) {
            for session in pids.into_iter().filter_map(|pid| self.sessions.find(pid)) {
                let state = session.status().state;
                match state {
                    State::Idle => {}
                    State::Active => session.backend.cancel_for_recovery(),
                    _ => session.end(conflict(SERIALIZATION_FAILURE)),
                }
            }
        }
        thread::sleep(POLL_INTERVAL);
    }

    /// The lock may also be refused because waiting for it would deadlock.
    fn lock(&mut self, transaction: &Transaction, tag: Tag) {
        while !transaction.locks().acquire_within(tag, Mode::AccessExclusive, LOCK_PATIENCE).unwrap_or(false)
        {
            let holders = self.storage.locks().holders(tag, Mode::AccessExclusive);
            self.wait_for(holders.iter().map(|holder| holder.pid()));
        }
    }
}

fn conflict(code: stampede_base::SqlState) -> Error {
    Error::new(code, "terminating connection due to conflict with recovery")
}

impl Readers for StandbyReaders {
    fn clear_snapshots_before(&mut self, horizon: TxnId) -> Result<()> {
        while let pids = self.storage.sessions_before(horizon)
            && !pids.is_empty()
        {
            self.wait_for(pids);
        }
        Ok(())
    }

    fn prepare_catalog(&mut self, commit: CatalogCommit<'_>) -> Result<()> {
        let replayed = self.catalogs.read_commit(&commit)?;
        for database in replayed.dropped_databases() {
            let sessions = self.sessions.all().into_iter().filter(|session| session.database.oid == database);
            sessions.for_each(|session| session.end(conflict(DATABASE_DROPPED)));
        }
        replayed.unreadable_relations().for_each(|tag| self.lock(commit.transaction, tag));
        self.prepared = Some(replayed);
        Ok(())
    }

    fn publish_catalog(&mut self) {
        self.prepared.take().into_iter().for_each(|replayed| self.catalogs.publish_replayed(replayed));
    }
}
