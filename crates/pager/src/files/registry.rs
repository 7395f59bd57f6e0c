//! The files that exist, and reads and writes of their pages through a bounded cache of descriptors.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};
use stampede_base::sqlstate::DATA_CORRUPTED;
use stampede_base::wait::{self, WaitEvent};
use stampede_base::{Error, PageNo, Result};
use stampede_disk::Mode;

use super::{File, FileId, FileSpec, PageSet};
use crate::directory::{Directory, Handle};
use crate::page::{self, Page};

pub struct FileTable {
    pub by_id: HashMap<FileId, Arc<File>>,
    pub next_id: FileId,
}

pub struct Registry {
    /// A creation or removal is logged with this locked, so a checkpoint lists all before its redo point.
    pub table: RwLock<FileTable>,
    directory: Arc<Directory>,
    descriptors: Mutex<Descriptors>,
    max_open_files: usize,
}

#[derive(Default)]
struct Descriptors {
    /// Each with the value of `uses` when it was last wanted.
    open: HashMap<(FileId, Mode), (Arc<Handle>, u64)>,
    uses: u64,
}

impl Registry {
    pub fn new(directory: Arc<Directory>, table: FileTable, max_open_files: usize) -> Self {
        Self { table: table.into(), directory, descriptors: Mutex::default(), max_open_files }
    }

    pub fn get(&self, id: FileId) -> Option<Arc<File>> {
        self.table.read().by_id.get(&id).cloned()
    }

    pub fn all(&self) -> Vec<Arc<File>> {
        let mut files: Vec<_> = self.table.read().by_id.values().cloned().collect();
        files.sort_unstable_by_key(|file| file.id);
        files
    }

    pub fn path(&self, id: FileId, spec: FileSpec) -> PathBuf {
        self.directory.file_path(id, spec)
    }

    pub fn create_on_disk(&self, id: FileId, spec: FileSpec) -> Result<()> {
        self.directory.create_dir(&self.directory.tablespace_dir(spec.tablespace))?;
        self.directory.open(self.path(id, spec), Mode::Create).map(drop)
    }

    /// The file must be marked as removed, so that nobody opens it again.
    pub fn remove_from_disk(&self, file: &File) -> Result<()> {
        for mode in [Mode::Existing, Mode::Direct] {
            self.descriptors.lock().open.remove(&(file.id, mode));
        }
        self.directory.remove(&self.path(file.id, file.spec))
    }

    /// Removes what a crash left of files whose creation was lost or whose removal was cut short.
    pub fn remove_orphans(&self) -> Result<()> {
        for tablespace in self.directory.tablespaces()? {
            let dir = self.directory.tablespace_dir(tablespace);
            for name in self.directory.list(&dir)? {
                if let Some((database, id)) = name.split_once('.')
                    && let (Ok(_), Ok(id)) = (database.parse::<u32>(), id.parse())
                    && self
                        .get(FileId(id))
                        .is_none_or(|file| self.path(file.id, file.spec) != dir.join(&name))
                {
                    self.directory.remove(&dir.join(name))?;
                }
            }
        }
        Ok(())
    }

    pub fn handle(&self, file: &File) -> Result<Arc<Handle>> {
        self.open(file, Mode::Existing)
    }

    fn open(&self, file: &File, mode: Mode) -> Result<Arc<Handle>> {
        let Descriptors { open, uses } = &mut *self.descriptors.lock();
        file.check_exists()?;
        *uses += 1;
        if let Some((handle, last_use)) = open.get_mut(&(file.id, mode)) {
            *last_use = *uses;
            return Ok(handle.clone());
        }
        if open.len() >= self.max_open_files
            && let Some((&idlest, _)) = open.iter().min_by_key(|(_, (_, last_use))| *last_use)
        {
            open.remove(&idlest);
        }
        let handle = Arc::new(self.directory.open(self.path(file.id, file.spec), mode)?);
        open.insert((file.id, mode), (handle.clone(), *uses));
        Ok(handle)
    }

    /// `None` for a removed file, whose bytes no longer matter.
    pub fn handle_unless_removed(&self, file: &File) -> Result<Option<Arc<Handle>>> {
        match self.handle(file) {
            Err(_) if file.is_removed() => Ok(None),
            handle => handle.map(Some),
        }
    }

    pub fn sync(&self, file: &File) -> Result<()> {
        let _shown = wait::report(WaitEvent::DataFileSync);
        let _turn = file.syncing.lock();
        self.directory.stop.check()?;
        self.handle_unless_removed(file)?.map_or(Ok(()), |handle| handle.sync())
    }

    pub fn written_pages(&self) -> HashMap<FileId, PageSet> {
        self.table.read().by_id.iter().map(|(&id, file)| (id, file.written.lock().clone())).collect()
    }

    /// Writes sealed pages into the system's cache, unless the file has been removed.
    pub fn write_pages(&self, file: &File, first: PageNo, pages: &[Page]) -> Result<()> {
        let _shown = wait::report(WaitEvent::DataFileWrite);
        let Some(handle) = self.handle_unless_removed(file)? else { return Ok(()) };
        let (bytes, offset) = (page::as_bytes(pages), page::offset_of(first.0));
        let _no_direct_write = file.direct_writes.write();
        handle.write_at(bytes, offset)?;
        // Single pages are left for the sync, which can order and merge them.
        if file.is_logged() && pages.len() > 1 {
            handle.start_write_back(offset..offset + bytes.len() as u64);
        }
        Ok(())
    }

    /// Writes sealed pages past the system's cache.
    pub fn write_pages_directly(&self, file: &File, first: PageNo, pages: &[Page]) -> Result<()> {
        let _shown = wait::report(WaitEvent::DataFileWrite);
        let handle = self.open(file, Mode::Direct)?;
        let _in_progress = file.direct_writes.read();
        handle.write_at(page::as_bytes(pages), page::offset_of(first.0))
    }

    /// As [`Registry::read_page`], for many in one call.
    pub fn read_pages(&self, file: &File, first: PageNo, pages: &mut [Page]) -> Result<()> {
        let shown = wait::report(WaitEvent::DataFileRead);
        self.handle(file)?.read_at(page::as_bytes_mut(pages), page::offset_of(first.0))?;
        drop(shown);
        let mut doubtful =
            pages.iter_mut().zip((first.0..).map(PageNo)).filter(|(page, no)| !file.could_hold(*no, page));
        doubtful.try_for_each(|(page, page_no)| self.read_page(file, page_no, page))
    }

    /// Reads a page and verifies its checksum.
    pub fn read_page(&self, file: &File, page_no: PageNo, page: &mut Page) -> Result<()> {
        let _shown = wait::report(WaitEvent::DataFileRead);
        let handle = self.handle(file)?;
        let mut read_intact = || {
            handle.read_at(page.bytes_mut(), page::offset_of(page_no.0))?;
            Ok(file.could_hold(page_no, page))
        };
        if read_intact()? {
            return Ok(());
        }
        let _no_other_write = file.direct_writes.write();
        if read_intact()? {
            return Ok(());
        }
        let detail =
            if page.is_blank() { "It is all zeros, or missing." } else { "Its checksum does not match." };
        Err(self.damaged(file, page_no, detail))
    }

    #[cold]
    pub fn damaged(&self, file: &File, page_no: PageNo, detail: &str) -> Error {
        let path = self.path(file.id, file.spec);
        Error::new(DATA_CORRUPTED, format!("invalid page in block {page_no} of file \"{}\"", path.display()))
            .detail(detail)
    }
}
