//! The real disk. Calls that differ between systems are in `system`.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod system;

use std::ops::Range;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{Disk, File, Mode, descriptors};

#[derive(Clone, Copy, Debug, Default)]
pub struct OsDisk;

struct OsFile {
    file: fs::File,
    syncs_each_write: bool,
}

impl OsFile {
    fn boxed(file: fs::File) -> Box<dyn File> {
        Box::new(Self { file, syncs_each_write: false })
    }
}

fn options(create: bool) -> fs::OpenOptions {
    let mut options = fs::OpenOptions::new();
    options.read(true).write(true).create(create).mode(0o600);
    options
}

impl Disk for OsDisk {
    fn open(&self, path: &Path, mode: Mode) -> io::Result<Box<dyn File>> {
        let is_durable = mode == Mode::DirectDurable;
        if (is_durable || mode == Mode::Direct)
            && let Some(file) = system::open_direct(options(false), path, is_durable)?
        {
            return Ok(OsFile::boxed(file));
        }
        let file = options(mode == Mode::Create).write(mode != Mode::ReadOnly).open(path)?;
        Ok(Box::new(OsFile { file, syncs_each_write: is_durable }))
    }

    fn temporary(&self, dir: &Path) -> io::Result<Box<dyn File>> {
        let file = tempfile::tempfile_in(dir)?;
        descriptors::check_spare(&file).map(|()| OsFile::boxed(file))
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        if path.is_dir() {
            return Ok(());
        }
        let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
        if let Some(parent) = parent.filter(|parent| !parent.exists()) {
            self.create_dir(parent)?;
        }
        fs::DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        self.sync_dir(parent.unwrap_or(Path::new(".")))
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<String>> {
        let names = fs::read_dir(dir)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        let mut names = names.collect::<io::Result<Vec<_>>>()?;
        names.sort_unstable();
        Ok(names)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn link(&self, target: &Path, path: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, path)
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        fs::read_link(path)
    }

    fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        match fs::File::open(dir)?.sync_all() {
            // Some file systems have no way to sync a directory, and no need.
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => Ok(()),
            synced => synced,
        }
    }

    fn lock(&self, path: &Path) -> io::Result<Box<dyn File>> {
        let file = options(true).open(path)?;
        file.try_lock()?;
        Ok(OsFile::boxed(file))
    }
}

impl File for OsFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut done = 0;
        while done < buffer.len() {
            match self.file.read_at(&mut buffer[done..], offset + done as u64) {
                Ok(0) => break,
                Ok(read) => done += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(done)
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.file.write_all_at(bytes, offset)?;
        if self.syncs_each_write { self.sync() } else { Ok(()) }
    }

    fn size_bytes(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    fn set_size(&self, size_bytes: u64) -> io::Result<()> {
        self.file.set_len(size_bytes)
    }

    fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    fn reserve(&self, range: Range<u64>) -> io::Result<()> {
        system::reserve(&self.file, range)
    }

    fn punch(&self, range: Range<u64>) -> io::Result<()> {
        static ZEROS: [u8; 1 << 16] = [0; _];
        if system::punch(&self.file, range.clone())? {
            return Ok(());
        }
        let end = range.end.min(self.size_bytes()?);
        (range.start..end)
            .step_by(ZEROS.len())
            .try_for_each(|offset| self.write_at(&ZEROS[..ZEROS.len().min((end - offset) as usize)], offset))
    }

    fn start_write_back(&self, range: Range<u64>) {
        system::start_write_back(&self.file, range);
    }

    fn start_read_ahead(&self, range: Range<u64>) {
        system::start_read_ahead(&self.file, range);
    }
}
