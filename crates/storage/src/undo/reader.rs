//! Reads undo records one after another.

use stampede_base::Result;
use stampede_pager::ReadGuard;

use super::{Framed, OldVersion, Undo, UndoAddress, UndoRecord, UndoStream, page};
use crate::codec::{Decoder, malformed};
use crate::page::{Link, RowHeader};

/// Keeps the latch of the last record's page, where the next record often lies. Its user takes no other latch
/// before [`UndoReader::unlatch`].
pub(crate) struct UndoReader<'a> {
    stream: &'a UndoStream,
    latched: Option<(UndoAddress, ReadGuard<'a>)>,
}

impl<'a> UndoReader<'a> {
    #[inline]
    pub(super) fn new(stream: &'a UndoStream) -> Self {
        Self { stream, latched: None }
    }

    #[inline]
    pub fn unlatch(&mut self) {
        self.latched = None;
    }

    /// Shows a record to `look`. Returns `None` if it has been purged.
    #[inline]
    pub fn read<T>(
        &mut self,
        address: UndoAddress,
        look: impl FnOnce(Framed) -> Result<T>,
    ) -> Result<Option<T>> {
        let start = address.page_start();
        if self.latched.as_ref().is_none_or(|(latched, _)| *latched != start) {
            self.latch(start)?;
        }
        let Some((_, page)) = &self.latched else { return Ok(None) };
        let seen = Framed::take(&mut Decoder(page::records_from(page, address.offset()))).and_then(look);
        if start == self.stream.tail() {
            // Every writer needs this page.
            self.unlatch();
        }
        seen.map(Some)
    }

    /// Shows `look` the version that `header`'s replaced. Returns `None` if there was none, or it was purged.
    #[inline]
    pub fn read_replaced<T>(
        &mut self,
        header: RowHeader,
        look: impl FnOnce(OldVersion) -> T,
    ) -> Result<Option<T>> {
        let Link::Undo(address) = header.link else { return Ok(None) };
        self.read(address, |framed| match UndoRecord::decode(framed.record)?.action {
            Undo::Row(old) => Ok(look(old)),
            _ => Err(malformed()),
        })
    }

    fn latch(&mut self, start: UndoAddress) -> Result<()> {
        self.unlatch();
        let segments = self.stream.segments.load();
        let Some(segment) = segments.get(&start.segment_key()) else { return Ok(()) };
        let page = self.stream.pager.read(segment, start.page());
        if !segment.is_removed() {
            self.latched = Some((start, page?));
        }
        Ok(())
    }
}
