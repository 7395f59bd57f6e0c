//! A bounded history of waits, from which a stall can be explained once it is over.
//!
//! A wait enters the history when two samples in a row find one statement in it. So the brief waits of a busy
//! server cost no copying, and don't push out the long ones.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use stampede_base::Pid;
use stampede_base::wait::WaitEvent;
use stampede_catalog::Database;
use stampede_locks::LockManager;

use super::activity::{Activity, State, Status};
use super::registry::Registry;

#[derive(Clone)]
pub(crate) struct Wait {
    pub first_seen: i64,
    pub last_seen: i64,
    pub pid: Pid,
    pub database: Arc<Database>,
    pub event: WaitEvent,
    pub query: String,
    pub blocking_pids: Vec<Pid>,
    /// What the first of those sessions was doing.
    pub blocker: Option<Status>,
}

pub(crate) struct WaitHistory {
    max_waits: usize,
    /// Shared with the sampler while they last.
    waits: Mutex<VecDeque<Arc<Mutex<Wait>>>>,
}

impl WaitHistory {
    pub fn new(max_waits: usize) -> Self {
        Self { max_waits, waits: Mutex::default() }
    }

    /// Oldest first.
    pub fn read(&self) -> Vec<Wait> {
        self.waits.lock().iter().map(|wait| wait.lock().clone()).collect()
    }

    fn add(&self, wait: Wait) -> Arc<Mutex<Wait>> {
        let (wait, mut waits) = (Arc::new(Mutex::new(wait)), self.waits.lock());
        waits.push_back(wait.clone());
        if waits.len() > self.max_waits {
            waits.pop_front();
        }
        wait
    }
}

pub(super) struct Sampler {
    sessions: Arc<Registry>,
    locks: Arc<LockManager>,
    history: Arc<WaitHistory>,
    /// What the last sample found, by session, event and the start of the statement.
    ongoing: HashMap<(Pid, WaitEvent, i64), Sighting>,
}

enum Sighting {
    First { at: i64 },
    Recorded(Arc<Mutex<Wait>>),
}

impl Sampler {
    pub fn new(sessions: &Arc<Registry>, locks: &Arc<LockManager>, history: &Arc<WaitHistory>) -> Self {
        Self {
            sessions: sessions.clone(),
            locks: locks.clone(),
            history: history.clone(),
            ongoing: HashMap::default(),
        }
    }

    pub fn sample(&mut self, sessions: &[Arc<Activity>], now: i64) {
        let mut previous = std::mem::take(&mut self.ongoing);
        for session in sessions {
            let Some(event) = session.backend.wait_event() else { continue };
            let key = match &*session.status() {
                Status { state: State::Active, state_change, .. } => {
                    (session.backend.pid, event, *state_change)
                }
                _ => continue,
            };
            let sighting = match previous.remove(&key) {
                None => Sighting::First { at: now },
                Some(Sighting::First { at }) => Sighting::Recorded(self.record(session, event, at, now)),
                Some(Sighting::Recorded(wait)) => {
                    wait.lock().last_seen = now;
                    Sighting::Recorded(wait)
                }
            };
            self.ongoing.insert(key, sighting);
        }
    }

    fn record(
        &self,
        session: &Activity,
        event: WaitEvent,
        first_seen: i64,
        last_seen: i64,
    ) -> Arc<Mutex<Wait>> {
        let (pid, database) = (session.backend.pid, session.database.clone());
        let query = session.status().query.clone();
        let blocking_pids = if event.class() == "Lock" { self.locks.blocking_pids(pid) } else { Vec::new() };
        let blocker =
            blocking_pids.first().and_then(|&pid| self.sessions.find(pid)).map(|it| it.status().clone());
        self.history.add(Wait { first_seen, last_seen, pid, database, event, query, blocking_pids, blocker })
    }
}
