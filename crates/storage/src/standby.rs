//! A store that replays another's log, and meanwhile serves readers.
//!
//! A transaction becomes visible once its end record is durable, so snapshots work as they do on the author. The author logs
//! its horizon before it frees anything, and replay goes past that record only when no snapshot here is older.

use std::collections::BTreeSet;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;
use std::time::SystemTime;

use foldhash::HashMap;
use stampede_base::backend::Backend;
use stampede_base::sqlstate::FEATURE_NOT_SUPPORTED;
use stampede_base::{Error, Lsn, Pid, Result, TxnId};
use stampede_pager::{Follower, Halt, Redo};

use crate::log::LogRecord;
use crate::recovery::{self, Image};
use crate::retire::concurrent_rewrite;
use crate::transaction::is_logged;
use crate::{Snapshot, Storage, Table, Transaction};

/// A record, as far as a recovery's target can tell it from others.
#[derive(Clone, Copy, Debug)]
pub enum Landmark<'a> {
    Commit(TxnId, SystemTime),
    RestorePoint(&'a str),
    Other,
}

/// A commit that changes the catalog's table, before it is visible.
pub struct CatalogCommit<'a> {
    pub writer: TxnId,
    /// Replay's own. It holds its locks until the commit has been published.
    pub transaction: &'a Transaction,
    /// No row outside these pages has changed.
    pub pages: Vec<Range<u32>>,
    pub before: Snapshot,
    pub after: Snapshot,
}

