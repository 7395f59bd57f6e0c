//! Online backup: a checkpoint, the files that it lists, and the log from its redo point to a record that marks the end.
//!
//! Files are copied from the disk, which has everything before the redo point. Whatever is missed or changed during
//! the copy is in that stretch of the log, so restoring is crash recovery that must get as far as the mark.

mod label;
mod restore;

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use stampede_base::{Lsn, Oid, PageNo, Result};
use xxhash_rust::xxh3::Xxh3;

pub use label::{LABEL, TABLESPACE_MAP};
pub use restore::FetchSegment;
pub(crate) use restore::Restore;

use crate::control::{Control, ListedFile, random_id};
use crate::directory::CONTROL;
use crate::log::Event;
use crate::page::{self, Page};
use crate::{FileId, LogHold, Pager, Persistence};
use label::{Label, Method};

/// Lists a digest of each file's pages.
const CONTENTS: &str = "backup_contents";
const COPY_PAGES: u32 = 32;

/// A backup in progress. It keeps the log from its start until it drops.
pub struct Backup {
    pager: Arc<Pager>,
    label: Label,
    control: Control,
    /// Those that are outside the data directory.
    tablespaces: Vec<(Oid, PathBuf)>,
    contents: String,
    _hold: LogHold,
}

pub struct BackupFile {
    /// From the data directory.
    pub path: PathBuf,
    pub tablespace: Oid,
    pub size_bytes: u64,
    id: FileId,
}

impl Pager {
    /// Takes a checkpoint. `state` is as for [`Pager::checkpoint`].
    pub fn begin_backup(self: &Arc<Self>, state: &dyn Fn() -> Vec<u8>) -> Result<Backup> {
        self.check_is_author()?;
        let hold = self.hold_log(self.log_end())?;
        let control = self.checkpoint_at_once(crate::checkpoint::Kind::Immediate, state)?;
        let located = |oid| Some((oid, self.tablespace_location(oid)?));
        Ok(Backup {
            label: Label { id: random_id(), start: control.redo, method: Method::Streamed },
            tablespaces: self.linked_tablespaces()?.into_iter().filter_map(located).collect(),
            control,
            contents: String::new(),
            pager: self.clone(),
            _hold: hold,
        })
    }
}

impl Backup {
    pub fn start(&self) -> Lsn {
        self.label.start
    }

    pub fn tablespaces(&self) -> &[(Oid, PathBuf)] {
        &self.tablespaces
    }

    /// For a backup whose files are copied by someone else, who may find a later checkpoint in the control file.
    pub fn leave_copying_to_caller(&mut self) -> Result<()> {
        self.label.method = Method::Snapshot;
        self.pager.directory.replace(self.label.control_name(), &self.control.encode())
    }

    /// Those that are not logged are empty.
    pub fn files(&self) -> Vec<BackupFile> {
        let describe = |file: &ListedFile| {
            let path = self.pager.files.path(file.id, file.spec);
            BackupFile {
                path: path.strip_prefix(&self.pager.directory.root).unwrap_or(&path).into(),
                tablespace: file.spec.tablespace,
                size_bytes: page::offset_of(copied_pages(file)),
                id: file.id,
            }
        };
        self.control.files.iter().map(describe).collect()
    }

    /// Gives `write` all of a file's bytes, in order. A damaged page fails the backup.
    pub fn copy(&mut self, file: &BackupFile, write: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let page_count = (file.size_bytes / page::PAGE_SIZE as u64) as u32;
        let (mut buffer, mut digest) = (vec![Page::ZERO; COPY_PAGES.min(page_count) as usize], Xxh3::new());
        for first in (0..page_count).step_by(COPY_PAGES as usize) {
            let pages = &mut buffer[..COPY_PAGES.min(page_count - first) as usize];
            let source = self.pager.file(file.id);
            match source.as_ref().map(|source| self.pager.files.read_pages(source, PageNo(first), pages)) {
                Some(read) if source.is_some_and(|source| !source.is_removed()) => read?,
                // The log will remove it again.
                _ => page::as_bytes_mut(pages).fill(0),
            }
            add_to_digest(&mut digest, pages);
            write(page::as_bytes(pages))?;
        }
        let _ = writeln!(self.contents, "{}", contents_line(file.id, &digest));
        Ok(())
    }

    /// Marks the end, after all files have been copied, and returns it. The log is durable that far.
    pub fn end(&self) -> Result<Lsn> {
        let end = self.pager.apply(&Event::BackupEnd(self.label.id), &mut [])?;
        self.pager.flush(end).map(|()| end)
    }

    /// What belongs in the file [`LABEL`].
    pub fn label(&self, name: &str, start_time: &str) -> String {
        let timeline = self.control.epoch.timeline;
        self.label.to_text(name, start_time, timeline, &self.pager.segment_name(timeline, self.start()))
    }

    /// What belongs in the file [`TABLESPACE_MAP`].
    pub fn tablespace_map(&self) -> Vec<u8> {
        label::map_of(&self.tablespaces)
    }

    /// The names and bytes of the files that go last. Without the very last, a backup is no data directory at all.
    pub fn closing_files(&self) -> [(&'static str, Vec<u8>); 2] {
        [(CONTENTS, self.contents.clone().into()), (CONTROL, self.control.encode())]
    }
}

impl Drop for Backup {
    fn drop(&mut self) {
        if self.label.method == Method::Snapshot {
            // The next start removes what is left.
            let _ = self.pager.directory.remove(&self.pager.directory.root.join(self.label.control_name()));
        }
    }
}

pub(crate) fn is_own_name(name: &str) -> bool {
    [LABEL, TABLESPACE_MAP, CONTENTS].contains(&name) || name.starts_with(label::SECOND_CONTROL)
}

fn copied_pages(file: &ListedFile) -> u32 {
    if file.spec.persistence == Persistence::Logged { file.page_count } else { 0 }
}

/// A page's own checksum stands for it. The digest catches what that cannot: a page that has become all zeros since.
fn add_to_digest(digest: &mut Xxh3, pages: &[Page]) {
    pages.iter().for_each(|page| digest.update(&page.checksum().to_le_bytes()));
}

fn contents_line(file: FileId, digest: &Xxh3) -> String {
    format!("{file} {:016x}", digest.digest())
}
