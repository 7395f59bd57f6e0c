//! What others can see of a session, and how they end it.

use std::net::SocketAddr;
use std::sync::{Arc, Once, OnceLock};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use stampede_base::backend::Backend;
use stampede_base::sqlstate::{
    IDLE_IN_TRANSACTION_SESSION_TIMEOUT, IDLE_SESSION_TIMEOUT, TRANSACTION_TIMEOUT,
};
use stampede_base::{Error, Severity};
use stampede_catalog::{Database, Role};
use stampede_types::datetime;
use stampede_wire::CancelKey;

use super::{Encryption, Login};
use crate::settings::Settings;

/// Only its own session writes to it in the ordinary course, so it has its cache lines to itself.
#[repr(align(128))]
pub(crate) struct Activity {
    pub backend: Arc<Backend>,
    pub database: Arc<Database>,
    /// The one that logged in.
    pub role: Arc<Role>,
    pub address: Option<SocketAddr>,
    pub encryption: Option<Encryption>,
    pub started_at: i64,
    status: Mutex<Status>,
    cancel_key: Option<CancelKey>,
    hang_up: Option<Box<dyn Fn() + Send + Sync>>,
    hung_up: Once,
    /// Why the server ended the session, if it was not told to.
    ended_for: OnceLock<Error>,
}

/// Times are `timestamptz` values.
#[derive(Clone, Default)]
pub(crate) struct Status {
    pub state: State,
    pub state_change: i64,
    pub query: String,
    pub query_start: Option<i64>,
    pub transaction_start: Option<i64>,
    pub application_name: String,
    idle_limit: Option<Duration>,
    transaction_limit: Option<Duration>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum State {
    #[default]
    Idle,
    Active,
    IdleInTransaction,
    IdleInFailedTransaction,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Active => "active",
            Self::IdleInTransaction => "idle in transaction",
            Self::IdleInFailedTransaction => "idle in transaction (aborted)",
        }
    }
}

impl Activity {
    pub fn new(backend: Arc<Backend>, database: Arc<Database>, role: Arc<Role>, login: Login) -> Self {
        let started_at = datetime::now();
        Self {
            backend,
            database,
            role,
            encryption: login.encryption,
            address: login.address,
            started_at,
            status: Mutex::new(Status { state_change: started_at, ..Status::default() }),
            cancel_key: login.cancel_key,
            hang_up: login.hang_up,
            hung_up: Once::new(),
            ended_for: OnceLock::new(),
        }
    }

    pub fn status(&self) -> MutexGuard<'_, Status> {
        self.status.lock()
    }

    pub fn show_statement(&self, sql: &str, now: i64, transaction_start: i64, settings: &Settings) {
        let mut status = self.status();
        status.query.clear();
        status
            .query
            .push_str(&sql[..sql.floor_char_boundary(settings.track_activity_query_size.bytes() - 1)]);
        (status.state, status.state_change, status.query_start) = (State::Active, now, Some(now));
        status.transaction_start = Some(transaction_start);
        (status.idle_limit, status.transaction_limit) = (None, settings.transaction_timeout);
    }

    pub fn show_idle(&self, state: State, settings: &Settings) {
        let mut status = self.status();
        (status.state, status.state_change) = (state, datetime::now());
        status.transaction_limit = settings.transaction_timeout;
        if state == State::Idle {
            (status.idle_limit, status.transaction_start) = (settings.idle_session_timeout, None);
        } else {
            status.idle_limit = settings.idle_in_transaction_session_timeout;
        }
    }

    /// Why the session must end, if it must.
    pub fn ending(&self) -> Option<Error> {
        let terminated =
            || self.backend.check_interrupts().err().filter(|error| error.severity == Severity::Fatal);
        self.ended_for.get().cloned().or_else(terminated)
    }

    pub fn end(&self, reason: Error) {
        if self.ended_for.set(reason.severity(Severity::Fatal)).is_ok() {
            self.backend.terminate();
        }
    }

    /// Whether it is a replication connection, which has no database.
    pub fn is_sender(&self) -> bool {
        self.database.oid.0 == 0
    }

    pub(super) fn has_cancel_key(&self, secret: &[u8]) -> bool {
        self.cancel_key.as_ref().is_some_and(|key| key.matches(secret))
    }

    /// Ends the session if it is past a time limit, and hangs up on it if it has been told to end.
    pub(super) fn supervise(&self, now: i64) {
        let timed_out = self.status().passed_limit(now);
        timed_out.into_iter().for_each(|reason| self.end(reason));
        if let Some(hang_up) = self.hang_up.as_ref().filter(|_| self.backend.is_terminated()) {
            self.hung_up.call_once(hang_up);
        }
    }
}

impl Status {
    fn passed_limit(&self, now: i64) -> Option<Error> {
        let has_passed = |since: i64, limit: Option<Duration>| {
            limit.is_some_and(|it| now - since >= it.as_micros() as i64)
        };
        let (code, limit) = match (has_passed(self.state_change, self.idle_limit), self.state) {
            (true, State::Idle) => (IDLE_SESSION_TIMEOUT, "idle-session"),
            (true, _) => (IDLE_IN_TRANSACTION_SESSION_TIMEOUT, "idle-in-transaction"),
            _ if has_passed(self.transaction_start?, self.transaction_limit) => {
                (TRANSACTION_TIMEOUT, "transaction")
            }
            _ => return None,
        };
        Some(
            Error::new(code, format!("terminating connection due to {limit} timeout"))
                .severity(Severity::Fatal),
        )
    }
}
