//! Sleeping in a queue, until a grant, a deadlock, a timeout or an interrupt.
//!
//! However a wait ends, the session is in no queue afterwards.

use std::sync::atomic::Ordering::Acquire;
use std::time::{Duration, Instant};

use stampede_base::sqlstate::LOCK_NOT_AVAILABLE;
use stampede_base::{Error, Result};

use crate::manager::Session;
use crate::table::Table;
use crate::{Acquired, Locker, Mode, Tag, deadlock};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timeouts {
    /// `lock_timeout`.
    pub lock: Option<Duration>,
    /// `deadlock_timeout`: how long to wait before looking for a deadlock.
    pub deadlock: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self { lock: None, deadlock: Duration::from_secs(1) }
    }
}

impl Locker {
    /// Gets a lock in the shared table, waiting if it must.
    pub(crate) fn request(&self, tag: Tag, mode: Mode) -> Result<Acquired> {
        if !self.manager.with_table(|table| self.grant_or_enqueue(table, tag, mode))? {
            return Ok(Acquired::AtOnce);
        }
        self.sleep(tag).map(|()| Acquired::AfterWait)
    }

    /// Returns whether the session was queued.
    fn grant_or_enqueue(&self, table: &mut Table, tag: Tag, mode: Mode) -> Result<bool> {
        let Err(busy) = table.request(tag, self.session.pid(), mode) else { return Ok(false) };
        table.enqueue(tag, busy.position, &self.session, mode);
        if busy.is_deadlock {
            deadlock::check(table, self.session.pid())?;
        }
        Ok(true)
    }

    /// Sleeps until the session, which has been queued for `tag`, is taken off the queue.
    pub(crate) fn sleep(&self, tag: Tag) -> Result<()> {
        let timeouts = self.session.state.lock().timeouts;
        let start = Instant::now();
        if timeouts.lock.is_none_or(|lock| timeouts.deadlock <= lock) {
            if self.sleep_until(tag, Some(start + timeouts.deadlock))? {
                return Ok(());
            }
            // One check is enough: a cycle that closes later is found by the session that closes it.
            self.manager.with_table(|table| deadlock::check(table, self.session.pid()))?;
        }
        if self.sleep_until(tag, timeouts.lock.map(|lock| start + lock))? {
            return Ok(());
        }
        self.give_up(Error::new(LOCK_NOT_AVAILABLE, "canceling statement due to lock timeout"))
    }

    /// Returns false if the session is still queued at `limit`.
    fn sleep_until(&self, tag: Tag, limit: Option<Instant>) -> Result<bool> {
        let Session { backend, is_waiting, .. } = &*self.session;
        let mut is_first_test = true;
        let is_over = || {
            // A hand-over may have moved the session to another queue before the event was shown.
            if std::mem::take(&mut is_first_test) && matches!(tag, Tag::Tuple { .. }) {
                self.manager.with_table(|table| {
                    table.waits.get(&backend.pid).map(|(tag, _)| backend.change_wait(tag.wait_event()))
                });
            }
            !is_waiting.load(Acquire)
        };
        backend
            .wait_until(tag.wait_event(), limit, is_over)
            .or_else(|error| self.give_up(error).map(|()| true))
    }

    /// Leaves the queue with `error`, unless a grant came first. An interrupt then stays pending.
    fn give_up(&self, error: Error) -> Result<()> {
        let was_queued = self.manager.with_table(|table| table.abandon_wait(self.session.pid()));
        if was_queued { Err(error) } else { Ok(()) }
    }
}
