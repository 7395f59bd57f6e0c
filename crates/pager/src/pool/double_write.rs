//! The double-write file, from which recovery mends the pages that a crash tore.
//!
//! It holds batches: an index page, then copies of the pages that the index names. A later batch may
//! overwrite part of an earlier one, so each copy is judged on its own.

use std::collections::BTreeMap;
use std::sync::Arc;

use stampede_base::wait::{self, WaitEvent};
use stampede_base::{Lsn, PageNo, Result};
use stampede_disk::Mode;

use crate::directory::{DOUBLE_WRITE, Directory, Handle};
use crate::files::Registry;
use crate::page::{self, PAGE_SIZE, Page, offset_of};
use crate::{FileId, varint};

/// No file has a page of this number, so only an index page is sealed for it.
const INDEX_PAGE: PageNo = PageNo(u32::MAX);

pub struct DoubleWrite {
    file: Handle,
    capacity_pages: u32,
    used_pages: u32,
    /// The redo point of the last checkpoint begun. A copy has every change before its stamp, so replay from
    /// there or earlier makes it current.
    pub stamp: Lsn,
    /// Whether a copy may be needed although no crash has happened.
    pub is_pinned: bool,
}

impl DoubleWrite {
    pub fn open(directory: &Arc<Directory>, size_bytes: u64, stamp: Lsn) -> Result<Self> {
        let path = directory.root.join(DOUBLE_WRITE);
        let created = directory.open(path.clone(), Mode::Create)?;
        if created.size_bytes()? != size_bytes {
            created.reserve(0..size_bytes)?;
            created.set_size(size_bytes)?;
            created.sync()?;
            directory.sync_dir(&directory.root)?;
        }
        let file = directory.open(path, Mode::DirectDurable)?;
        Ok(Self {
            file,
            capacity_pages: (size_bytes / PAGE_SIZE as u64) as u32,
            used_pages: 0,
            stamp,
            is_pinned: false,
        })
    }

    pub fn max_batch_pages(&self) -> usize {
        self.capacity_pages as usize - 1
    }

    pub fn has_room_for(&self, copies: usize) -> bool {
        copies < (self.capacity_pages - self.used_pages) as usize
    }

    /// Call only when every page with a copy here is durable in its own file.
    pub fn rewind(&mut self) {
        self.used_pages = 0;
        self.is_pinned = false;
    }

    /// Makes a batch durable. The first of `pages` becomes its index, and the rest are sealed for their `homes`.
    pub fn append(
        &mut self,
        pages: &mut [Page],
        homes: impl Iterator<Item = (FileId, PageNo)>,
    ) -> Result<()> {
        let mut index = Vec::new();
        for ((file, page_no), copy) in homes.zip(&pages[1..]) {
            varint::put_all(&mut index, [file.0, page_no.0.into(), copy.checksum().into()]);
        }
        pages[0].reset(0);
        pages[0].body_mut()[..index.len()].copy_from_slice(&index);
        pages[0].set_lsn(self.stamp);
        pages[0].seal(INDEX_PAGE);
        let _shown = wait::report(WaitEvent::DataFileSync);
        self.file.write_at(page::as_bytes(pages), offset_of(self.used_pages))?;
        self.used_pages += pages.len() as u32;
        Ok(())
    }

    /// Replaces each damaged page of a logged file that has a copy stamped `since` or later. Syncs nothing.
    pub fn repair(&self, files: &Registry, since: Lsn) -> Result<()> {
        let mut page = Page::boxed();
        for ((id, page_no), (_, position)) in self.newest_copies(since)? {
            let Some(file) = files.get(id).filter(|file| file.is_logged()) else { continue };
            let Some(home) = files.handle_unless_removed(&file)? else { continue };
            home.read_at(page.bytes_mut(), offset_of(page_no.0))?;
            if !file.could_hold(page_no, &page) {
                self.file.read_at(page.bytes_mut(), offset_of(position))?;
                home.write_at(page.bytes(), offset_of(page_no.0))?;
            }
        }
        Ok(())
    }

    /// For each page with a whole copy here, the newest one's LSN and position.
    fn newest_copies(&self, since: Lsn) -> Result<BTreeMap<(FileId, PageNo), (Lsn, u32)>> {
        let mut newest = BTreeMap::new();
        let (mut index, mut copy) = (Page::boxed(), Page::boxed());
        for index_position in 0..self.capacity_pages {
            self.file.read_at(index.bytes_mut(), offset_of(index_position))?;
            if index.lsn() < since || !index.is_sealed_for(INDEX_PAGE) {
                continue;
            }
            let mut entries = &index.body()[..];
            let entries = std::iter::from_fn(|| take_entry(&mut entries));
            for ((file, page_no, checksum), position) in entries.zip(index_position + 1..) {
                self.file.read_at(copy.bytes_mut(), offset_of(position))?;
                if copy.checksum() == checksum && copy.is_sealed_for(page_no) {
                    let best = newest.entry((file, page_no)).or_insert((copy.lsn(), position));
                    *best = (copy.lsn(), position).max(*best);
                }
            }
        }
        Ok(newest)
    }
}

fn take_entry(input: &mut &[u8]) -> Option<(FileId, PageNo, u32)> {
    let file = varint::take(input).map(FileId).filter(|&file| file != FileId::NONE)?;
    Some((file, PageNo(varint::take_u32(input)?), varint::take_u32(input)?))
}
