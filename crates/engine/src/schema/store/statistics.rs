//! Keeps the planner's statistics fresh, and across restarts.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};
use stampede_base::backend::Backend;
use stampede_base::usage::{Totals, Usage, Use};
use stampede_base::{Oid, Pid, Result, RowId};
use stampede_catalog::{Index, Table};
use stampede_executor::{open_table, sample_rows};
use stampede_planner::{Statistics, TableSize, Tables};
use stampede_storage::{FileId, Storage, Transaction};

use super::rows::{CatalogRows, Key, RowKind};
use crate::schema::SessionCatalog;

/// Statistics are stale once this many rows have changed, and this fraction of the table besides.
const STALE_ROWS: f64 = 50.0;
const STALE_FRACTION: f64 = 0.1;
/// A table that churns without growing is sampled no more often than this.
const CHURN_INTERVAL: Duration = Duration::from_secs(60);
/// Nor is one that holds many uncommitted rows more often than this.
const LOAD_INTERVAL: Duration = Duration::from_secs(2);
const MAX_SAMPLE_BYTES: usize = 32 << 20;

pub(in crate::schema) struct StatisticsStore {
    sampled: RwLock<HashMap<FileId, Arc<Sampled>>>,
    rows: CatalogRows,
    writer: Mutex<Writer>,
}

struct Sampled {
    statistics: Arc<Statistics>,
    /// The table's count of changed rows at the time. It starts from zero with the server.
    changed_rows: u64,
    at: Instant,
    /// The table's size when its pages last agreed with the sample. Reading them is too dear for every statement.
    checked_pages: AtomicU32,
}

struct Writer {
    transaction: Transaction,
    row_ids: HashMap<FileId, RowId>,
}

impl Sampled {
    fn new(statistics: Arc<Statistics>, changed_rows: u64) -> Arc<Self> {
        Arc::new(Self { statistics, changed_rows, at: Instant::now(), checked_pages: AtomicU32::new(0) })
    }

    /// Rows that were uncommitted at the time had been counted as changes, and were not sampled.
    fn missed_a_load(&self, table: &stampede_storage::Table) -> bool {
        let pages = table.page_count();
        if self.checked_pages.load(Relaxed) == pages {
            return false;
        }
        let has_missed =
            table.estimated_rows().is_ok_and(|now| now as f64 > STALE_ROWS + 2.0 * self.statistics.rows);
        self.checked_pages.store(if has_missed { 0 } else { pages }, Relaxed);
        has_missed
    }

    fn is_stale(&self, table: &stampede_storage::Table) -> bool {
        let (Statistics { rows, pages, .. }, age) = (&*self.statistics, self.at.elapsed());
        let changed_rows = table.changed_rows().saturating_sub(self.changed_rows) as f64;
        let has_grown = f64::from(table.page_count()) > *pages as f64 * (1.0 + STALE_FRACTION);
        changed_rows > STALE_ROWS + STALE_FRACTION * rows && (has_grown || age > CHURN_INTERVAL)
            || age > LOAD_INTERVAL && self.missed_a_load(table)
    }
}

impl StatisticsStore {
    /// Deletes the rows of files that have gone, and those that cannot be read: sampling replaces them.
    pub fn load(storage: &Arc<Storage>, rows: CatalogRows, stored: Vec<(Vec<u8>, RowId)>) -> Result<Self> {
        let writer = Writer { transaction: storage.connect(&Backend::new(Pid(0))), row_ids: HashMap::new() };
        let store = Self { sampled: RwLock::default(), rows, writer: Mutex::new(writer) };
        let useless = store.follow(&[], stored);
        if !storage.is_in_recovery() {
            let transaction = &store.writer.lock().transaction;
            store.rows.delete(transaction, &useless)?;
            transaction.commit(false, || ())?;
        }
        Ok(store)
    }

    /// Takes note of rows that were deleted and stored by an earlier run, or by the primary. Returns the new ones
    /// that are of no use.
    pub fn follow(&self, deleted: &[RowId], stored: Vec<(Vec<u8>, RowId)>) -> Vec<RowId> {
        let (Writer { transaction, row_ids }, mut useless) = (&mut *self.writer.lock(), Vec::new());
        let mut sampled = self.sampled.write();
        if !deleted.is_empty() {
            row_ids
                .extract_if(|_, row| deleted.contains(row))
                .for_each(|(file, _)| _ = sampled.remove(&file));
        }
        for (body, row) in stored {
            match serde_json::from_slice(&body) {
                Ok((file, statistics)) if transaction.storage().pager().file(FileId(file)).is_some() => {
                    sampled.insert(FileId(file), Sampled::new(statistics, 0));
                    row_ids.insert(FileId(file), row);
                }
                _ => useless.push(row),
            }
        }
        useless
    }

