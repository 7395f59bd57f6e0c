//! Reads a table page by page, or row by row. No latch is held between calls.

use std::ops::Range;

use smallvec::SmallVec;
use stampede_base::backend::check_interrupts;
use stampede_base::{PageNo, Result, RowId};
use stampede_vector::{BATCH_ROWS, Batch};

use super::Table;
use super::prefetch::{ALL_SLOTS, Prefetcher};
use super::reader::Reader;
use super::version::Viewer;
use crate::page::{PageView, ROWS};
use crate::serializable::UnseenWriters;
use crate::{Snapshot, Transaction};

/// A batch ends early, at the end of a page, once its large values take this much.
const MAX_LARGE_BYTES_PER_BATCH: usize = 4 << 20;

#[derive(Clone, Debug, Default)]
pub struct ScanSpec {
    /// The table's columns to read, [`ROW_ID`](super::ROW_ID) or [`ROW_WRITER`](super::ROW_WRITER).
    pub columns: Vec<usize>,
    /// Pages with no value inside one of these are skipped. The rows of other pages are not filtered.
    pub bounds: Vec<ColumnBounds>,
}

/// Inclusive.
#[derive(Clone, Copy, Debug)]
pub struct ColumnBounds {
    pub column: usize,
    pub min: i64,
    pub max: i64,
}

pub struct Fetched {
    /// The rows that the snapshot sees, in the order asked for.
    pub batch: Batch,
    /// The positions of the others.
    pub absent: Vec<u32>,
}

impl Transaction {
    /// Reads the next batch, never an empty one, off the front of `pages`. Threads may scan ranges of their own.
    /// A statement takes their end from [`Self::pages_to_scan`].
    pub fn scan(
        &self,
        table: &Table,
        snapshot: &Snapshot,
        spec: &ScanSpec,
        pages: &mut Range<u32>,
    ) -> Result<Option<Batch>> {
        if self.storage().is_in_recovery() {
            self.check_readable_on_standby(table, snapshot)?;
        }
        let older = table.as_of(self, snapshot);
        let table = older.as_ref().unwrap_or(table);
        let (mut reader, mut unseen) = (None, self.unseen_writers(table, snapshot));
        unseen.as_mut().filter(|_| older.is_some()).map(UnseenWriters::add_everyone);
        pages.end = pages.end.min(table.page_count());
        let prefetcher = Prefetcher::new(&self.storage().pager, table, &spec.columns, &spec.bounds);
        let mut is_skipping = false;
        while let Some(page_no) = pages.next().map(PageNo) {
            check_interrupts()?;
            // Pages are skipped in runs, and then only their heads are read.
            let slots = if is_skipping { 0..0 } else { ALL_SLOTS };
            prefetcher.advance(|distance| Some((PageNo(pages.clone().nth(distance - 1)?), slots.clone())));
            let page = self.storage().pager.read_for_scan(&table.heap().file, page_no)?;
            let view = PageView::new(&page);
            if let Some(unseen) = unseen.as_mut().filter(|_| page.kind() == ROWS) {
                unseen.add_page(view)?;
            }
            let may_match = |bounds: &ColumnBounds| view.may_contain(bounds.column, bounds.min, bounds.max);
            is_skipping = page.kind() != ROWS || !spec.bounds.iter().all(may_match);
            if is_skipping {
                continue;
            }
            let reader = reader.get_or_insert_with(|| {
                let expected_pages = BATCH_ROWS.div_ceil(view.slots().max(1)).min(pages.len() + 1);
                let mut reader = Reader::new(
                    Viewer::new(self, snapshot),
                    table,
                    &spec.columns,
                    expected_pages * view.slots(),
                );
                reader.expect_pages(view, expected_pages);
                reader
            });
            reader.read_page(view, page_no)?;
            if reader.rows >= BATCH_ROWS || reader.large_bytes() >= MAX_LARGE_BYTES_PER_BATCH {
                break;
            }
        }
        unseen.map_or(Ok(()), UnseenWriters::report)?;
        Ok(reader.filter(|reader| reader.rows > 0).map(Reader::finish))
    }

    /// Reads rows by id. Neighbours in `rows` that share a page share its latch.
    pub fn fetch(
        &self,
        table: &Table,
        snapshot: &Snapshot,
        columns: &[usize],
        rows: &[RowId],
    ) -> Result<Fetched> {
        let older = table.as_of(self, snapshot);
        let table = older.as_ref().unwrap_or(table);
        let mut reader = Reader::new(Viewer::new(self, snapshot), table, columns, rows.len());
        let (mut absent, mut first) = (Vec::new(), 0);
        let prefetcher = Prefetcher::new(&self.storage().pager, table, columns, &[]);
        let pages: SmallVec<[_; 4]> = rows.chunk_by(|left, right| left.page() == right.page()).collect();
        if pages.len() > 1 {
            prefetcher.start(|distance| pages.get(distance).map(|rows| span_of(rows)));
        }
        for (number, &neighbours) in pages.iter().enumerate() {
            prefetcher.advance(|distance| pages.get(number + distance).map(|rows| span_of(rows)));
            let page_no = neighbours[0].page();
            let mut on_absent = |position| absent.push((first + position) as u32);
            let exists = page_no.0 < table.page_count();
            match exists.then(|| self.storage().pager.read(&table.heap().file, page_no)).transpose()? {
                Some(page) if page.kind() == ROWS => {
                    reader.read_rows(PageView::new(&page), neighbours, on_absent)?
                }
                _ => (0..neighbours.len()).for_each(&mut on_absent),
            }
            first += neighbours.len();
        }
        Ok(Fetched { batch: reader.finish(), absent })
    }
}

/// The page of some rows, and the slots from the first one's to the last one's.
fn span_of(neighbours: &[RowId]) -> (PageNo, Range<usize>) {
    let [first, last] = [0, neighbours.len() - 1].map(|position| usize::from(neighbours[position].slot()));
    (neighbours[0].page(), first.min(last)..first.max(last) + 1)
}
