//! The store as a whole: opening and closing it, and handing out sessions, tables and indexes.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Acquire;

use foldhash::HashMap;
use parking_lot::Mutex;
use stampede_base::backend::Backend;
use stampede_base::sqlstate::UNDEFINED_FILE;
use stampede_base::{Error, Oid, Pid, Result, TxnId};
use stampede_disk::Disk;
use stampede_locks::LockManager;
use stampede_pager::{Background, Backup, File, FileId, FileSpec, Pager, Persistence, Role};

use crate::index::IndexFile;
use crate::purge::{PurgeCursor, PurgeThread};
use crate::recovery::{self, Image, State};
use crate::retire::Retired;
use crate::serializable::Graph;
use crate::table::Heap;
use crate::transaction::{CommitGroups, Exports, Rollbacks};
use crate::undo::UndoStream;
use crate::{SessionStatus, Standby, Transaction};

/// The catalog's file is told from the others by this database, which no real one has.
pub(crate) const CATALOG_DATABASE: Oid = Oid(3);

pub struct Config {
    pub pager: stampede_pager::Config,
    /// Whether threads purge, checkpoint and write the log. Without them a run is deterministic.
    pub background: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self { pager: stampede_pager::Config::default(), background: true }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UndoStatus {
    pub size_bytes: u64,
    /// The undo of this transaction and later ones cannot be purged yet.
    pub horizon: TxnId,
    pub held_by: Option<Pid>,
}

/// Dropping it without [`Storage::shutdown`] leaves the files as a crash would.
pub struct Storage {
    purge_thread: Mutex<Option<PurgeThread>>,
    /// Absent if the store has no threads.
    background: Mutex<Option<Background>>,
    pub(crate) is_in_recovery: AtomicBool,
    /// On a standby, the transaction that made each file which took another's place.
    pub(crate) rewriters: Mutex<HashMap<FileId, TxnId>>,
    pub(crate) pager: Arc<Pager>,
    pub(crate) state: Arc<State>,
    pub(crate) undo: UndoStream,
    pub(crate) commit_groups: CommitGroups,
    pub(crate) graph: Mutex<Graph>,
    pub(crate) exports: Exports,
    pub(crate) rollbacks: Mutex<Rollbacks>,
    pub(crate) purge_cursor: Mutex<PurgeCursor>,
    /// A unique key is checked and inserted under the one that its hash picks.
    pub(crate) key_latches: Box<[Mutex<()>]>,
    locks: Arc<LockManager>,
    heaps: Mutex<HashMap<FileId, Arc<Heap>>>,
    pub(crate) index_files: Mutex<HashMap<FileId, Arc<IndexFile>>>,
    pub(crate) retired: Mutex<Vec<Retired>>,
    catalog_file: FileId,
}

impl Storage {
    /// Creates a store, or opens one and recovers it.
    pub fn open(disk: Arc<dyn Disk>, dir: &Path, config: Config) -> Result<Arc<Self>> {
        let mut recovery =
            Pager::open(disk, dir, stampede_pager::Config { role: Role::Author, ..config.pager })?;
        let image = recovery::redo(&mut recovery)?;
        let storage = Self::new(recovery.finish(image.encode())?, &image)?;
        storage.undo.open_for_writing()?;
        recovery::undo(&storage, &image)?;
        storage.start_background(config.background)?;
        storage.start_purge().map(|()| storage)
    }

    /// Opens a backup, or a store that was a standby before, to follow the log that it came from.
    pub fn open_standby(disk: Arc<dyn Disk>, dir: &Path, config: Config) -> Result<(Arc<Self>, Standby)> {
        debug_assert!(matches!(config.pager.role, Role::Follower(_)));
        let mut recovery = Pager::open(disk, dir, config.pager)?;
        let image = recovery::redo(&mut recovery)?;
        let follower = recovery.follow(image.encode())?;
        let storage = Self::new(follower.pager().clone(), &image)?;
        let standby = Standby::new(&storage, follower, image);
        storage.start_background(config.background).map(|()| (storage, standby))
    }

