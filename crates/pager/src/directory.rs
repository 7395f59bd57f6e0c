//! The data directory: what lives where, its lock, and calls on it whose errors name the path.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use stampede_base::sqlstate::{DISK_FULL, LOCK_FILE_EXISTS, OBJECT_NOT_IN_PREREQUISITE_STATE};
use stampede_base::{Error, Oid, Result};
use stampede_disk::{Disk, File, Mode};

use crate::stop::Stop;
use crate::{FileId, FileSpec};

pub const CONTROL: &str = "control";
const NEXT_CONTROL: &str = "control.new";
const MIN_CONTROL_ROOM_BYTES: u64 = 64 << 10;
pub const DOUBLE_WRITE: &str = "double_write";
pub const RETENTION: &str = "retention";
pub const LOCK: &str = "lock";
pub const LOST_AND_FOUND: &str = "lost+found";
const LOG_DIR: &str = "pg_wal";
const TEMPORARY_DIR: &str = "tmp";
const TABLESPACES_DIR: &str = "pg_tblspc";
const BASE_DIR: &str = "base";
pub const DEFAULT_TABLESPACE: Oid = Oid(0);

pub struct Directory {
    pub disk: Arc<dyn Disk>,
    pub root: PathBuf,
    pub stop: Stop,
    /// A file has found the disk full, and no checkpoint has given back the log's spare segments since.
    pub is_short_of_space: AtomicBool,
    pub tablespace_locks: Mutex<BTreeMap<Oid, Box<dyn File>>>,
    _lock: Box<dyn File>,
}

/// Whether a name at the top of the directory is the pager's, or a temporary or old form of such a name.
pub fn is_own_name(name: &str) -> bool {
    let own = [
        CONTROL,
        DOUBLE_WRITE,
        RETENTION,
        LOCK,
        LOST_AND_FOUND,
        LOG_DIR,
        TEMPORARY_DIR,
        TABLESPACES_DIR,
        BASE_DIR,
    ];
    let stem = name.strip_suffix(".new").or(name.strip_suffix(".old")).unwrap_or(name);
    own.contains(&stem) || crate::backup::is_own_name(stem)
}

pub fn failed(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::io(format_args!("could not {action} \"{}\"", path.display()), &cause)
}

