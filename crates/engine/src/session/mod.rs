//! A session: the protocol's messages, transaction blocks and portals. See `README.md`.

mod current;
mod cursor;
mod declare;
mod dispatch;
mod encode;
pub(crate) mod explain;
mod extended;
mod listening;
mod logging;
mod opened;
mod portal;
mod result;
pub(crate) mod set;
mod simple;
#[cfg(test)]
pub(crate) mod tests;
mod transaction;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) use current::{CurrentRow, current_row};
pub(crate) use opened::{OpenedCursors, close_cursor, fetch_cursor, open_cursor};
use portal::Portals;
use stampede_base::backend::Backend;
use stampede_base::os::Keepalive;
use stampede_base::workers::catch_panic;
use stampede_base::{Error, Result, Severity};
use stampede_types::{Encoding, Type, datetime};
use stampede_wire::backend::TransactionStatus;
use transaction::{Block, Savepoint};

use crate::Client;
use crate::context::{Context, SessionState};
use crate::instance::State;
use crate::plans::{Prepared, Recent, Shapes};
use crate::settings::Settings;

/// Runs one client's statements, on a thread with a stack of `stack::THREAD_STACK_BYTES`.
///
/// A method that fails has already aborted the transaction. The caller reports the error, and drops the session
/// if it is fatal. Dropping a session rolls it back.
pub struct Session {
    block: Block,
    savepoints: Vec<Savepoint>,
    statement_time: i64,
    /// The clock and the time limit have been started for a statement that may span several messages.
    is_in_statement: bool,
    portals: Portals,
    unnamed: Option<Arc<Prepared>>,
    /// Earlier unnamed statements, with the parameter types that they were given.
    unnamed_before: Recent<(Vec<Type>, Arc<Prepared>)>,
    shapes: Shapes,
    /// The settings as the client last heard of them.
    reported: Option<Arc<Settings>>,
    state: Arc<SessionState>,
}

impl Session {
    pub(crate) fn new(state: Arc<SessionState>) -> Self {
        Self {
            block: Block::Idle,
            savepoints: Vec::new(),
            statement_time: 0,
            is_in_statement: false,
            portals: Portals::default(),
            unnamed: None,
            unnamed_before: Recent::default(),
            shapes: Shapes::default(),
            reported: None,
            state,
        }
    }

    pub fn backend(&self) -> &Arc<Backend> {
        &self.state.backend
    }

    /// The client's encoding. The session converts values. Its caller converts SQL, names and messages.
    pub fn encoding(&self) -> Encoding {
        self.state.scope().settings().client_encoding
    }

    /// As of the last ReadyForQuery.
    pub fn keepalive(&self) -> Keepalive {
        self.reported.as_ref().map_or_else(Keepalive::default, |settings| Keepalive {
            idle_seconds: settings.tcp_keepalives_idle as u32,
            interval_seconds: settings.tcp_keepalives_interval as u32,
            probes: settings.tcp_keepalives_count as u32,
            unacknowledged_milliseconds: settings.tcp_user_timeout as u32,
        })
    }

    /// The fatal error to send, once the session has been told to end.
    pub fn ending(&self) -> Option<Error> {
        self.state.activity().ending()
    }

    /// Whether more sessions than cores have just been running statements, none of them long.
    pub fn is_server_crowded(&self) -> bool {
        self.state.engine.sessions.is_crowded.load(Relaxed)
    }

    /// Aborts the transaction, for an error of the caller's own.
    pub fn abort(&mut self) {
        // A rollback fails only when the store has stopped, which the next statement will find.
        let _ = self.abort_transaction();
    }

    /// Sends the notices so far. It can be called while the session is in the middle of a statement.
    pub fn notice_sender(&self) -> impl Fn(&mut dyn Client) -> Result<()> + use<> {
        let state = self.state.clone();
        move |client| send_notices(&state, client)
    }

