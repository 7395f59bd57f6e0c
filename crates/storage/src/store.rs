//! The store as a whole: opening and closing it, and handing out sessions, tables and indexes.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use stampede_base::backend::Backend;
use stampede_base::sqlstate::UNDEFINED_FILE;
use stampede_base::{Error, Oid, Pid, Result, TxnId};
use stampede_disk::Disk;
use stampede_locks::LockManager;
use stampede_pager::{Background, File, FileId, FileSpec, Pager, Persistence};

use crate::index::IndexFile;
use crate::purge::{PurgeCursor, PurgeThread};
use crate::recovery::{self, State};
use crate::retire::Retired;
use crate::serializable::Graph;
use crate::table::Heap;
use crate::transaction::{CommitGroups, Exports, Rollbacks};
use crate::undo::UndoStream;
use crate::{SessionStatus, Transaction};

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
    threads: Mutex<Option<(PurgeThread, Background)>>,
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
        const KEY_LATCHES: usize = 4096;
        let (pager, image) = recovery::redo(Pager::open(disk, dir, config.pager)?)?;
        let state = Arc::new(State::resuming(&image));
        let storage = Arc::new(Self {
            threads: Mutex::default(),
            rollbacks: Mutex::new(Rollbacks::new(state.registry.next_id())),
            state,
            graph: Mutex::default(),
            exports: Exports::default(),
            undo: UndoStream::open(pager.clone())?,
            commit_groups: CommitGroups::default(),
            purge_cursor: Mutex::default(),
            key_latches: (0..KEY_LATCHES).map(|_| Mutex::default()).collect(),
            locks: LockManager::new(),
            heaps: Mutex::default(),
            index_files: Mutex::default(),
            retired: Mutex::default(),
            catalog_file: open_catalog_file(&pager)?,
            pager,
        });
        recovery::undo(&storage, &image)?;
        if config.background {
            let state = storage.state.clone();
            let background = storage.pager.start_background(move || state.encode())?;
            *storage.threads.lock() = Some((PurgeThread::start(&storage)?, background));
        }
        Ok(storage)
    }

    /// Closes the store so that it opens with no recovery. Every session has ended.
    pub fn shutdown(&self) -> Result<()> {
        if let Some((purge, _background)) = self.threads.lock().take() {
            purge.stop();
        }
        self.state.sequences.settle();
        self.pager.shut_down(&|| self.state.encode())
    }

    pub fn checkpoint(&self) -> Result<()> {
        self.pager.checkpoint(&|| self.state.encode())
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
            for file in files {
                self.heaps.lock().remove(file);
                self.index_files.lock().remove(file);
            }
        }
        Ok(())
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
