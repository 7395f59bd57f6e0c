//! A session's transaction: its id, commands, snapshots and files, and the logging of its changes.

mod end;
mod export;
mod fate;
mod group;
mod registry;
mod rollback;
mod snapshot;
mod sweep;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

pub use end::Savepoint;
pub(crate) use export::Exports;
pub use export::SnapshotUser;
pub use fate::Fate;
pub(crate) use fate::Rollbacks;
pub(crate) use group::CommitGroups;
use parking_lot::Mutex;
pub use registry::SessionStatus;
pub(crate) use registry::{Registry, Session};
pub use snapshot::Snapshot;
use stampede_base::backend::Backend;
use stampede_base::sqlstate::{PROGRAM_LIMIT_EXCEEDED, READ_ONLY_SQL_TRANSACTION};
use stampede_base::{Error, Lsn, Result, TxnId};
use stampede_locks::Locker;
use stampede_pager::{File, FileId, FileSpec, Persistence, WriteGuard};

use crate::Storage;
use crate::log::{Edit, LogRecord};
use crate::retire::Retiring;
use crate::table::{DiscardedPages, FreedPages, HeldRowLocks};
use crate::undo::{Framed, Undo, UndoAddress, UndoRecord};

/// A session's current transaction. After a commit or a rollback it is the next one, and it takes an id only
/// when it first writes.
///
/// A statement's workers share it. Savepoints, commit and rollback are for when none of them is running.
/// Dropping it rolls it back.
pub struct Transaction {
    storage: Arc<Storage>,
    session: Arc<Session>,
    locker: Locker,
    pub(crate) backend: Arc<Backend>,
    /// Its name among the serializable transactions, or zero.
    pub(crate) member: AtomicU64,
    has_exports: AtomicBool,
    command: AtomicU32,
    /// Every change so far was made by a command below this one.
    commands_written: AtomicU32,
    /// Whether it has done anything that must survive a crash.
    awaits_log: AtomicBool,
    pub(crate) holdings: Mutex<Holdings>,
    /// Held by the one worker at a time that may wait for another transaction.
    waiting: Mutex<()>,
}

/// What a transaction must settle when it ends.
#[derive(Default)]
pub(crate) struct Holdings {
    pub created: Vec<FileId>,
    dropped: Vec<FileId>,
    /// Those of the dropped files that others may go on reading.
    pub retiring: Vec<Retiring>,
    pub row_locks: HeldRowLocks,
    pub freed: FreedPages,
    discarded: DiscardedPages,
    exported: Vec<String>,
}

impl Transaction {
    pub(crate) fn new(storage: Arc<Storage>, backend: &Arc<Backend>) -> Self {
        Self {
            session: storage.state.registry.join(backend.pid),
            locker: storage.locks().locker(backend.clone()),
            storage,
            backend: backend.clone(),
            member: AtomicU64::new(0),
            has_exports: AtomicBool::new(false),
            command: AtomicU32::new(0),
            commands_written: AtomicU32::new(0),
            awaits_log: AtomicBool::new(false),
            holdings: Mutex::default(),
            waiting: Mutex::default(),
        }
    }

    /// Takes over a transaction that a crash interrupted, so that it can be rolled back.
    pub(crate) fn resume(&self, id: TxnId, last_undo: UndoAddress) {
        self.session.set_id(Some(id));
        self.session.set_last_undo(last_undo);
        *self.session.is_open.lock() = true;
    }

    pub(crate) fn session(&self) -> &Session {
        &self.session
    }

    #[inline]
    pub fn storage(&self) -> &Arc<Storage> {
        &self.storage
    }

    #[inline]
    pub fn usage(&self) -> &stampede_base::usage::Usage {
        &self.backend.usage
    }

    /// The session's locks. Commit and rollback release those that belong to the transaction.
    #[inline]
    pub fn locks(&self) -> &Locker {
        &self.locker
    }

    #[inline]
    pub fn id(&self) -> Option<TxnId> {
        self.session.id()
    }

    pub fn assign_id(&self) -> Result<TxnId> {
        if let Some(id) = self.id() {
            return Ok(id);
        }
        self.storage.pager.check_running()?;
        if self.storage.is_in_recovery() {
            return Err(Error::new(
                READ_ONLY_SQL_TRANSACTION,
                "cannot assign transaction IDs during recovery",
            ));
        }
        // The lock also keeps out the statement's other workers.
        let mut is_open = self.session.is_open.lock();
        Ok(self.id().unwrap_or_else(|| {
            *is_open = true;
            let id = self.storage.state.registry.take_id();
            self.locker.begin_transaction(id);
            self.identify_in_graph(id);
            self.session.set_id(Some(id));
            id
        }))
    }

    /// Lets later snapshots see the changes made so far.
    pub fn next_command(&self) -> Result<()> {
        let command = self.command();
        if command == u32::MAX - 1 {
            let message = "cannot have more than 2^32-2 commands in a transaction";
            return Err(Error::new(PROGRAM_LIMIT_EXCEEDED, message));
        }
        self.command.store(command + 1, Relaxed);
        Ok(())
    }