    fn new(pager: Arc<Pager>, image: &Image) -> Result<Arc<Self>> {
        const KEY_LATCHES: usize = 4096;
        let state = Arc::new(State::resuming(image, &pager));
        Ok(Arc::new(Self {
            purge_thread: Mutex::default(),
            background: Mutex::default(),
            is_in_recovery: pager.is_following().into(),
            rewriters: Mutex::default(),
            rollbacks: Mutex::new(Rollbacks::new(state.registry.next_id())),
            state,
            graph: Mutex::default(),
            exports: Exports::default(),
            undo: UndoStream::open(pager.clone()),
            commit_groups: CommitGroups::default(),
            purge_cursor: Mutex::default(),
            key_latches: (0..KEY_LATCHES).map(|_| Mutex::default()).collect(),
            locks: LockManager::new(),
            heaps: Mutex::default(),
            index_files: Mutex::default(),
            retired: Mutex::default(),
            catalog_file: open_catalog_file(&pager)?,
            pager,
        }))
    }

    fn start_background(&self, is_wanted: bool) -> Result<()> {
        let state = self.state.clone();
        *self.background.lock() =
            is_wanted.then(|| self.pager.start_background(move || state.encode())).transpose()?;
        Ok(())
    }

    pub(crate) fn start_purge(self: &Arc<Self>) -> Result<()> {
        let is_wanted = self.background.lock().is_some();
        *self.purge_thread.lock() = is_wanted.then(|| PurgeThread::start(self)).transpose()?;
        Ok(())
    }

    /// From then on, only sessions add to the log.
    pub fn stop_purge(&self) {
        if let Some(purge) = self.purge_thread.lock().take() {
            purge.stop();
        }
    }

    /// Closes the store so that it opens with no recovery. Every session has ended.
    pub fn shutdown(&self) -> Result<()> {
        self.stop_purge();
        self.background.lock().take();
        self.state.sequences.settle();
        self.pager.shut_down(&|| self.state.encode())
    }

    pub fn checkpoint(&self) -> Result<()> {
        self.pager.checkpoint(&|| self.state.encode())
    }

    pub fn begin_backup(&self) -> Result<Backup> {
        self.pager.begin_backup(&|| self.state.encode())
    }

    /// Whether it is a standby that has not been promoted.
    #[inline]
    pub fn is_in_recovery(&self) -> bool {
        self.is_in_recovery.load(Acquire)
    }

    pub fn connect(self: &Arc<Self>, backend: &Arc<Backend>) -> Transaction {
        Transaction::new(self.clone(), backend)
    }

    pub fn locks(&self) -> &Arc<LockManager> {
        &self.locks
    }

    pub fn pager(&self) -> &Arc<Pager> {
        &self.pager
    }

    /// A table's file that every store has, empty at first, from which its user finds the others.
    pub fn catalog_file(&self) -> FileId {
        self.catalog_file
    }

    pub fn file(&self, id: FileId) -> Result<Arc<File>> {
        self.pager.file(id).ok_or_else(|| missing_file(id))
    }

    pub fn sessions(&self) -> Vec<SessionStatus> {
        self.state.registry.statuses()
    }

    pub fn undo_status(&self) -> UndoStatus {
        let (horizon, held_by) = self.state.registry.find_horizon();
        let size_bytes = self.undo.segments().iter().map(|segment| segment.size_bytes()).sum();
        UndoStatus { size_bytes, horizon, held_by }
    }

    /// What all handles on a table's file share. `None` once the file is removed.
    pub(crate) fn heap(&self, id: FileId) -> Option<Arc<Heap>> {
        let mut heaps = self.heaps.lock();
        let file = self.pager.file(id)?;
        Some(heaps.entry(id).or_insert_with(|| Arc::new(Heap::new(file))).clone())
    }

    pub(crate) fn remove_files(&self, files: &[FileId]) -> Result<()> {
        if !files.is_empty() {
            self.pager.remove_files(files)?;
            self.forget_files(files);
        }
        Ok(())
    }

    pub(crate) fn forget_files(&self, files: &[FileId]) {
        for file in files {
            self.heaps.lock().remove(file);
            self.index_files.lock().remove(file);
            self.rewriters.lock().remove(file);
        }
    }
}

pub(crate) fn missing_file(id: FileId) -> Error {
    Error::new(UNDEFINED_FILE, format!("could not open file {}: it has been removed", id.0))
}

fn open_catalog_file(pager: &Pager) -> Result<FileId> {
    let spec = FileSpec { tablespace: Oid(0), database: CATALOG_DATABASE, persistence: Persistence::Logged };
    let existing = pager.files().into_iter().find(|file| file.spec().database == CATALOG_DATABASE);
    Ok(existing.map_or_else(|| pager.create_file(spec), Ok)?.id())
}
