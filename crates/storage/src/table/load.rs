//! Bulk loads: pages are packed in parallel and written once, past the log, then synced before the commit.
//!
//! Only the planning of which rows share a page, and the claiming of page numbers, go in the input's order.
//! No other transaction writes to a loaded page until the loader has ended, so undoing a load just discards
//! its pages, which also disposes of any that a crash has torn.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use stampede_base::{PageNo, Result, RowId};
use stampede_pager::{BulkWriter, Page};
use stampede_vector::Batch;

use super::Table;
use crate::Transaction;
use crate::page::{PagePlan, Piece, ROWS};
use crate::transaction::is_logged;
use crate::undo::Undo;

/// The pages of one write. A load that ends before it has this many goes through the log, and needs no sync.
const EXTENT_PAGES: usize = if cfg!(test) { 4 } else { 32 };
/// In a file that would survive a crash, each claim costs a sync of the log. So a load claims ahead, by one
/// page for this many that it has loaded.
const LOADED_PER_PAGE_AHEAD: u32 = 32;
/// Rows are written without waiting for an extent to fill once their large values take this much memory.
const MAX_WAITING_LARGE_BYTES: usize = 8 << 20;

pub struct Load {
    table: Table,
    /// Whether the file would survive a crash, so that the undo of new pages must be durable before they are.
    is_guarded: bool,
    progress: Mutex<Progress>,
    buffers: Mutex<Vec<Vec<Page>>>,
}

#[derive(Default)]
struct Progress {
    /// Full pages that have no number yet, and the page after them.
    full: Vec<PagePlan>,
    open: PagePlan,
    /// The large values of the rows in those pages, which are kept for index maintenance.
    large_bytes: usize,
    /// Claimed from the file, and not used yet.
    spare_pages: Range<u32>,
    numbered_pages: u32,
    numbered_rows: u64,
    /// Much of the table is free space, so the rows are inserted as any others are.
    is_refilling: bool,
}

impl Progress {
    fn close_page(&mut self) {
        self.full.extend(Some(std::mem::take(&mut self.open)).filter(|open| open.slots > 0));
    }
}

/// Measured rows, waiting for their turn.
pub struct Prepared(Piece);

/// Rows that have their places, waiting to be written.
pub struct Extent {
    pages: Vec<(PageNo, PagePlan)>,
    loaded: Vec<Loaded>,
}

/// Some consecutive rows of the input that are now in the table.
pub struct Loaded {
    piece: Piece,
    first_row: u64,
    /// Runs of consecutive ids.
    places: Vec<Range<i64>>,
}

impl Loaded {
    pub fn batch(&self) -> Batch {
        self.piece.source.given().slice(self.piece.rows.clone())
    }

    pub fn row_ids(&self) -> Vec<RowId> {
        self.places.iter().cloned().flatten().map(RowId::from_i64).collect()
    }

    /// The first row's position in the input.
    pub fn first_row(&self) -> u64 {
        self.first_row
    }
}

impl Transaction {
    pub fn load(&self, table: &Table) -> Result<Load> {
        self.assign_id()?;
        let is_guarded = is_logged(&table.heap().file) && !self.has_created(table.file());
        let progress = Progress { is_refilling: has_much_room(table), ..Progress::default() };
        Ok(Load { table: table.clone(), is_guarded, progress: progress.into(), buffers: Mutex::default() })
    }
}

fn has_much_room(table: &Table) -> bool {
    table.heap().free_space.supply(ROWS).offered_pages() > EXTENT_PAGES.max(table.page_count() as usize / 4)
}

impl Load {
    /// Measures rows, and stores their large values. Any thread may call this, in any order.
    pub fn prepare(&self, transaction: &Transaction, batch: Batch) -> Result<Prepared> {
        self.table.heap().count_changes(batch.rows);
        Ok(Prepared(transaction.store_large_values(&self.table, batch)?.into()))
    }

    /// Gives rows their places, in the order of the calls. Returns work once enough of it has gathered.
    pub fn claim(&self, transaction: &Transaction, Prepared(mut rows): Prepared) -> Result<Option<Extent>> {
        let progress = &mut *self.progress.lock();
        if progress.is_refilling {
            let loaded = vec![self.insert(transaction, progress, rows)?];
            return Ok(Some(Extent { pages: Vec::new(), loaded }));
        }
        loop {
            progress.open.fill(self.table.template(), &mut rows);
            if rows.rows.is_empty() {
                break;
            }
            progress.close_page();
        }
        progress.large_bytes += rows.source.large_bytes();
        let holds_too_much = progress.large_bytes > MAX_WAITING_LARGE_BYTES;
        if holds_too_much {
            progress.close_page();
        }
        let is_due = holds_too_much || progress.full.len() >= EXTENT_PAGES;
        if is_due && progress.numbered_pages == 0 {
            self.table.heap().sample_old_pages(&transaction.storage().pager)?;
            progress.is_refilling = has_much_room(&self.table);
            if progress.is_refilling {
                return Ok(Some(Extent {
                    pages: Vec::new(),
                    loaded: self.insert_waiting(transaction, progress)?,
                }));
            }
        }
        is_due.then(|| self.number_pages(transaction, progress)).transpose()
    }

