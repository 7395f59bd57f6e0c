//! A session's handle: taking and releasing locks.

use std::sync::Arc;
use std::time::Duration;

use stampede_base::Result;
use stampede_base::sqlstate::LOCK_NOT_AVAILABLE;

use crate::holdings::Place;
use crate::manager::Session;
use crate::{LockManager, Mode, Savepoint, Scope, Tag, Timeouts};

/// Any of a session's threads may use its locker, but only one may wait at a time. Dropping it releases
/// every lock.
pub struct Locker {
    pub(crate) manager: Arc<LockManager>,
    pub(crate) session: Arc<Session>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acquired {
    /// The session held it before the call.
    Already,
    AtOnce,
    AfterWait,
}

impl Locker {
    pub fn set_timeouts(&self, timeouts: Timeouts) {
        self.session.state.lock().timeouts = timeouts;
    }

    /// Waits for the lock. Fails on a deadlock, a lock timeout or an interrupt.
    pub fn acquire(&self, tag: Tag, mode: Mode, scope: Scope) -> Result<Acquired> {
        if let Some(acquired) = self.acquire_locally(tag, mode, scope) {
            return Ok(acquired);
        }
        self.manager.announce(tag, mode);
        let acquired = self.request(tag, mode).inspect_err(|_| self.manager.retract(tag, mode))?;
        self.session.state.lock().holdings.claim(tag, mode, scope, Place::SharedTable);
        Ok(acquired)
    }

    /// As [`Self::acquire`] for the transaction, but returns false after `patience`, whatever the lock timeout.
    pub fn acquire_within(&self, tag: Tag, mode: Mode, patience: Duration) -> Result<bool> {
        let usual = self.session.state.lock().timeouts.lock.replace(patience);
        let acquired = self.acquire(tag, mode, Scope::Transaction);
        self.session.state.lock().timeouts.lock = usual;
        match acquired {
            Err(error) if error.code == LOCK_NOT_AVAILABLE => Ok(false),
            acquired => acquired.map(|_| true),
        }
    }

    /// Takes the lock only if that needs no wait.
    pub fn try_acquire(&self, tag: Tag, mode: Mode, scope: Scope) -> bool {
        if self.acquire_locally(tag, mode, scope).is_some() {
            return true;
        }
        self.manager.announce(tag, mode);
        let is_granted =
            self.manager.with_table(|table| table.request(tag, self.session.pid(), mode)).is_ok();
        if is_granted {
            self.session.state.lock().holdings.claim(tag, mode, scope, Place::SharedTable);
        } else {
            self.manager.retract(tag, mode);
        }
        is_granted
    }

    /// Returns false if the lock was not held in that scope.
    pub fn release(&self, tag: Tag, mode: Mode, scope: Scope) -> bool {
        self.session.state.lock().holdings.release(tag, mode, scope, self.unlock())
    }

    pub fn release_session_advisory(&self) {
        let is_advisory = |tag| matches!(tag, Tag::Advisory { .. });
        self.session.state.lock().holdings.release_session(is_advisory, self.unlock());
    }

    pub fn holds(&self, tag: Tag, mode: Mode) -> bool {
        self.session.state.lock().holdings.holds(tag, mode)
    }

    pub fn savepoint(&self) -> Savepoint {
        self.session.state.lock().holdings.savepoint()
    }

    /// Removes locks from the shared table.
    pub(crate) fn unlock(&self) -> impl Fn(Tag, Mode) {
        |tag, mode| {
            self.manager.with_table(|table| table.release(tag, self.session.pid(), mode));
            self.manager.retract(tag, mode);
        }
    }

    /// Succeeds if nobody else needs to know: the lock is already held, or it can be private.
    fn acquire_locally(&self, tag: Tag, mode: Mode, scope: Scope) -> Option<Acquired> {
        let holdings = &mut self.session.state.lock().holdings;
        let acquired = if holdings.holds(tag, mode) {
            Acquired::Already
        } else if self.manager.allows_private(tag, mode) {
            Acquired::AtOnce
        } else {
            return None;
        };
        holdings.claim(tag, mode, scope, Place::Private);
        Some(acquired)
    }
}

impl Drop for Locker {
    fn drop(&mut self) {
        self.end_transaction();
        self.session.state.lock().holdings.release_session(|_| true, self.unlock());
        self.manager.sessions.write().retain(|session| !Arc::ptr_eq(session, &self.session));
    }
}
