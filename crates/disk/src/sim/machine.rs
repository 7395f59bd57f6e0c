//! The state of a simulated disk: its names, its files and its planned faults.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use super::SyncKind;
use super::contents::Contents;

pub type InodeNo = u64;

#[derive(Default)]
pub struct Inode {
    pub contents: Contents,
    pub handles: usize,
    pub is_locked: bool,
}

/// Names of one directory that are set or cleared together.
pub type NameChange = Vec<(PathBuf, Option<InodeNo>)>;

pub struct Machine {
    pub dirs: BTreeSet<PathBuf>,
    pub names: BTreeMap<PathBuf, InodeNo>,
    synced_names: BTreeMap<PathBuf, InodeNo>,
    unsynced_changes: Vec<NameChange>,
    inodes: BTreeMap<InodeNo, Inode>,
    next_inode: InodeNo,
    random: Rng,
    /// Counts restarts. A handle from an earlier boot is dead.
    pub boot: u64,
    pub calls: u64,
    pub failing_call: Option<u64>,
    pub crashing_call: Option<u64>,
    pub capacity_bytes: Option<u64>,
    pub ignored_sync: Option<SyncKind>,
    pub damages_temporary_files: bool,
}

fn set_names(names: &mut BTreeMap<PathBuf, InodeNo>, change: &NameChange) {
    for (path, inode) in change {
        match inode {
            Some(inode) => names.insert(path.clone(), *inode),
            None => names.remove(path),
        };
    }
}

impl Machine {
    pub fn new(seed: u64) -> Self {
        Self {
            dirs: BTreeSet::from(["/".into()]),
            names: BTreeMap::new(),
            synced_names: BTreeMap::new(),
            unsynced_changes: Vec::new(),
            inodes: BTreeMap::new(),
            next_inode: 0,
            random: Rng::with_seed(seed),
            boot: 0,
            calls: 0,
            failing_call: None,
            crashing_call: None,
            capacity_bytes: None,
            ignored_sync: None,
            damages_temporary_files: false,
        }
    }

    pub fn is_down(&self) -> bool {
        self.crashing_call.is_some_and(|call| self.calls > call)
    }

    /// Counts a call, and fails it if that is the plan.
    pub fn begin_call(&mut self) -> io::Result<()> {
        let is_failing = self.failing_call == Some(self.calls);
        self.calls += 1;
        if is_failing || self.is_down() { Err(io::Error::other("simulated I/O error")) } else { Ok(()) }
    }

    pub fn new_inode(&mut self) -> InodeNo {
        self.next_inode += 1;
        self.next_inode
    }

    pub fn inode(&mut self, number: InodeNo) -> &mut Inode {
        self.inodes.entry(number).or_default()
    }

    pub fn find(&self, path: &Path) -> io::Result<InodeNo> {
        self.names.get(path).copied().ok_or(io::ErrorKind::NotFound.into())
    }

    pub fn find_or_create(&mut self, path: &Path) -> io::Result<InodeNo> {
        self.find(path).or_else(|_| {
            self.check_dir(path.parent().unwrap_or(path))?;
            let number = self.new_inode();
            self.change_names(vec![(path.into(), Some(number))]);
            Ok(number)
        })
    }

    pub fn check_dir(&self, dir: &Path) -> io::Result<()> {
        if self.dirs.contains(dir) { Ok(()) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    pub fn change_names(&mut self, change: NameChange) {
        set_names(&mut self.names, &change);
        self.unsynced_changes.push(change);
    }

    pub fn sync(&mut self, kind: SyncKind, number: InodeNo, range: Range<u64>) {
        if self.ignored_sync != Some(kind) {
            self.inode(number).contents.sync(range);
        }
    }

    pub fn flip_a_bit(&mut self, number: InodeNo, range: Range<u64>) {
        let (offset, bit, mut byte) = (self.random.u64(range), self.random.u8(..8), [0]);
        let contents = &mut self.inode(number).contents;
        contents.read(&mut byte, offset);
        contents.write(&[byte[0] ^ 1 << bit], offset);
    }

    pub fn sync_dir(&mut self, dir: &Path) {
        if self.ignored_sync == Some(SyncKind::Directory) {
            return;
        }
        for change in self.unsynced_changes.extract_if(.., |change| change[0].0.parent() == Some(dir)) {
            set_names(&mut self.synced_names, &change);
        }
        self.forget_unreachable();
    }

    /// Frees the files that no handle holds and that no crash could bring back.
    pub fn forget_unreachable(&mut self) {
        let unsynced = self.unsynced_changes.iter().flatten().filter_map(|(_, inode)| *inode);
        let named: BTreeSet<_> = self.synced_names.values().copied().chain(unsynced).collect();
        self.inodes.retain(|number, inode| inode.handles > 0 || named.contains(number));
    }

    pub fn used_bytes(&self) -> u64 {
        let named: BTreeSet<_> = self.names.values().collect();
        let live = self.inodes.iter().filter(|(number, inode)| inode.handles > 0 || named.contains(number));
        live.map(|(_, inode)| inode.contents.used_bytes()).sum()
    }

    /// The contents of a file, if the disk has room to fill `range` of it.
    pub fn with_room(&mut self, number: InodeNo, range: Range<u64>) -> io::Result<&mut Contents> {
        if let Some(capacity) = self.capacity_bytes
            && self.inode(number).contents.missing_bytes(range) > capacity.saturating_sub(self.used_bytes())
        {
            return Err(io::ErrorKind::StorageFull.into());
        }
        Ok(&mut self.inode(number).contents)
    }

    pub fn restart(&mut self) {
        // Changes to one name stay in order: once one is lost, so are those that build on it.
        let mut lost = BTreeSet::new();
        for change in std::mem::take(&mut self.unsynced_changes) {
            if self.random.bool() || change.iter().any(|(path, _)| lost.contains(path)) {
                lost.extend(change.into_iter().map(|(path, _)| path));
            } else {
                set_names(&mut self.synced_names, &change);
            }
        }
        self.names = self.synced_names.clone();
        for inode in self.inodes.values_mut() {
            inode.contents.lose_power(&mut self.random);
            inode.handles = 0;
            inode.is_locked = false;
        }
        self.forget_unreachable();
        self.boot += 1;
        self.failing_call = None;
        self.crashing_call = None;
    }
}
