//! The first pass over the log: where it ends, which files exist there, and which pages were given up.
//!
//! Checkpoints do not write the pages of removed files or discarded ranges. Their earlier records have
//! nothing sound to be applied to, so replay has to know of them beforehand.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use stampede_base::{Lsn, PageNo, Result};

use crate::control::Control;
use crate::files::{FileChange, FileTable};
use crate::log::{Epoch, Event, Reader, Segments};
use crate::{File, FileId, PAGE_SIZE, Persistence};

#[derive(Default)]
pub struct Survey {
    pub end: Lsn,
    /// At the end.
    pub epoch: Epoch,
    /// Whether the log has records that may change pages.
    pub needs_replay: bool,
    /// These may be missing from the disk.
    pub created: Vec<FileId>,
    discarded_ranges: BTreeMap<FileId, Vec<Range<u32>>>,
    /// The last time that each page was discarded, or was written past the log after an image of it.
    discarded_at: HashMap<(FileId, PageNo), Lsn>,
}

impl Survey {
    pub fn read_log(control: &Control, segments: &Segments) -> Result<(Self, FileTable)> {
        let mut table = FileTable { by_id: HashMap::default(), next_id: control.next_file };
        for listed in &control.files {
            let is_kept = control.is_clean || listed.spec.persistence == Persistence::Logged;
            let file = File::new(listed.id, listed.spec, if is_kept { listed.page_count } else { 0 });
            if is_kept {
                file.written.lock().clone_from(&listed.written);
            }
            table.by_id.insert(listed.id, Arc::new(file));
        }
        let (mut survey, mut imaged_ends) = (Self::default(), HashMap::<FileId, u32>::default());
        let mut reader = Reader::new(control.epoch, control.redo);
        while let Some(record) = reader.next_in(segments)? {
            let end = record.end;
            if let Some(change) = record.file_change()? {
                survey.note(change, end, &mut table);
                continue;
            }
            match record.event()? {
                Some(Event::Skipped { file, first, count }) => {
                    table.by_id.get(&file).inspect(|file| file.note_written(first, count as usize));
                    let imaged_end = imaged_ends.get(&file).copied().unwrap_or(0);
                    let superseded = first.0..imaged_end.min(first.0.saturating_add(count));
                    survey.discarded_at.extend(superseded.map(|page_no| ((file, PageNo(page_no)), end)));
                }
                Some(Event::Pages { file, first, bytes }) => {
                    survey.needs_replay = true;
                    let imaged_end = imaged_ends.entry(file).or_default();
                    *imaged_end = first.0.saturating_add((bytes.len() / PAGE_SIZE) as u32).max(*imaged_end);
                }
                Some(_) => {}
                None => {
                    survey.needs_replay = true;
                    for (file, page_no) in record.pages.iter().flatten() {
                        table.by_id.get(file).inspect(|file| file.grow_to(page_no.0.saturating_add(1)));
                    }
                }
            }
        }
        (survey.end, survey.epoch) = (reader.position(), reader.epoch);
        Ok((survey, table))
    }

    /// The checkpoint's list of files is younger than its redo point, so it may show `change` already.
    fn note(&mut self, change: FileChange, lsn: Lsn, table: &mut FileTable) {
        match change {
            FileChange::Create(id, spec) => {
                table.next_id = table.next_id.max(FileId(id.0 + 1));
                if spec.persistence != Persistence::Temporary {
                    table.by_id.entry(id).or_insert_with(|| Arc::new(File::new(id, spec, 0)));
                    self.created.push(id);
                }
            }
            FileChange::Remove(id) => drop(table.by_id.remove(&id)),
            FileChange::Grow { file, page_count } => {
                if let Some(file) = table.by_id.get(&file) {
                    file.grow_to(page_count);
                }
            }
            FileChange::Shrink { file, page_count } => {
                if let Some(ranges) = self.discarded_ranges.get_mut(&file) {
                    ranges.iter_mut().for_each(|pages| pages.end = pages.end.min(page_count));
                    ranges.retain(|pages| !pages.is_empty());
                }
                if let Some(file) = table.by_id.get(&file) {
                    file.shrink_to(page_count);
                }
            }
            FileChange::Discard { file, pages } => {
                table.by_id.get(&file).inspect(|file| file.written.lock().remove(pages.clone()));
                self.discarded_at.extend(pages.clone().map(|page_no| ((file, PageNo(page_no)), lsn)));
                self.discarded_ranges.entry(file).or_default().push(pages);
            }
        }
    }

    pub fn discarded_ranges(&self, file: FileId) -> &[Range<u32>] {
        self.discarded_ranges.get(&file).map_or(&[], Vec::as_slice)
    }

    pub fn is_discarded_after(&self, page: (FileId, PageNo), lsn: Lsn) -> bool {
        self.discarded_at.get(&page).is_some_and(|&discarded| discarded > lsn)
    }
}