impl Directory {
    /// Creates `root` if it is missing, and locks it. Leaves no trace in a directory that isn't ours.
    pub fn lock(disk: Arc<dyn Disk>, root: &Path) -> Result<Self> {
        disk.create_dir(root).map_err(failed("create directory", root))?;
        let names = disk.list(root).map_err(failed("open directory", root))?;
        let is_foreign = |name: &String| ![LOCK, NEXT_CONTROL, LOST_AND_FOUND].contains(&name.as_str());
        if !names.iter().any(|name| name == CONTROL) && names.iter().any(is_foreign) {
            let message = format!("\"{}\" is not a Stampede data directory", root.display());
            return Err(Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, message)
                .detail("It is not empty, and it has no control file.")
                .hint("Name a directory that is empty or does not exist."));
        }
        let lock_path = root.join(LOCK);
        let lock = disk.lock(&lock_path).map_err(|cause| match cause.kind() {
            io::ErrorKind::WouldBlock => {
                Error::new(LOCK_FILE_EXISTS, format!("data directory \"{}\" is in use", root.display()))
                    .hint("Stop the other Stampede process, or connect to it.")
            }
            _ => failed("lock file", &lock_path)(cause),
        })?;
        Ok(Self {
            disk,
            root: root.into(),
            stop: Stop::default(),
            is_short_of_space: false.into(),
            tablespace_locks: Mutex::default(),
            _lock: lock,
        })
    }

    pub fn create_subdirs(&self) -> Result<()> {
        [
            self.log_dir(),
            self.temporary_dir(),
            self.tablespaces_dir(),
            self.tablespace_dir(DEFAULT_TABLESPACE),
        ]
        .iter()
        .try_for_each(|dir| self.create_dir(dir))
    }

    pub fn log_dir(&self) -> PathBuf {
        self.root.join(LOG_DIR)
    }

    pub fn temporary_dir(&self) -> PathBuf {
        self.root.join(TEMPORARY_DIR)
    }

    pub fn tablespaces_dir(&self) -> PathBuf {
        self.root.join(TABLESPACES_DIR)
    }

    pub fn tablespace_dir(&self, tablespace: Oid) -> PathBuf {
        match tablespace {
            DEFAULT_TABLESPACE => self.root.join(BASE_DIR),
            other => self.tablespaces_dir().join(other.to_string()),
        }
    }

    pub fn file_path(&self, id: FileId, spec: FileSpec) -> PathBuf {
        self.tablespace_dir(spec.tablespace).join(format!("{}.{id}", spec.database))
    }

    pub fn tablespaces(&self) -> Result<Vec<Oid>> {
        let names = self.list(&self.tablespaces_dir())?;
        Ok(names.iter().filter_map(|name| name.parse().ok().map(Oid)).chain([DEFAULT_TABLESPACE]).collect())
    }

    pub fn open(self: &Arc<Self>, path: PathBuf, mode: Mode) -> Result<Handle> {
        let file = self.disk.open(&path, mode).map_err(failed("open file", &path))?;
        Ok(Handle { file, path, directory: self.clone() })
    }

    pub fn open_if_present(self: &Arc<Self>, path: PathBuf) -> Result<Option<Handle>> {
        match self.disk.open(&path, Mode::Existing) {
            Ok(file) => Ok(Some(Handle { file, path, directory: self.clone() })),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(failed("open file", &path)(cause)),
        }
    }

    /// All of a file at the top of the directory, if it exists.
    pub fn read(self: &Arc<Self>, name: &str) -> Result<Option<Vec<u8>>> {
        self.open_if_present(self.root.join(name))?.map(|file| file.read_all()).transpose()
    }

    pub fn read_text(self: &Arc<Self>, name: &str) -> Result<Option<String>> {
        Ok(self.read(name)?.map(|bytes| String::from_utf8_lossy(&bytes).into()))
    }

    /// Gives a file these contents, durably, and all at once. `name` is relative to the directory.
    pub fn replace(self: &Arc<Self>, name: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
        let path = self.root.join(name);
        let next = self.open(path.with_added_extension("new"), Mode::Create)?;
        next.write_at(bytes, 0)?;
        next.set_size(bytes.len() as u64)?;
        next.sync()?;
        self.rename(&next.path, &path)?;
        self.sync_dir(path.parent().unwrap_or(&self.root))
    }

    /// Keeps room for the next control file, so that a full disk stops neither a checkpoint nor a start. What the last
    /// one has freed may be all that there is.
    pub fn reserve_next_control(self: &Arc<Self>, last_bytes: u64) -> Result<()> {
        let next = self.open(self.root.join(NEXT_CONTROL), Mode::Create)?;
        let roomy = next.file.reserve(0..2 * last_bytes + MIN_CONTROL_ROOM_BYTES);
        roomy.or_else(|_| next.reserve(0..last_bytes))
    }

    pub fn create_dir(&self, dir: &Path) -> Result<()> {
        self.disk.create_dir(dir).map_err(failed("create directory", dir))
    }

    pub fn list(&self, dir: &Path) -> Result<Vec<String>> {
        self.disk.list(dir).map_err(failed("open directory", dir))
    }

    pub fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        self.disk.rename(from, to).map_err(failed("rename file", from))
    }

    pub fn remove(&self, path: &Path) -> Result<()> {
        self.disk.remove(path).map_err(failed("remove file", path))
    }

    /// A failure stops the pager, unless it was only for want of a descriptor.
    pub fn sync_dir(&self, dir: &Path) -> Result<()> {
        self.disk.sync_dir(dir).map_err(|cause| match Error::is_out_of_descriptors(&cause) {
            true => failed("open directory", dir)(cause),
            false => self.stop.fail(failed("fsync directory", dir)(cause)),
        })
    }
}

/// An open file of the directory.
pub struct Handle {
    file: Box<dyn File>,
    pub path: PathBuf,
    directory: Arc<Directory>,
}

impl Handle {
    /// What lies past the end of the file reads as zeros.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        let read = self.file.read_at(buffer, offset).map_err(failed("read file", &self.path))?;
        buffer[read..].fill(0);
        Ok(())
    }

    pub fn read_all(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.size_bytes()? as usize];
        self.read_at(&mut bytes, 0).map(|()| bytes)
    }

    pub fn write_at(&self, bytes: &[u8], offset: u64) -> Result<()> {
        self.file.write_at(bytes, offset).map_err(failed("write to file", &self.path))
    }

    pub fn size_bytes(&self) -> Result<u64> {
        self.file.size_bytes().map_err(failed("stat file", &self.path))
    }

    pub fn set_size(&self, size_bytes: u64) -> Result<()> {
        self.file.set_size(size_bytes).map_err(failed("truncate file", &self.path))
    }

    pub fn reserve(&self, range: Range<u64>) -> Result<()> {
        self.file.reserve(range).map_err(|cause| {
            let error = failed("extend file", &self.path)(cause);
            self.directory.is_short_of_space.fetch_or(error.code == DISK_FULL, Relaxed);
            error.hint("Check free disk space.")
        })
    }

    pub fn punch(&self, range: Range<u64>) -> Result<()> {
        self.file.punch(range).map_err(failed("free space in file", &self.path))
    }

    /// A failure stops the pager.
    pub fn sync(&self) -> Result<()> {
        self.file.sync().map_err(|cause| self.directory.stop.fail(failed("fsync file", &self.path)(cause)))
    }

    pub fn start_write_back(&self, range: Range<u64>) {
        self.file.start_write_back(range);
    }

    pub fn start_read_ahead(&self, range: Range<u64>) {
        self.file.start_read_ahead(range);
    }
}