/// Says whether to replay the next record.
pub type Admits<'a> = &'a mut dyn FnMut(Landmark<'_>) -> bool;

/// The sessions beside which replay runs.
pub trait Readers: Send {
    /// Returns once [`Storage::sessions_before`] finds none.
    fn clear_snapshots_before(&mut self, horizon: TxnId) -> Result<()>;

    fn prepare_catalog(&mut self, commit: CatalogCommit<'_>) -> Result<()>;

    /// The commit that was last prepared is now visible.
    fn publish_catalog(&mut self);
}

pub struct Standby {
    pub follower: Follower,
    replayer: Replayer,
}

struct Replayer {
    storage: Arc<Storage>,
    transaction: Transaction,
    /// The catalog's pages that each running transaction has changed. Unknown for those from before this start.
    catalog_writers: HashMap<TxnId, Option<BTreeSet<u32>>>,
    /// The transactions whose ends have been replayed, and are not known to be durable.
    ended: Vec<TxnId>,
}

impl Standby {
    pub(crate) fn new(storage: &Arc<Storage>, follower: Follower, image: Image) -> Self {
        let catalog_writers = image.unfinished().map(|id| (id, None)).collect();
        *storage.state.followed.lock() = Some(image);
        let transaction = storage.connect(&Backend::new(Pid(0)));
        Self {
            follower,
            replayer: Replayer { storage: storage.clone(), transaction, catalog_writers, ended: Vec::new() },
        }
    }

    /// Replays what the follower has received, and makes it durable and visible.
    pub fn replay(&mut self, admits: Admits<'_>, readers: &mut dyn Readers) -> Result<Halt> {
        let halt = self.follower.replay(&mut |redo| self.replayer.replay(redo, admits, readers))?;
        self.replayer.settle().map(|()| halt)
    }

    /// The latest among the commits that have been replayed since the backup began.
    pub fn last_commit_time(&self) -> Option<SystemTime> {
        self.replayer.storage.state.followed.lock().as_ref()?.last_commit_time
    }

    /// Ends recovery: rolls back what has not committed, and lets sessions write. `confirm` is called once the
    /// log is this server's own, and before anything is written to it.
    pub fn promote(self, timeline: u32, confirm: &dyn Fn() -> Result<()>) -> Result<()> {
        let storage = &self.replayer.storage;
        // No checkpoint can describe the store while its unfinished transactions are changing hands.
        let mut followed = storage.state.followed.lock();
        let image = followed.as_ref().ok_or_else(|| Error::internal("the store is not a standby"))?;
        self.follower.promote(timeline)?;
        *storage.state.committed_files.lock() = image.committed_files(&storage.pager);
        let opened = confirm()
            .and_then(|()| storage.undo.open_for_writing())
            .and_then(|()| recovery::undo(storage, image));
        opened.map_err(|error| storage.pager.stop(error))?;
        *followed = None;
        drop(followed);
        storage.is_in_recovery.store(false, Release);
        storage.start_purge()
    }
}

impl Replayer {
    fn replay(
        &mut self,
        redo: &mut Redo<'_>,
        admits: Admits<'_>,
        readers: &mut dyn Readers,
    ) -> Result<ControlFlow<()>> {
        let is_tree_record = redo.kind() == stampede_btree::RECORD_KIND;
        let record = (!is_tree_record).then(|| LogRecord::decode(redo.kind(), redo.payload())).transpose()?;
        let landmark = match record {
            Some(LogRecord::End { writer, committed_at: Some(time), .. }) => Landmark::Commit(writer, time),
            Some(LogRecord::RestorePoint(name)) => Landmark::RestorePoint(name),
            _ => Landmark::Other,
        };
        if !admits(landmark) {
            return Ok(ControlFlow::Break(()));
        }
        match record {
            Some(record) => self.replay_own(&record, redo, readers),
            None => stampede_btree::redo(redo),
        }
        .map(ControlFlow::Continue)
    }

    fn replay_own(&mut self, record: &LogRecord, redo: &mut Redo, readers: &mut dyn Readers) -> Result<()> {
        let storage = &*self.storage;
        match *record {
            LogRecord::Change { writer, .. } => {
                redo.page(0).inspect(|&(segment, _)| storage.undo.follow(segment));
                if let Some((_, page_no)) = redo.page(1).filter(|&(file, _)| file == storage.catalog_file())
                    && let Some(pages) = self.catalog_writers.entry(writer).or_insert(Some(BTreeSet::new()))
                {
                    pages.insert(page_no.0);
                }
            }
            LogRecord::End { writer, committed_at, ref created, ref dropped } => {
                if committed_at.is_none() {
                    storage.rollbacks.lock().add(writer);
                }
                if !dropped.is_empty() {
                    storage.rewriters.lock().extend(created.iter().map(|&file| (file, writer)));
                }
                match self.catalog_writers.remove(&writer).filter(|_| committed_at.is_some()) {
                    Some(pages) => {
                        self.commit_catalog(writer, pages, readers, &mut |it| it.apply(record, redo))?
                    }
                    None => self.apply(record, redo).map(|()| self.ended.push(writer))?,
                }
                self.storage.forget_files(dropped);
                return Ok(());
            }
            LogRecord::Horizon(horizon) => {
                self.settle().and_then(|()| readers.clear_snapshots_before(horizon))?
            }
            LogRecord::Sequence { id, state } => storage.state.sequences.follow(id, state),
            LogRecord::Compensation { .. } | LogRecord::Upkeep(_) | LogRecord::RestorePoint(_) => {}
        }
        self.apply(record, redo)
    }

    /// The lock keeps a checkpoint from seeing the record in the image and not in the log, or the other way round.
    fn apply(&self, record: &LogRecord, redo: &mut Redo) -> Result<()> {
        let mut followed = self.storage.state.followed.lock();
        let image = followed.as_mut().ok_or_else(|| Error::internal("the store is not a standby"))?;
        image.replay(record, redo)?;
        self.storage.state.registry.skip_ids_below(image.next_id());
        Ok(())
    }

    fn settle(&mut self) -> Result<()> {
        self.storage.pager.flush(self.storage.pager.log_end())?;
        if !self.ended.is_empty() {
            self.storage.state.registry.finish(self.ended.drain(..));
        }
        Ok(())
    }

    fn commit_catalog(
        &mut self,
        writer: TxnId,
        pages: Option<BTreeSet<u32>>,
        readers: &mut dyn Readers,
        apply: &mut dyn FnMut(&Self) -> Result<()>,
    ) -> Result<()> {
        self.settle()?;
        let all = 0..self.storage.file(self.storage.catalog_file())?.page_count();
        let pages = pages.map_or(vec![all], |pages| pages.into_iter().map(|page| page..page + 1).collect());
        let (before, mut after) = (self.transaction.snapshot(), self.transaction.snapshot());
        Arc::make_mut(&mut after.running).finish(writer);
        readers.prepare_catalog(CatalogCommit {
            writer,
            transaction: &self.transaction,
            pages,
            before,
            after,
        })?;
        apply(self)?;
        self.ended.push(writer);
        self.settle()?;
        readers.publish_catalog();
        self.transaction.rollback()
    }
}

impl Storage {
    /// The sessions that have a snapshot which needs undo from below `horizon`.
    pub fn sessions_before(&self, horizon: TxnId) -> Vec<Pid> {
        let sessions = self.sessions().into_iter();
        sessions
            .filter(|it| it.oldest_snapshot.is_some_and(|oldest| oldest < horizon))
            .map(|it| it.pid)
            .collect()
    }

    /// A standby's copy of an unlogged table has no pages, and must not pass for an empty table.
    pub fn check_has_rows_of(&self, table: &Table) -> Result<()> {
        if self.is_in_recovery() && !is_logged(&table.heap().file) {
            Err(unlogged_on_standby())
        } else {
            Ok(())
        }
    }

    /// Logs a name at which a recovery can be told to stop.
    pub fn create_restore_point(&self, name: &str) -> Result<Lsn> {
        self.pager.apply(&LogRecord::RestorePoint(name), &mut [])
    }
}

impl Transaction {
    /// A standby has neither the rows of an unlogged table, nor those that a table had before it was rewritten.
    pub(crate) fn check_readable_on_standby(&self, table: &Table, snapshot: &Snapshot) -> Result<()> {
        self.storage().check_has_rows_of(table)?;
        match self.storage().rewriters.lock().get(&table.file()) {
            Some(&rewriter) if !self.sees(snapshot, rewriter) => Err(concurrent_rewrite()),
            _ => Ok(()),
        }
    }

    /// Keeps the undo of `oldest` and later transactions, for the snapshots of a replica.
    pub fn hold_horizon_for_replica(&self, oldest: Option<TxnId>) {
        self.session().set_replica_needs(oldest);
    }
}

pub(crate) fn unlogged_on_standby() -> Error {
    Error::new(FEATURE_NOT_SUPPORTED, "cannot access temporary or unlogged relations during recovery")
}