    pub fn forget(&self, file: FileId) -> Result<()> {
        let was_sampled = self.sampled.write().remove(&file).is_some();
        if was_sampled { self.replace_row(file, None) } else { Ok(()) }
    }

    fn get(&self, file: FileId) -> Option<Arc<Sampled>> {
        self.sampled.read().get(&file).cloned()
    }

    fn replace_row(&self, file: FileId, new: Option<(Key, &Statistics)>) -> Result<()> {
        let Writer { transaction, row_ids } = &mut *self.writer.lock();
        let new =
            new.and_then(|(key, statistics)| Some((key, serde_json::to_vec(&(file.0, statistics)).ok()?)));
        let written = self.rows.delete(transaction, row_ids.get(&file).copied().as_slice()).and_then(|()| {
            new.map(|(key, body)| self.rows.insert(transaction, key, RowKind::Statistics, &body)).transpose()
        });
        let row = written.or_else(|error| transaction.rollback().and(Err(error)))?;
        transaction.commit(false, || ())?;
        match row {
            Some(row) => row_ids.insert(file, row),
            None => row_ids.remove(&file),
        };
        Ok(())
    }
}

impl SessionCatalog {
    /// Samples a table, and has every session plan again.
    pub fn analyze(&self, table: &Table) -> Result<()> {
        self.sample(table, &open_table(&self.store.storage, table)?)?;
        self.published.invalidate();
        self.transaction.usage().count(table.oid, Use::Analyses, 1);
        self.transaction.usage().note_time(table.oid, Use::LastAnalysis, stampede_types::datetime::now());
        Ok(())
    }

    pub fn note_vacuum(&self, table: &Table) {
        self.transaction.usage().count(table.oid, Use::Vacuums, 1);
        self.transaction.usage().note_time(table.oid, Use::LastVacuum, stampede_types::datetime::now());
    }

    pub fn past_usage(&self) -> &Usage {
        &self.published.past_usage
    }

    pub fn past_usage_in(&self, database: Oid) -> Totals {
        let mut totals = Totals::new();
        self.store.published(database).past_usage.add_to(&mut totals);
        totals
    }

    /// For the end of the session.
    pub(in crate::schema) fn bequeath_usage(&self) {
        let (database, catalog) = (self.database().oid, self.published.read().0);
        self.transaction
            .usage()
            .move_to(self.past_usage(), |oid| oid == database || catalog.get(oid).is_some());
    }

    /// The statistics that there are, however old.
    pub fn last_statistics(&self, table: &Table) -> Option<Arc<Statistics>> {
        Some(self.store.statistics.get(FileId(table.file?.id))?.statistics.clone())
    }

    fn sample(&self, table: &Table, stored: &stampede_storage::Table) -> Result<Arc<Statistics>> {
        let (changed_rows, snapshot) = (stored.changed_rows(), self.transaction.snapshot());
        let sample =
            sample_rows(&self.transaction, &snapshot, stored, Statistics::SAMPLE_ROWS, MAX_SAMPLE_BYTES)?;
        let (rows, pages) = (sample.table_rows as f64, stored.page_count().into());
        let statistics = Arc::new(Statistics::from_sample(table, &sample.batch, rows, pages));
        let store = &self.store.statistics;
        let sampled = Sampled::new(statistics.clone(), changed_rows);
        store.sampled.write().insert(stored.file(), sampled);
        if !table.is_temporary() && !self.store.storage.is_in_recovery() {
            store.replace_row(
                stored.file(),
                Some((Key { database: self.database().oid, oid: table.oid }, &statistics)),
            )?;
        }
        Ok(statistics)
    }
}

/// A failure only leaves the planner knowing less. The statement will meet it again when it runs.
impl Tables for SessionCatalog {
    fn size(&self, table: &Table) -> TableSize {
        let Ok(stored) = open_table(&self.store.storage, table) else {
            return TableSize { pages: 0, rows: None };
        };
        TableSize { pages: stored.page_count().into(), rows: stored.estimated_rows().ok() }
    }

    fn pages(&self, table: &Table) -> u64 {
        open_table(&self.store.storage, table).map_or(0, |stored| stored.page_count().into())
    }

    fn statistics(&self, table: &Table) -> Option<Arc<Statistics>> {
        let stored = open_table(&self.store.storage, table).ok().filter(|stored| stored.page_count() > 0)?;
        match self.store.statistics.get(stored.file()) {
            Some(sampled) if !sampled.is_stale(&stored) => Some(sampled.statistics.clone()),
            _ => self.sample(table, &stored).ok().or_else(|| self.last_statistics(table)),
        }
    }

    fn index_pages(&self, index: &Index) -> u64 {
        self.file_pages(index.file).into()
    }
}
