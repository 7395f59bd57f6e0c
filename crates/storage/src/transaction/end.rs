//! How a transaction, or its part after a savepoint, ends.
//!
//! The order is always: the log, then visibility, then the locks. So whoever is woken finds the rows settled.

use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use stampede_base::{Lsn, Result, TxnId};
use stampede_pager::FileId;

use super::{Holdings, Transaction};
use crate::log::LogRecord;
use crate::undo::UndoAddress;

/// A point to roll back to. Releasing one takes no call: it is simply not used again.
#[derive(Clone, Copy)]
pub struct Savepoint {
    work: Work,
    locks: stampede_locks::Savepoint,
}

/// How much a transaction had done at some point.
#[derive(Clone, Copy, Default)]
struct Work {
    last_undo: UndoAddress,
    created_files: usize,
    dropped_files: usize,
    row_locks: usize,
}

impl Transaction {
    pub fn savepoint(&self) -> Savepoint {
        let mut holdings = self.holdings.lock();
        let work = Work {
            last_undo: self.session.last_undo(),
            created_files: holdings.created.len(),
            dropped_files: holdings.dropped.len(),
            row_locks: holdings.row_locks.begin_level(),
        };
        Savepoint { work, locks: self.locker.savepoint() }
    }

    /// Undoes what was done since `savepoint`, and releases the locks taken since. Later savepoints are void.
    pub fn rollback_to(&self, savepoint: Savepoint) -> Result<()> {
        let undone = self.undo_work_since(savepoint.work);
        self.locker.rollback_to(savepoint.locks);
        undone.map_err(|error| self.storage.pager.stop(error))
    }

    /// Runs `publish` once the commit is visible, and before any lock is released.
    ///
    /// If it cannot be serialized, it is rolled back. Otherwise it fails only if the log has, and then the store
    /// has stopped.
    pub fn commit(&self, synchronous: bool, publish: impl FnOnce()) -> Result<()> {
        self.withdraw_exports();
        self.check_serializable().or_else(|error| self.rollback().and(Err(error)))?;
        let must_sync = synchronous && self.awaits_log.load(Relaxed);
        let retiring = self.announce_retiring();
        let committed = match self.id() {
            Some(id) => self.commit_as(id, must_sync),
            None if must_sync => self.storage.pager.flush(self.storage.pager.log_end()).map(|()| Vec::new()),
            None => Ok(Vec::new()),
        };
        self.leave_graph(true);
        let mut dropped = self.start_next(committed.inspect(|_| publish()))?;
        // The commit stands whatever happens here. The next start removes what is left.
        let retired =
            retiring.map_or(Ok(()), |(by, files)| self.storage.keep_retired(files, by, &mut dropped));
        if let Err(error) = self.storage.remove_files(&dropped).and(retired) {
            tracing::warn!("could not remove the files of a dropped relation: {}", error.message);
        }
        Ok(())
    }

    /// It fails only if the disk has, and then the store has stopped.
    pub fn rollback(&self) -> Result<()> {
        self.withdraw_exports();
        self.leave_graph(false);
        self.start_next(self.id().map_or(Ok(()), |id| {
            self.undo_work_since(Work::default())?;
            self.log_end(id, None, &[], &[])?;
            self.storage.rollbacks.lock().add(id);
            self.storage.state.registry.finish([id]);
            Ok(())
        }))
    }

    /// Returns the files to remove.
    fn commit_as(&self, id: TxnId, must_sync: bool) -> Result<Vec<FileId>> {
        let storage = &self.storage;
        let (created, dropped) = {
            let mut holdings = self.holdings.lock();
            (std::mem::take(&mut holdings.created), std::mem::take(&mut holdings.dropped))
        };
        let lsn = self.log_end(id, Some(SystemTime::now()), &created, &dropped)?;
        if must_sync {
            storage.commit_groups.commit(&storage.pager, &storage.state.registry, &self.session, id, lsn)?;
        } else {
            storage.state.registry.finish([id]);
        }
        Ok(dropped)
    }

    fn log_end(
        &self,
        writer: TxnId,
        committed_at: Option<SystemTime>,
        created: &[FileId],
        dropped: &[FileId],
    ) -> Result<Lsn> {
        let mut is_open = self.session.is_open.lock();
        let changes_files = !created.is_empty() || !dropped.is_empty();
        let files = changes_files.then(|| self.storage.state.committed_files.lock());
        let record =
            LogRecord::End { writer, committed_at, created: created.to_vec(), dropped: dropped.to_vec() };
        let lsn = self.storage.pager.apply_reserved(&record, &mut [])?;
        if let Some(mut files) = files {
            files.commit(created, dropped);
        }
        self.session.set_last_undo(UndoAddress::NONE);
        *is_open = false;
        Ok(lsn)
    }

    /// New files go first, so that what was written to them need not be undone.
    fn undo_work_since(&self, work: Work) -> Result<()> {
        let created: Vec<_> = {
            let mut holdings = self.holdings.lock();
            holdings.dropped.truncate(work.dropped_files);
            let Holdings { dropped, retiring, .. } = &mut *holdings;
            retiring.retain(|retiring| dropped.contains(&retiring.file()));
            let first = work.created_files.min(holdings.created.len());
            holdings.created.drain(first..).collect()
        };
        self.storage.remove_files(&created)?;
        self.undo_back_to(work.last_undo)?;
        self.holdings.lock().row_locks.release_from(work.row_locks);
        Ok(())
    }

    /// A transaction that could not end stays running, which hides its work until recovery has dealt with it.
    fn start_next<T>(&self, ended: Result<T>) -> Result<T> {
        let ended = ended.map_err(|error| self.storage.pager.stop(error));
        if let Some(id) = self.id() {
            let mut holdings = self.holdings.lock();
            holdings.row_locks.release_from(0);
            holdings.freed.offer_all(id);
            let discarded = std::mem::take(&mut holdings.discarded);
            drop(holdings);
            discarded.give_back(&self.storage.pager);
            self.session.set_id(None);
        }
        self.session.count_end();
        self.command.store(0, Relaxed);
        self.commands_written.store(0, Relaxed);
        self.awaits_log.store(false, Relaxed);
        self.locker.end_transaction();
        ended
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        // A rollback that fails has stopped the store, and said why.
        drop(self.rollback());
        self.storage.state.registry.leave(&self.session);
    }
}
