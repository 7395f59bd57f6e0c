//! One record being replayed.

use stampede_base::{Error, Lsn, PageNo, Result};

use super::survey::Survey;
use crate::record::{self, Logged};
use crate::{FileId, Pager, Record};

pub struct Redo<'a> {
    pager: &'a Pager,
    survey: &'a Survey,
    record: Logged<'a>,
}

impl<'a> Redo<'a> {
    pub(super) fn new(pager: &'a Pager, survey: &'a Survey, record: Logged<'a>) -> Self {
        Self { pager, survey, record }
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

    /// Applies the decoded record to those of its pages that lack it and are still wanted.
    pub fn apply(&mut self, record: &impl Record) -> Result<()> {
        for position in 0..self.record.pages.len() {
            if let Some(page) = self.page(position)
                && !self.survey.is_discarded_after(page, self.lsn())
                && let Some(file) = self.pager.file(page.0)
                && let mut guard = self.pager.write(&file, page.1)?
                && guard.lsn() < self.lsn()
            {
                record::apply_to(record, position, &mut guard, self.lsn());
            }
        }
        Ok(())
    }
}