    /// Packs and writes pages. Any thread may call this, in any order.
    pub fn write(&self, transaction: &Transaction, extent: Extent) -> Result<Vec<Loaded>> {
        let (writer, header) = (self.writer(transaction)?, transaction.packed_header()?);
        let mut buffer = self.buffers.lock().pop().unwrap_or_else(|| vec![Page::ZERO; EXTENT_PAGES]);
        let runs = extent.pages.chunk_by(|(left, _), (right, _)| left.0 + 1 == right.0);
        for run in runs.flat_map(|run| run.chunks(EXTENT_PAGES)) {
            for ((_, plan), page) in run.iter().zip(&mut buffer) {
                page.reset(ROWS);
                plan.pack(self.table.template(), header, page.body_mut());
            }
            writer.write(run[0].0, &mut buffer[..run.len()])?;
        }
        self.buffers.lock().push(buffer);
        Ok(extent.loaded)
    }

    /// Stores the remaining rows and makes the load durable. Every extent has been written.
    pub fn finish(&self, transaction: &Transaction) -> Result<Vec<Loaded>> {
        let loaded = self.store_rest(transaction)?;
        if self.progress.lock().numbered_rows > 0 {
            transaction.report_inserted(&self.table)?;
        }
        Ok(loaded)
    }

    fn store_rest(&self, transaction: &Transaction) -> Result<Vec<Loaded>> {
        let progress = &mut *self.progress.lock();
        progress.close_page();
        if progress.numbered_pages == 0 {
            return self.insert_waiting(transaction, progress);
        }
        let extent = self.number_pages(transaction, progress)?;
        let with_room = extent.pages.last().map(|&(last, _)| last).into_iter();
        for page in with_room.chain(progress.spare_pages.by_ref().map(PageNo)) {
            transaction.holdings.lock().freed.note(self.table.heap(), ROWS, page);
        }
        let loaded = self.write(transaction, extent)?;
        self.writer(transaction)?.finish()?;
        Ok(loaded)
    }

    fn writer<'a>(&'a self, transaction: &'a Transaction) -> Result<BulkWriter<'a>> {
        transaction.storage().pager.bulk_writer(&self.table.heap().file, true)
    }

    fn insert_waiting(&self, transaction: &Transaction, progress: &mut Progress) -> Result<Vec<Loaded>> {
        progress.close_page();
        let pieces = std::mem::take(&mut progress.full).into_iter().flat_map(|plan| plan.pieces);
        pieces.map(|piece| self.insert(transaction, progress, piece)).collect()
    }

    fn insert(&self, transaction: &Transaction, progress: &mut Progress, piece: Piece) -> Result<Loaded> {
        let mut places = Vec::with_capacity(piece.rows.len());
        let mut placed = |row: RowId| places.push(row.to_i64()..row.to_i64() + 1);
        transaction.place(self.table.heap(), self.table.template(), piece.clone(), &mut placed)?;
        let first_row = progress.numbered_rows;
        progress.numbered_rows += piece.rows.len() as u64;
        Ok(Loaded { piece, first_row, places })
    }

    fn number_pages(&self, transaction: &Transaction, progress: &mut Progress) -> Result<Extent> {
        let plans = std::mem::take(&mut progress.full);
        progress.large_bytes = 0;
        let mut extent = Extent { pages: Vec::with_capacity(plans.len()), loaded: Vec::new() };
        for (pages_left, plan) in (1..plans.len() as u32 + 1).rev().zip(plans) {
            if progress.spare_pages.is_empty() {
                progress.spare_pages = self.claim_pages(transaction, pages_left, progress.numbered_pages)?;
            }
            let page_no = PageNo(progress.spare_pages.start);
            progress.spare_pages.start += 1;
            progress.numbered_pages += 1;
            extent.push(page_no, plan, &mut progress.numbered_rows);
        }
        Ok(extent)
    }

    fn claim_pages(&self, transaction: &Transaction, needed: u32, loaded: u32) -> Result<Range<u32>> {
        let count = if self.is_guarded { needed.max(loaded / LOADED_PER_PAGE_AHEAD) } else { needed };
        let PageNo(first) = self.writer(transaction)?.claim(count)?;
        self.table.heap().side_log.note_pages(transaction.assign_id()?, first..first + count);
        let lsn = transaction.log_undo(&self.table.heap().file, Undo::Loaded(first..first + count))?;
        if self.is_guarded {
            transaction.storage().pager.flush(lsn)?;
        }
        Ok(first..first + count)
    }
}

impl Extent {
    fn push(&mut self, page_no: PageNo, plan: PagePlan, numbered_rows: &mut u64) {
        let mut next_id = RowId::new(page_no, 0).to_i64();
        for piece in &plan.pieces {
            let place = next_id..next_id + piece.rows.len() as i64;
            next_id = place.end;
            match self.loaded.last_mut().filter(|last| Arc::ptr_eq(&last.piece.source, &piece.source)) {
                Some(last) => {
                    last.piece.rows.end = piece.rows.end;
                    last.places.push(place);
                }
                None => self.loaded.push(Loaded {
                    piece: piece.clone(),
                    first_row: *numbered_rows,
                    places: vec![place],
                }),
            }
            *numbered_rows += piece.rows.len() as u64;
        }
        self.pages.push((page_no, plan));
    }
}
