//! Turns a restored backup into a directory that crash recovery can open, or refuses it and names the faulty part.
//!
//! No page changes until the label is renamed, and each step before that can be repeated.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use stampede_base::sqlstate::DATA_CORRUPTED;
use stampede_base::{Error, Lsn, PageNo, Result};
use xxhash_rust::xxh3::Xxh3;

use super::label::{self, LABEL, Label, Method, SECOND_CONTROL, TABLESPACE_MAP};
use super::{CONTENTS, COPY_PAGES, add_to_digest, contents_line, copied_pages};
use crate::Role;
use crate::control::{Control, ListedFile};
use crate::directory::{CONTROL, Directory, RETENTION};
use crate::log::{Event, LOCAL_TIMELINE, Next, Reader, Segments};
use crate::page::{self, Page};

/// Copies the archived file of some name to a path. Returns false if the archive has none.
pub type FetchSegment = Arc<dyn Fn(&str, &Path) -> Result<bool> + Send + Sync>;

const FETCHED: &str = "segment.fetched";

pub struct Restore<'a> {
    directory: &'a Arc<Directory>,
    label: Label,
}

impl<'a> Restore<'a> {
    /// Puts the control file and the tablespaces in place. Returns `None` if the directory is not a backup.
    pub fn begin(directory: &'a Arc<Directory>) -> Result<Option<Self>> {
        let label = directory.read_text(LABEL)?.map(|text| Label::parse(&text)).transpose()?;
        for name in directory.list(&directory.root)?.into_iter().filter(|it| it.starts_with(SECOND_CONTROL)) {
            if label.as_ref().is_some_and(|label| label.control_name() == name) {
                directory.rename(&directory.root.join(name), &directory.root.join(CONTROL))?;
            } else if label.is_none() {
                directory.remove(&directory.root.join(name))?;
            }
        }
        let Some(label) = label else { return Ok(None) };
        directory.create_subdirs()?;
        for (oid, location) in label::parse_map(&directory.read(TABLESPACE_MAP)?.unwrap_or_default())? {
            directory.link_tablespace(oid, &location)?;
        }
        Ok(Some(Self { directory, label }))
    }

    /// A follower takes the log after the backup's end record by record, so for it that part is set aside.
    pub fn finish(self, control: &Control, role: &Role) -> Result<()> {
        let Self { directory, label } = &self;
        tracing::info!("starting backup recovery with redo LSN {}", label.start.to_text());
        if control.redo != label.start {
            return Err(faulty(format!("file \"{LABEL}\" belongs to another backup")));
        }
        if label.method == Method::Streamed {
            let contents = directory.read_text(CONTENTS)?;
            let contents = contents.ok_or_else(|| faulty(format!("file \"{CONTENTS}\" is missing")))?;
            let lines = contents.lines().collect();
            control.files.iter().try_for_each(|file| self.verify(file, &lines))?;
        }
        let segments = Segments::find((*directory).clone(), control.segment_bytes, control.redo)?;
        let fetch = if let Role::Follower(fetch) = role { fetch.as_ref() } else { None };
        let end = self.find_end(control, &segments, fetch)?;
        if matches!(role, Role::Follower(_)) {
            segments.set_aside_from(end)?;
        }
        let names = directory.list(&directory.root)?;
        let paths = |wanted: &'static [&str]| {
            let present = wanted.iter().filter(|wanted| names.iter().any(|name| name == *wanted));
            present.map(|name| directory.root.join(name))
        };
        // The original's slots are not this server's.
        paths(&[RETENTION]).try_for_each(|path| directory.remove(&path))?;
        for path in paths(&[TABLESPACE_MAP, LABEL]) {
            directory.sync_dir(&directory.root)?;
            directory.rename(&path, &path.with_extension("old"))?;
        }
        directory.sync_dir(&directory.root)?;
        paths(&[CONTENTS]).try_for_each(|path| directory.remove(&path))
    }

    fn verify(&self, file: &ListedFile, contents: &HashSet<&str>) -> Result<()> {
        let path = self.directory.file_path(file.id, file.spec);
        let location = path.parent().and_then(|link| self.directory.disk.read_link(link).ok());
        let fault = |what: &str| {
            let fault = faulty(format!("file \"{}\" {what}", path.display()));
            let Some(location) = &location else { return fault };
            fault.detail(format!(
                "It belongs to tablespace {} in \"{}\".",
                file.spec.tablespace,
                location.display()
            ))
        };
        let handle = self.directory.open_if_present(path.clone())?.ok_or_else(|| fault("is missing"))?;
        let page_count = copied_pages(file);
        if handle.size_bytes()? != page::offset_of(page_count) {
            return Err(fault("has the wrong size"));
        }
        let (mut buffer, mut digest) = (vec![Page::ZERO; COPY_PAGES.min(page_count) as usize], Xxh3::new());
        for first in (0..page_count).step_by(COPY_PAGES as usize) {
            let pages = &mut buffer[..COPY_PAGES.min(page_count - first) as usize];
            handle.read_at(page::as_bytes_mut(pages), page::offset_of(first))?;
            if let Some((_, block)) = pages
                .iter()
                .zip(first..)
                .find(|(page, no)| !page.is_blank() && !page.is_sealed_for(PageNo(*no)))
            {
                return Err(fault(&format!("is damaged in block {block}")));
            }
            add_to_digest(&mut digest, pages);
        }
        if contents.contains(&*contents_line(file.id, &digest)) {
            return Ok(());
        }
        Err(fault(&format!("does not match \"{CONTENTS}\"")))
    }

    /// Reads the log up to the backup's end, taking segments from the archive where it has them.
    fn find_end(&self, control: &Control, segments: &Segments, fetch: Option<&FetchSegment>) -> Result<Lsn> {
        let mut reader = Reader::new(control.epoch, control.redo);
        let fault = |lsn: Lsn, what: &str| {
            let name = segments.name(LOCAL_TIMELINE, segments.locate(lsn).0);
            let hint = "Extract all of the backup's log into pg_wal, or set \"restore_command\" and create recovery.signal.";
            faulty(format!("log segment \"pg_wal/{name}\" {what}")).hint(hint)
        };
        loop {
            match reader.peek() {
                Next::Record(whole) => {
                    if matches!(reader.take(whole)?.event()?, Some(Event::BackupEnd(id)) if id == self.label.id)
                    {
                        return Ok(reader.position());
                    }
                }
                Next::Incomplete => {
                    let next = reader.buffered_end();
                    let ((number, offset), fetched) =
                        (segments.locate(next), self.directory.log_dir().join(FETCHED));
                    if let Some(fetch) = fetch
                        && fetch(&segments.name(control.epoch.timeline, number), &fetched)?
                    {
                        self.directory.rename(&fetched, &segments.path(number))?;
                    }
                    let segment = self.directory.open_if_present(segments.path(number))?;
                    let room = reader.extend((segments.size_bytes - offset) as usize);
                    segment.ok_or_else(|| fault(next, "is missing"))?.read_at(room, offset)?;
                }
                Next::Invalid => {
                    let position = reader.position();
                    return Err(fault(
                        position,
                        &format!("is damaged or cut short at {}", position.to_text()),
                    ));
                }
            }
        }
    }
}

fn faulty(what: String) -> Error {
    Error::new(DATA_CORRUPTED, format!("cannot start from this backup: {what}"))
}
