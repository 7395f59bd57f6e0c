//! A disk in memory that keeps only the promises that a real one makes.
//!
//! The same seed and the same calls give the same outcome.

mod contents;
mod machine;

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::{BLOCK_SIZE, Disk, File, Mode};
use machine::{InodeNo, Machine};

/// A way to make something durable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncKind {
    File,
    Directory,
    /// A write in [`Mode::DirectDurable`].
    Write,
}

/// Clones share one disk. It starts with the directory `/`.
#[derive(Clone)]
pub struct SimDisk(Arc<Mutex<Machine>>);

impl SimDisk {
    pub fn new(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(Machine::new(seed))))
    }

    /// The number of calls so far, on the disk and on its files.
    pub fn calls(&self) -> u64 {
        self.0.lock().calls
    }

    /// Lets `calls` more calls through, and fails the one after them.
    pub fn fail_after(&self, calls: u64) {
        let mut machine = self.0.lock();
        machine.failing_call = Some(machine.calls + calls);
    }

    /// Lets `calls` more calls through, then fails all until [`SimDisk::restart`].
    pub fn crash_after(&self, calls: u64) {
        let mut machine = self.0.lock();
        machine.crashing_call = Some(machine.calls + calls);
    }

    pub fn is_down(&self) -> bool {
        self.0.lock().is_down()
    }

    /// Cuts the power: drops, reorders and tears what is not synced, and ends all handles and planned faults.
    pub fn restart(&self) {
        self.0.lock().restart();
    }

    pub fn set_capacity(&self, bytes: Option<u64>) {
        self.0.lock().capacity_bytes = bytes;
    }

    /// Reports success for these, and does nothing: as if the code had left them out.
    pub fn ignore(&self, syncs: SyncKind) {
        self.0.lock().ignored_sync = Some(syncs);
    }

    /// From now on, each write to a temporary file has one bit flipped.
    pub fn damage_temporary_files(&self) {
        self.0.lock().damages_temporary_files = true;
    }

    pub fn used_bytes(&self) -> u64 {
        self.0.lock().used_bytes()
    }

    fn call(&self) -> io::Result<MutexGuard<'_, Machine>> {
        let mut machine = self.0.lock();
        machine.begin_call()?;
        Ok(machine)
    }

    fn handle(&self, machine: &mut Machine, inode: InodeNo, mode: Mode) -> Box<SimFile> {
        machine.inode(inode).handles += 1;
        Box::new(SimFile {
            disk: self.clone(),
            inode,
            mode,
            boot: machine.boot,
            holds_lock: false,
            is_temporary: false,
        })
    }
}

impl Disk for SimDisk {
    fn open(&self, path: &Path, mode: Mode) -> io::Result<Box<dyn File>> {
        let mut machine = self.call()?;
        let inode = if mode == Mode::Create { machine.find_or_create(path) } else { machine.find(path) }?;
        Ok(self.handle(&mut machine, inode, mode))
    }

    fn temporary(&self, _dir: &Path) -> io::Result<Box<dyn File>> {
        let mut machine = self.call()?;
        let inode = machine.new_inode();
        let mut file = self.handle(&mut machine, inode, Mode::Create);
        file.is_temporary = true;
        Ok(file)
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        self.call()?.dirs.extend(path.ancestors().map(Path::to_path_buf));
        Ok(())
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<String>> {
        let machine = self.call()?;
        machine.check_dir(dir)?;
        let children =
            machine.dirs.iter().chain(machine.names.keys()).filter(|path| path.parent() == Some(dir));
        let mut names: Vec<String> =
            children.filter_map(|path| Some(path.file_name()?.to_string_lossy().into())).collect();
        names.sort_unstable();
        Ok(names)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut machine = self.call()?;
        let inode = machine.find(from)?;
        machine.change_names(vec![(from.into(), None), (to.into(), Some(inode))]);
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let mut machine = self.call()?;
        machine.find(path)?;
        machine.change_names(vec![(path.into(), None)]);
        Ok(())
    }

    /// There are no links here, and a directory in its place serves as well.
    fn link(&self, _target: &Path, path: &Path) -> io::Result<()> {
        self.create_dir(path)
    }

    fn read_link(&self, _path: &Path) -> io::Result<std::path::PathBuf> {
        Err(io::ErrorKind::InvalidInput.into())
    }

    fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        let mut machine = self.call()?;
        machine.check_dir(dir)?;
        machine.sync_dir(dir);
        Ok(())
    }

    fn lock(&self, path: &Path) -> io::Result<Box<dyn File>> {
        let mut machine = self.call()?;
        let inode = machine.find_or_create(path)?;
        if std::mem::replace(&mut machine.inode(inode).is_locked, true) {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        let mut file = self.handle(&mut machine, inode, Mode::Create);
        file.holds_lock = true;
        Ok(file)
    }
}

struct SimFile {
    disk: SimDisk,
    inode: InodeNo,
    mode: Mode,
    boot: u64,
    holds_lock: bool,
    is_temporary: bool,
}

impl SimFile {
    fn call(&self) -> io::Result<MutexGuard<'_, Machine>> {
        let mut machine = self.disk.0.lock();
        if machine.boot != self.boot {
            return Err(io::Error::other("the file was opened before a simulated crash"));
        }
        machine.begin_call()?;
        Ok(machine)
    }

    fn check_alignment(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let is_aligned = (bytes.as_ptr().addr() | bytes.len() | offset as usize).is_multiple_of(BLOCK_SIZE);
        match self.mode {
            Mode::Direct | Mode::DirectDurable if !is_aligned => Err(io::ErrorKind::InvalidInput.into()),
            _ => Ok(()),
        }
    }
}

impl File for SimFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.check_alignment(buffer, offset)?;
        Ok(self.call()?.inode(self.inode).contents.read(buffer, offset))
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.check_alignment(bytes, offset)?;
        let range = offset..offset + bytes.len() as u64;
        let mut machine = self.call()?;
        machine.with_room(self.inode, range.clone())?.write(bytes, offset);
        if self.is_temporary && machine.damages_temporary_files && !range.is_empty() {
            machine.flip_a_bit(self.inode, range.clone());
        }
        drop(machine);
        if self.mode == Mode::DirectDurable {
            // A call of its own, so that a crash can fall in the middle of a durable write.
            self.call()?.sync(SyncKind::Write, self.inode, range);
        }
        Ok(())
    }

    fn size_bytes(&self) -> io::Result<u64> {
        Ok(self.call()?.inode(self.inode).contents.size_bytes())
    }

    fn set_size(&self, size_bytes: u64) -> io::Result<()> {
        self.call()?.inode(self.inode).contents.set_size(size_bytes);
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        self.call()?.sync(SyncKind::File, self.inode, 0..u64::MAX);
        Ok(())
    }

    fn reserve(&self, range: Range<u64>) -> io::Result<()> {
        self.call()?.with_room(self.inode, range.clone())?.reserve(range);
        Ok(())
    }

    fn punch(&self, range: Range<u64>) -> io::Result<()> {
        self.call()?.inode(self.inode).contents.punch(range);
        Ok(())
    }

    fn start_write_back(&self, _range: Range<u64>) {}

    fn start_read_ahead(&self, _range: Range<u64>) {}
}

impl Drop for SimFile {
    fn drop(&mut self) {
        let mut machine = self.disk.0.lock();
        if machine.boot == self.boot {
            let inode = machine.inode(self.inode);
            inode.handles -= 1;
            inode.is_locked &= !self.holds_lock;
            machine.forget_unreachable();
        }
    }
}
