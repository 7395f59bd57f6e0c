//! Tables: a file of row pages and overflow pages, and what is kept in memory about it.

mod change;
mod check;
mod free_space;
mod gate;
mod insert;
mod large;
mod load;
mod prefetch;
mod reader;
mod row_locks;
mod scan;
mod side_log;
mod slot;
mod version;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock, Weak};

use free_space::FreeSpace;
pub(crate) use free_space::{DiscardedPages, FreedPages};
pub use gate::{Outcome, Outcomes, Target, WaitPolicy};
pub use load::{Extent, Load, Loaded, Prepared};
pub use reader::{ROW_ID, ROW_WRITER};
pub(crate) use row_locks::HeldRowLocks;
pub use row_locks::RowLockMode;
use row_locks::RowLocks;
pub use scan::{ColumnBounds, Fetched, ScanSpec};
use side_log::SideLog;
pub use side_log::{ChangedSlots, OpenSideLog};
use stampede_base::sqlstate::TOO_MANY_COLUMNS;
use stampede_base::{Error, Oid, PageNo, Result, RowId, TxnId};
use stampede_pager::{File, FileId, PAGE_SIZE, Pager};
use stampede_vector::{Datum, Layout};
pub(crate) use version::Viewer;

use crate::Storage;
use crate::page::{HEADER_BYTES, PageView, ROWS, Template};
use crate::store::missing_file;

/// PostgreSQL's limit.
const MAX_COLUMNS: usize = 1600;

#[derive(Clone, Debug)]
pub struct Column {
    pub layout: Layout,
    /// Whether the values order as signed integers do, so that pages can keep their bounds.
    pub is_ordered: bool,
    /// The value in rows that were written before the column was added.
    pub missing: Datum,
}

impl Column {
    pub fn new(layout: Layout) -> Self {
        Self { layout, is_ordered: false, missing: Datum::NULL }
    }

    pub fn ordered(layout: Layout) -> Self {
        Self { is_ordered: true, ..Self::new(layout) }
    }
}

/// What all handles on one table's file share.
pub(crate) struct Heap {
    pub file: Arc<File>,
    free_space: FreeSpace,
    row_locks: RowLocks,
    changed_rows: AtomicU64,
    side_log: SideLog,
    /// The transaction that copied the table's rows into this file, and the file that they were in.
    pub predecessor: OnceLock<(TxnId, Weak<Heap>)>,
}

impl Heap {
    pub fn new(file: Arc<File>) -> Self {
        let free_space = FreeSpace::new(file.page_count());
        Self {
            file,
            free_space,
            row_locks: RowLocks::default(),
            changed_rows: AtomicU64::new(0),
            side_log: SideLog::default(),
            predecessor: OnceLock::new(),
        }
    }

    fn count_changes(&self, rows: usize) {
        self.changed_rows.fetch_add(rows as u64, Relaxed);
    }
}

/// A table's file, with its columns as they are defined now. Columns are only ever added at the end.
#[derive(Clone)]
pub struct Table(Arc<Definition>);

struct Definition {
    pager: Arc<Pager>,
    heap: Arc<Heap>,
    columns: Vec<Column>,
    template: Template,
    database: Oid,
    relation: Oid,
}

impl Storage {
    /// `database` and `relation` name the table in the locks that queue for its rows.
    pub fn table(&self, file: FileId, database: Oid, relation: Oid, columns: Vec<Column>) -> Result<Table> {
        if columns.len() > MAX_COLUMNS {
            return Err(Error::new(
                TOO_MANY_COLUMNS,
                format!("tables can have at most {MAX_COLUMNS} columns"),
            ));
        }
        let heap = self.heap(file).ok_or_else(|| missing_file(file))?;
        let template = Template::new(ROWS, &columns);
        Ok(Table(Arc::new(Definition {
            pager: self.pager.clone(),
            heap,
            columns,
            template,
            database,
            relation,
        })))
    }
}

impl Table {
    pub fn file(&self) -> FileId {
        self.heap().file.id()
    }

    #[inline]
    pub fn columns(&self) -> &[Column] {
        &self.0.columns
    }

    #[inline]
    pub fn page_count(&self) -> u32 {
        self.heap().file.page_count()
    }

    /// The bits that the ids of rows in the first `page_count` pages may have.
    pub fn row_id_mask(page_count: u32) -> u64 {
        let slot_mask = (PAGE_SIZE / HEADER_BYTES).next_power_of_two() - 1;
        let page_mask = u64::from(page_count).next_power_of_two() - 1;
        RowId::new(PageNo(page_mask as u32), slot_mask as u16).to_i64() as u64
    }

    /// Judges by a few pages, spread evenly. Uncommitted changes count.
    pub fn estimated_rows(&self) -> Result<u64> {
        const SAMPLED_PAGES: u64 = 16;
        let pages = u64::from(self.page_count());
        let (samples, mut rows) = (pages.min(SAMPLED_PAGES), 0);
        for sample in 0..samples {
            let page_no = PageNo(((2 * sample + 1) * pages / (2 * samples)) as u32);
            let page = self.0.pager.read(&self.heap().file, page_no)?;
            if page.kind() == ROWS {
                rows += PageView::new(&page).head.occupied_slots() as u64;
            }
        }
        Ok(rows * pages / samples.max(1))
    }

    /// The rows inserted, updated or deleted since the store was opened, whether committed or not.
    pub fn changed_rows(&self) -> u64 {
        self.heap().changed_rows.load(Relaxed)
    }

    #[inline]
    pub(crate) fn heap(&self) -> &Arc<Heap> {
        &self.0.heap
    }

    pub(crate) fn name(&self) -> (Oid, Oid) {
        (self.0.database, self.0.relation)
    }

    /// The same columns in another file.
    pub(crate) fn in_heap(&self, heap: Arc<Heap>) -> Self {
        let Definition { database, relation, .. } = *self.0;
        let (pager, columns) = (self.0.pager.clone(), self.0.columns.clone());
        let template = Template::new(ROWS, &columns);
        Self(Arc::new(Definition { pager, heap, columns, template, database, relation }))
    }

    fn template(&self) -> &Template {
        &self.0.template
    }
}
