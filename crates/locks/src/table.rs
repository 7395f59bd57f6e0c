//! The shared table: for each tag, who holds it and who waits, in order.
//!
//! Whoever frees a lock grants it to the waiters that can now have it, so a woken session never competes
//! again, and only those that were granted something are woken.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;
use std::time::SystemTime;

use hashbrown::HashMap;
use smallvec::SmallVec;
use stampede_base::{Pid, TxnId};

use crate::manager::Session;
use crate::mode::ModeSet;
use crate::{Mode, Tag};

#[derive(Clone)]
pub(crate) struct Waiter {
    pub session: Arc<Session>,
    pub mode: Mode,
    pub since: SystemTime,
}

impl Waiter {
    pub fn pid(&self) -> Pid {
        self.session.pid()
    }
}

#[derive(Default)]
pub(crate) struct Lock {
    pub holders: SmallVec<[(Pid, ModeSet); 2]>,
    pub queue: VecDeque<Waiter>,
}

impl Lock {
    /// The other sessions whose locks conflict with `pid` taking `mode`.
    pub fn conflicting_holders(&self, pid: Pid, mode: Mode) -> impl Iterator<Item = Pid> {
        self.holders.iter().filter(move |held| held.0 != pid && held.1.blocks(mode)).map(|held| held.0)
    }

    fn is_free_for(&self, pid: Pid, mode: Mode) -> bool {
        self.conflicting_holders(pid, mode).next().is_none()
    }

    fn held_by(&self, pid: Pid) -> ModeSet {
        self.holders.iter().find(|held| held.0 == pid).map(|held| held.1).unwrap_or_default()
    }

    fn grant(&mut self, pid: Pid, mode: Mode) {
        match self.holders.iter_mut().find(|held| held.0 == pid) {
            Some((_, modes)) => modes.insert(mode),
            None => self.holders.push((pid, mode.into())),
        }
    }
}

/// Why a lock was not granted at once.
pub(crate) struct Busy {
    /// Where the request belongs in the queue.
    pub position: usize,
    /// The request and a waiter each want what the other holds on this same lock.
    pub is_deadlock: bool,
}

pub(crate) type Woken = SmallVec<[Arc<Session>; 2]>;

#[derive(Default)]
pub(crate) struct Table {
    pub locks: HashMap<Tag, Lock>,
    /// What each queued session waits for.
    pub waits: HashMap<Pid, (Tag, Mode)>,
    /// Sessions whose waits are over, to be woken once the table is unlatched.
    pub woken: Woken,
}

impl Table {
    /// Enters a lock that is known not to conflict.
    pub fn grant(&mut self, tag: Tag, pid: Pid, mode: Mode) {
        self.locks.entry(tag).or_default().grant(pid, mode);
    }

    /// Grants the lock unless a holder, or a waiter that has the right to go first, conflicts. A request
    /// goes ahead of waiters that its session already blocks, as waiting for them would deadlock.
    pub fn request(&mut self, tag: Tag, pid: Pid, mode: Mode) -> Result<(), Busy> {
        let lock = self.locks.entry(tag).or_default();
        let held = lock.held_by(pid);
        let overtaken =
            if held.is_empty() { None } else { lock.queue.iter().position(|w| held.blocks(w.mode)) };
        let position = overtaken.unwrap_or(lock.queue.len());
        if lock.is_free_for(pid, mode) && !lock.queue.range(..position).any(|w| w.mode.conflicts_with(mode)) {
            lock.grant(pid, mode);
            return Ok(());
        }
        let is_deadlock = lock.queue.get(position).is_some_and(|w| lock.held_by(w.pid()).blocks(mode));
        Err(Busy { position, is_deadlock })
    }

    /// Queues a session at `position`, or last if the queue is shorter than that.
    pub fn enqueue(&mut self, tag: Tag, position: usize, session: &Arc<Session>, mode: Mode) {
        session.is_waiting.store(true, Release);
        self.waits.insert(session.pid(), (tag, mode));
        let queue = &mut self.locks.entry(tag).or_default().queue;
        let waiter = Waiter { session: session.clone(), mode, since: SystemTime::now() };
        queue.insert(position.min(queue.len()), waiter);
    }

    /// Takes a session out of its queue. Returns false if its wait was already over.
    pub fn abandon_wait(&mut self, pid: Pid) -> bool {
        let Some((tag, _)) = self.waits.remove(&pid) else { return false };
        if let Some(lock) = self.locks.get_mut(&tag) {
            lock.queue.retain(|waiter| waiter.pid() != pid);
        }
        self.advance(tag);
        true
    }

    pub fn release(&mut self, tag: Tag, pid: Pid, mode: Mode) {
        self.remove_holder(tag, pid, mode);
        self.advance(tag);
    }

    /// Releases the head of a row's queue for a session whose transaction has just locked the row. Successors
    /// that conflict with that row lock would wake only to wait for the transaction, so they are moved there asleep.
    pub fn hand_over(&mut self, row: Tag, pid: Pid, mode: Mode, transaction: TxnId) {
        self.remove_holder(row, pid, mode);
        for next in self.grant_to_waiters(row) {
            if next.mode.conflicts_with(mode) {
                let tag = Tag::Transaction(transaction);
                self.enqueue(tag, usize::MAX, &next.session, Mode::Share);
                next.session.backend.change_wait(tag.wait_event());
            } else {
                self.end_wait(next);
            }
        }
    }

    /// Ends the wait of everyone who waits for a transaction. They want no lock, so none is granted.
    pub fn dismiss_waiters(&mut self, tag: Tag) {
        let Some(lock) = self.locks.get_mut(&tag) else { return };
        for waiter in std::mem::take(&mut lock.queue) {
            self.end_wait(waiter);
        }
    }

    /// Grants and wakes whatever the lock's holders and the order of its queue now allow.
    pub fn advance(&mut self, tag: Tag) {
        for waiter in self.grant_to_waiters(tag) {
            self.end_wait(waiter);
        }
    }

    fn remove_holder(&mut self, tag: Tag, pid: Pid, mode: Mode) {
        let Some(lock) = self.locks.get_mut(&tag) else { return };
        lock.holders.retain(|(holder, modes)| !(*holder == pid && modes.remove(mode) && modes.is_empty()));
    }

    fn grant_to_waiters(&mut self, tag: Tag) -> SmallVec<[Waiter; 2]> {
        let mut granted = SmallVec::new();
        let Some(lock) = self.locks.get_mut(&tag) else { return granted };
        let mut passed = ModeSet::default();
        let mut position = 0;
        while let Some(waiter) = lock.queue.get(position) {
            let mode = waiter.mode;
            if passed.blocks(mode) || !lock.is_free_for(waiter.pid(), mode) {
                passed.insert(mode);
                position += 1;
                continue;
            }
            if !matches!(tag, Tag::Transaction(_) | Tag::VirtualTransaction(_)) {
                lock.grant(waiter.pid(), mode);
            }
            granted.extend(lock.queue.remove(position));
        }
        if lock.holders.is_empty() && lock.queue.is_empty() {
            self.locks.remove(&tag);
        }
        granted
    }

    fn end_wait(&mut self, waiter: Waiter) {
        self.waits.remove(&waiter.pid());
        waiter.session.is_waiting.store(false, Release);
        self.woken.push(waiter.session);
    }
}
