//! One record being replayed: after a crash, or beside readers on a server that follows another.

use std::sync::Arc;

use stampede_base::{Error, Lsn, PageNo, Result};

use super::survey::Survey;
use crate::log::Space;
use crate::record::{self, Logged};
use crate::{File, FileId, Pager, Record, WriteGuard};

pub struct Redo<'a> {
    pager: &'a Pager,
    /// Absent when following.
    survey: Option<&'a Survey>,
    record: Logged<'a>,
}

/// A page, and its position among its record's.
struct Target {
    position: usize,
    file: Arc<File>,
    page_no: PageNo,
}

impl<'a> Redo<'a> {
    pub(super) fn recovering(pager: &'a Pager, survey: &'a Survey, record: Logged<'a>) -> Self {
        Self { pager, survey: Some(survey), record }
    }

    pub(super) fn following(pager: &'a Pager, record: Logged<'a>) -> Self {
        Self { pager, survey: None, record }
    }

    pub fn kind(&self) -> u8 {
        self.record.kind
    }

    pub fn payload(&self) -> &'a [u8] {
        self.record.payload
    }

    /// The record's end, as [`Pager::apply`] returned it.
    pub fn lsn(&self) -> Lsn {
        self.record.end
    }

    /// `None` for a page of a file that is not logged.
    pub fn page(&self, position: usize) -> Option<(FileId, PageNo)> {
        *self.record.pages.get(position)?
    }

    /// The error for a payload that cannot be decoded.
    pub fn malformed(&self) -> Error {
        record::malformed(self.lsn())
    }

    /// Applies the decoded record to those of its pages that lack it and are still wanted. To be called once.
    pub fn apply(&mut self, record: &impl Record) -> Result<()> {
        let target = |position| {
            let (file, page_no) = self.page(position)?;
            Some(Target { position, file: self.pager.file(file)?, page_no })
        };
        let targets: Vec<_> = (0..self.record.pages.len()).filter_map(target).collect();
        match self.survey {
            Some(survey) => self.apply_in_turn(record, &targets, survey),
            None => self.apply_at_once(record, &targets),
        }
    }

    fn apply_in_turn(&self, record: &dyn Record, targets: &[Target], survey: &Survey) -> Result<()> {
        for Target { position, file, page_no } in targets {
            if survey.is_discarded_after((file.id(), *page_no), self.lsn()) {
                continue;
            }
            let mut guard = self.pager.write(file, *page_no)?;
            // Even a page that has the change is written again. After a failed sync, the system's cache may show
            // bytes that the disk lacks and that no later sync would write.
            guard.mark_dirty();
            if guard.lsn() < self.lsn() {
                record::apply_to(record, *position, &mut guard, self.lsn());
            }
        }
        Ok(())
    }

    /// Takes the steps that the record's author took, so that no reader sees a part of the change.
    fn apply_at_once(&self, record: &dyn Record, targets: &[Target]) -> Result<()> {
        targets.iter().for_each(|target| target.file.grow_to(target.page_no.0.saturating_add(1)));
        let mut guards = self.latch_all(targets)?;
        guards.iter_mut().for_each(|(_, guard)| guard.mark_dirty());
        self.pager.log.append(self.record.bytes, Space::Ordinary)?;
        let _critical = self.pager.directory.stop.on_panic();
        for (_, guard) in &mut guards {
            guard.change();
        }
        for (position, guard) in &mut guards {
            record::apply_to(record, *position, guard, self.lsn());
        }
        Ok(())
    }

    /// The readers' latch order is not known here, so this waits only while it holds no latch.
    fn latch_all(&self, targets: &[Target]) -> Result<Vec<(usize, WriteGuard<'a>)>> {
        let mut first = 0;
        loop {
            let mut guards = Vec::with_capacity(targets.len());
            for next in (first..targets.len()).chain(0..first) {
                let Target { position, file, page_no } = &targets[next];
                let latched = match guards.is_empty() {
                    true => Some(self.pager.write(file, *page_no)?),
                    false => self.pager.try_write(file, *page_no)?,
                };
                let Some(guard) = latched else {
                    first = next;
                    break;
                };
                guards.push((*position, guard));
            }
            if guards.len() == targets.len() {
                return Ok(guards);
            }
        }
    }
}