    /// To be called before each ReadyForQuery. Reports the settings that changed, and shows the session as idle.
    pub fn ready(&mut self, client: &mut dyn Client) -> Result<TransactionStatus> {
        let (status, state) = match self.block {
            Block::Explicit => (TransactionStatus::InTransaction, State::IdleInTransaction),
            Block::Failed => (TransactionStatus::Failed, State::IdleInFailedTransaction),
            _ => (TransactionStatus::Idle, State::Idle),
        };
        // Those of the commit at a Sync, or of logging in.
        send_notices(&self.state, client)?;
        self.deliver_notifications(client)?;
        self.is_in_statement = false;
        let scope = self.state.scope();
        self.state.activity().show_idle(state, scope.settings());
        if self.reported.as_ref().is_none_or(|reported| !Arc::ptr_eq(reported, scope.settings())) {
            let current = scope.settings().clone();
            drop(scope);
            report_changes(self.reported.replace(current.clone()).as_deref(), &current, client)?;
        }
        Ok(status)
    }

    /// Handles one message. An error or a panic in `work` aborts the transaction.
    fn handle(
        &mut self,
        client: &mut dyn Client,
        work: impl FnOnce(&mut Self, &mut dyn Client) -> Result<()>,
    ) -> Result<()> {
        let _installed = self.state.backend.install();
        let worked = catch_panic(|| work(self, client));
        let notified = send_notices(&self.state, client);
        worked.and(notified).map_err(|error| self.fail(error))
    }

    #[cold]
    fn fail(&mut self, error: Error) -> Error {
        match self.abort_transaction() {
            Ok(()) if error.severity == Severity::Fatal => self.ending().unwrap_or(error),
            Ok(()) => error,
            Err(worse) => worse.severity(Severity::Fatal),
        }
    }

    /// Starts a statement, and a transaction for it, unless an earlier message has.
    fn enter_statement(&mut self, sql: &str) -> Result<()> {
        if self.block == Block::Idle {
            self.state.take_up_reloads()?;
        }
        let scope = self.state.scope();
        if !std::mem::replace(&mut self.is_in_statement, true) {
            self.statement_time = datetime::now();
            self.state.backend.reset_interrupts(scope.settings().statement_timeout);
        }
        if self.block == Block::Idle {
            self.block = Block::Single;
            self.state.set_transaction_time(self.statement_time);
        }
        self.state.activity().show_statement(
            sql,
            self.statement_time,
            self.state.transaction_time(),
            scope.settings(),
        );
        if self.state.backend.is_terminated() { self.state.backend.check_interrupts() } else { Ok(()) }
    }

    fn context(&self) -> Context {
        Context::new(&self.state, self.statement_time, self.block != Block::Single)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // The session's own backend may have been terminated, which would interrupt this.
        let _installed = Backend::new(self.state.backend.pid).install();
        self.portals = Portals::default();
        let state = &self.state;
        state.unlisten(None);
        state.engine.storage.pager().release_slots(state.backend.pid, true);
        let cleaned = catch_panic(|| {
            state.rollback()?;
            state.catalog.drop_temporary()?;
            state.catalog.commit(false)
        });
        if let Err(error) = cleaned {
            tracing::warn!("could not clean up after session {}: {}", state.backend.pid, error.message);
        }
    }
}

fn send_notices(state: &SessionState, client: &mut dyn Client) -> Result<()> {
    for notice in state.backend.take_notices() {
        if notice.severity == Severity::Log {
            tracing::info!("{}", notice.message);
        }
        let level = state.scope().settings().client_min_messages;
        if level.passes(&notice) {
            client.notice(&notice)?;
        }
    }
    Ok(())
}

fn report_changes(before: Option<&Settings>, now: &Settings, client: &mut dyn Client) -> Result<()> {
    for name in now.changes_to_report(before) {
        client.parameter_status(name, &now.show(name).unwrap_or_default())?;
    }
    Ok(())
}
