//! Outlasting the present holders of a lock, without standing in the way of later ones.
//!
//! A holder may have no transaction id, so its transaction is named by its session and a count. As with ids, the
//! first waiter enters that lock in the shared table on the holder's behalf.

use std::sync::Arc;

use stampede_base::{Pid, Result};

use crate::manager::Session;
use crate::{LockManager, Locker, Mode, Tag};

/// A transaction that held a lock at some moment.
pub struct Holder {
    session: Arc<Session>,
    transactions_ended: u64,
}

impl Holder {
    pub fn has_ended(&self) -> bool {
        self.session.state.lock().transactions_ended != self.transactions_ended
    }

    pub fn pid(&self) -> Pid {
        self.session.pid()
    }
}

impl LockManager {
    /// The transactions that hold a lock on `tag` which conflicts with `mode`.
    pub fn holders(&self, tag: Tag, mode: Mode) -> Vec<Holder> {
        let holder = |session: &Arc<Session>| {
            let state = session.state.lock();
            let mut conflicting = Mode::ALL.into_iter().filter(|held| held.conflicts_with(mode));
            conflicting
                .any(|held| state.holdings.holds(tag, held))
                .then(|| Holder { session: session.clone(), transactions_ended: state.transactions_ended })
        };
        self.sessions.read().iter().filter_map(holder).collect()
    }
}

impl Locker {
    /// Returns once the holder's transaction has ended, or at once if it is this session's own.
    pub fn wait_for_holder(&self, holder: &Holder) -> Result<()> {
        let tag = Tag::VirtualTransaction(holder.pid());
        let mut state = holder.session.state.lock();
        if state.transactions_ended != holder.transactions_ended || holder.pid() == self.session.pid() {
            return Ok(());
        }
        state.is_awaited = true;
        self.manager.with_table(|table| {
            table.grant(tag, holder.pid(), Mode::Exclusive);
            table.enqueue(tag, usize::MAX, &self.session, Mode::Share);
        });
        drop(state);
        self.sleep(tag)
    }
}