    /// Sees what has committed by now, and this transaction's earlier commands.
    pub fn snapshot(&self) -> Snapshot {
        let running = self.storage.state.registry.pin(&self.session);
        Snapshot { running, command: self.command(), is_watched: false }
    }

    /// Sees the other transactions that `snapshot` sees, and this one's earlier commands.
    pub fn at_current_command(&self, snapshot: &Snapshot) -> Snapshot {
        Snapshot { command: self.command(), ..snapshot.clone() }
    }

    /// Sees what has committed by now, and the commands of this transaction that `snapshot` sees.
    pub fn refreshed(&self, snapshot: &Snapshot) -> Snapshot {
        Snapshot { command: snapshot.command, ..self.snapshot() }
    }

    /// As [`Self::snapshot`], but what it reads counts towards SERIALIZABLE if what `own` reads does.
    pub fn in_place_of(&self, own: &Snapshot) -> Snapshot {
        Snapshot { is_watched: own.is_watched, ..self.snapshot() }
    }

    /// Whether `writer` is this transaction, or had committed when `snapshot` was taken.
    pub fn sees(&self, snapshot: &Snapshot, writer: TxnId) -> bool {
        self.id() == Some(writer) || snapshot.sees(writer)
    }

    /// Makes an empty file for a table or an index. It goes again unless this transaction commits.
    pub fn create_file(&self, spec: FileSpec) -> Result<FileId> {
        self.assign_id()?;
        let file = self.storage.pager.create_file(spec)?;
        self.note_file_change(&file);
        self.holdings.lock().created.push(file.id());
        Ok(file.id())
    }

    /// Whether the file is this transaction's own, so that no other has ever written to it.
    pub fn has_created(&self, file: FileId) -> bool {
        self.holdings.lock().created.contains(&file)
    }

    /// Removes a file when this transaction commits.
    pub fn drop_file(&self, file: FileId) -> Result<()> {
        self.assign_id()?;
        self.report_dropped(file)?;
        // A temporary table's file is gone after a restart, while its catalog entry may not be.
        if let Some(file) = self.storage.pager.file(file) {
            self.note_file_change(&file);
            self.holdings.lock().dropped.push(file.id());
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn command(&self) -> u32 {
        self.command.load(Relaxed)
    }

    /// Whether `snapshot` is known, with no look at undo, to see all of this transaction's changes.
    #[inline]
    pub(crate) fn sees_all_own_changes(&self, snapshot: &Snapshot) -> bool {
        self.commands_written.load(Relaxed) <= snapshot.command
    }

    /// Runs a wait for another transaction. The caller holds no latch.
    pub(crate) fn wait(&self, wait: impl FnOnce(&Locker) -> Result<()>) -> Result<()> {
        let _one_worker = self.waiting.lock();
        self.storage.pager.check_running()?;
        wait(&self.locker)
    }

    pub(crate) fn await_log_at_commit(&self) {
        self.awaits_log.store(true, Relaxed);
    }

    /// Logs an undo record for work that is about to be done outside the table's pages, or past the log.
    pub(crate) fn log_undo(&self, table: &File, action: Undo) -> Result<Lsn> {
        self.log(table, action, None, |_| None)
    }

    /// Edits a page and appends the undo of that, in one record. `edit` is told where the undo will lie.
    pub(crate) fn log_edit<'g, 'e>(
        &'g self,
        table: &File,
        page: &mut WriteGuard<'g>,
        action: Undo,
        edit: impl FnOnce(UndoAddress) -> Edit<'e>,
    ) -> Result<()> {
        self.log(table, action, Some(page), |address| Some(edit(address))).map(drop)
    }

    fn log<'g, 'e>(
        &'g self,
        table: &File,
        action: Undo,
        page: Option<&mut WriteGuard<'g>>,
        edit: impl FnOnce(UndoAddress) -> Option<Edit<'e>>,
    ) -> Result<Lsn> {
        let writer = self.assign_id()?;
        self.commands_written.store(self.command() + 1, Relaxed);
        self.note_file_change(table);
        let mut record = Vec::with_capacity(128);
        UndoRecord { table: table.id(), action }.encode(&mut record);

        let (mut tail, address) =
            self.storage.undo.reserve(record.len(), table.id() == self.storage.catalog_file())?;
        let change = LogRecord::Change {
            writer,
            undo_offset: address.offset(),
            undo: Framed { previous: self.session.last_undo(), record: &record },
            edit: edit(address),
            logs_edit: is_logged(table),
        };
        let lsn = match page {
            Some(page) => self.storage.pager.apply(&change, &mut [&mut tail, page])?,
            None => self.storage.pager.apply(&change, &mut [&mut tail])?,
        };
        self.session.set_last_undo(address);
        Ok(lsn)
    }

    fn note_file_change(&self, file: &File) {
        if is_logged(file) {
            self.await_log_at_commit();
        }
    }
}

pub(crate) fn is_logged(file: &File) -> bool {
    file.spec().persistence == Persistence::Logged
}
