//! Reads the rows that an index finds, in its order: from the table, or from the entries alone.
//!
//! An entry from a leaf that the snapshot cannot trust counts only if the row that the snapshot sees gives that
//! very entry. A row has one such entry, so it is never returned twice.

use std::cell::Cell;
use std::sync::Arc;

use stampede_base::bytes::are_equal;
use stampede_base::usage::Use;
use stampede_base::{Result, RowId};
use stampede_btree::{Cursor, Direction, Range};
use stampede_plan::{BoundTable, ColumnId, Fact, IndexAccess, Node};
use stampede_storage::{Entries, Index, ROW_ID};
use stampede_vector::{Batch, Vector};

use super::search::{Conditions, Search};
use super::{stand_in, stored_positions};
use crate::compile::Compiler;
use crate::context::{Context, Isolation};
use crate::handles::open_index;
use crate::index::rows::IndexedRows;
use crate::measure::Meter;
use crate::stream::{Operator, Stream};

const BATCHES_PER_MORSEL: usize = 8;
const MAX_MORSELS: usize = 4096;
/// Fewer ranges than this are cut further for the workers. More are shared out as they are.
const MAX_RANGES_TO_SPLIT: usize = 32;

/// Batches start small and grow while they stay under this size, since rows may be of any width.
pub(super) const FIRST_BATCH_ROWS: usize = 64;
const MAX_BATCH_BYTES: usize = 1 << 20;

thread_local! {
    /// Entries live only for the length of a call, so a thread's lookups share their buffers.
    static SPARE_ENTRIES: Cell<Option<Box<Entries>>> = const { Cell::new(None) };
}

pub(super) struct IndexScan {
    pub rows: IndexedRows,
    pub direction: Direction,
    /// The output, as storage numbers columns.
    pub columns: Vec<usize>,
    /// For an index-only scan, the output as positions among the index's fields. The row id follows them.
    fields: Option<Vec<usize>>,
    pub index: Index,
    conditions: Conditions,
    skips: bool,
    pub meter: Meter,
}

pub(super) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    table: &BoundTable,
    access: &IndexAccess,
    wanted: &[ColumnId],
) -> Result<Arc<IndexScan>> {
    let bound = &table.indexes[access.index];
    let (rows, columns) =
        (IndexedRows::new(compiler.storage, table, bound, &[])?, stored_positions(table, wanted)?);
    let keys = bound.index.keys.iter().map(|key| key.column());
    let held: Vec<_> = keys.chain(bound.index.included.iter().copied().chain([ROW_ID]).map(Some)).collect();
    let fields = columns.iter().map(|&column| held.iter().position(|&field| field == Some(column)));
    Ok(Arc::new(IndexScan {
        direction: if access.is_backward { Direction::Backward } else { Direction::Forward },
        fields: fields.collect::<Option<_>>().filter(|_| access.is_index_only),
        index: open_index(compiler.storage, &bound.index, &rows.table)?,
        conditions: Conditions::compile(compiler, &access.conditions)?,
        skips: access.skips(),
        meter: compiler.meter(node),
        rows,
        columns,
    }))
}

impl Operator for IndexScan {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        self.count(Use::Scans, 1, context);
        let maker = &self.rows.maker;
        let mut search = self.conditions.evaluate(&maker.definition.keys, &maker.form, context)?;
        if !self.is_complete_for(context) {
            return stand_in::open(self, &search, context);
        }
        if self.skips
            && let Some(values) = self.first_key_values(context)?
        {
            search.list_first_key(values);
        }
        let (morsels, split) = self.divide(&search, context)?;
        self.meter.record(
            "Index Searches",
            Fact::Count(split.as_ref().map_or(search.ranges, |it| it.len()) as u64),
        );
        let (unread, cursor, max_rows) = (0..0, None, FIRST_BATCH_ROWS);
        let context = context.clone();
        Ok(Box::new(IndexStream { scan: self, context, search, split, morsels, unread, cursor, max_rows }))
    }
}

impl IndexScan {
    /// A build reads the newest rows, so an older snapshot may see versions that have no entry. That includes the
    /// builder's own, if it is kept between statements and others could write to the table.
    pub fn is_complete_for(&self, context: &Context) -> bool {
        let (transaction, builder) = (context.transaction(), self.rows.maker.definition.built_by);
        if context.execution.isolation != Isolation::ReadCommitted && transaction.id() == Some(builder) {
            return transaction.has_created(self.rows.table.file());
        }
        transaction.sees(context.snapshot(), builder)
            && !transaction.has_outlived(&self.index, context.snapshot())
    }

    /// The number of morsels, and the ranges that they share out if those are not the search's own.
    fn divide(&self, search: &Search, context: &Context) -> Result<(usize, Option<Arc<[Range]>>)> {
        let threads = context.workers.threads();
        if threads == 1 || search.ranges == 0 {
            return Ok((1, None));
        } else if search.ranges > MAX_RANGES_TO_SPLIT {
            return Ok((search.ranges.min(threads * MAX_RANGES_TO_SPLIT), None));
        }
        let tree = context.transaction().storage().tree(&self.index);
        let morsel_rows = (context.settings().batch_rows * BATCHES_PER_MORSEL) as u64;
        let mut split = Vec::new();
        for range in (0..search.ranges).map(|number| search.range(number, &self.rows.maker.form)) {
            let parts = (tree.estimate(&range)? / morsel_rows) as usize;
            split.extend(tree.split_range(&range, parts.clamp(1, MAX_MORSELS))?);
        }
        Ok((split.len(), Some(split.into())))
    }

    /// The positions of the entries that count, unless all do.
    pub fn select(&self, entries: &Entries, search: &Search, context: &Context) -> Result<Option<Vec<u32>>> {
        if entries.doubtful.is_empty() && search.is_exact() {
            return Ok(None);
        }
        let form = &self.rows.maker.form;
        let mut counts: Vec<_> =
            entries.keys.iter().map(|key| search.is_exact() || search.matches(key, form)).collect();
        let doubtful: Vec<_> =
            entries.doubtful.iter().map(|&it| it as usize).filter(|&it| counts[it]).collect();
        let ids: Vec<_> = doubtful.iter().map(|&position| entries.rows[position]).collect();
        let fetched = context.transaction().fetch(
            &self.rows.table,
            context.snapshot(),
            &self.rows.spec.columns,
            &ids,
        )?;
        let actual = self.rows.maker.make(&fetched.batch, context)?;
        let (mut absent, mut row) = (fetched.absent.iter().peekable(), 0);
        for (number, &position) in doubtful.iter().enumerate() {
            counts[position] = absent.next_if_eq(&&(number as u32)).is_none() && {
                row += 1;
                actual.keys.get(row - 1) == entries.keys.get(position)
                    && are_equal(actual.payload(row - 1), entries.payloads.get(position))
            };
        }
        Ok(Some((0..).zip(counts).filter_map(|(position, counts)| counts.then_some(position)).collect()))
    }

    /// A row for each of the `selected` entries, or for all of them.
    pub fn read_rows(&self, entries: &Entries, selected: Option<&[u32]>, context: &Context) -> Result<Batch> {
        self.count(Use::RowsRead, selected.map_or(entries.rows.len(), <[u32]>::len), context);
        let Some(fields) = &self.fields else {
            let Some(selected) = selected else { return self.fetch(&entries.rows, context) };
            return self
                .fetch(&selected.iter().map(|&it| entries.rows[it as usize]).collect::<Vec<_>>(), context);
        };
        self.meter.record("Heap Fetches", Fact::Count(entries.doubtful.len() as u64));
        let mut batch = Batch::without_columns(entries.rows.len());
        if !fields.is_empty() {
            let mut decoded = self.rows.maker.form.decode(&entries.keys, &entries.payloads)?;
            if fields.contains(&decoded.len()) {
                decoded.push(Vector::from_vec(entries.rows.iter().map(|row| row.to_i64()).collect()));
            }
            batch = Batch::new(decoded, batch.rows).project(fields.iter().copied());
        }
        Ok(if let Some(selected) = selected { batch.filter(selected) } else { batch })
    }

    pub fn count(&self, what: Use, times: usize, context: &Context) {
        context.count(self.rows.maker.definition.oid, what, times);
    }

    pub fn fetch(&self, rows: &[RowId], context: &Context) -> Result<Batch> {
        Ok(context.transaction().fetch(&self.rows.table, context.snapshot(), &self.columns, rows)?.batch)
    }
}

/// The most rows for the batch after one that could have had `max_rows`.
pub(super) fn rows_that_fit(batch: &Batch, max_rows: usize) -> usize {
    if batch.rows >= max_rows || batch.rows > FIRST_BATCH_ROWS / 2 {
        (MAX_BATCH_BYTES * batch.rows / batch.memory_bytes().max(1)).max(1)
    } else {
        max_rows
    }
}

#[derive(Clone)]
struct IndexStream {
    scan: Arc<IndexScan>,
    context: Context,
    search: Search,
    /// The search's ranges, cut finer.
    split: Option<Arc<[Range]>>,
    morsels: usize,
    /// The ranges of this morsel that have no cursor yet, numbered in the scan's direction.
    unread: std::ops::Range<usize>,
    cursor: Option<Cursor>,
    max_rows: usize,
}

impl IndexStream {
    fn ranges(&self) -> usize {
        self.split.as_ref().map_or(self.search.ranges, |split| split.len())
    }

    fn cursor_on(&self, number: usize) -> Cursor {
        let direction = self.scan.direction;
        let number = if direction == Direction::Forward { number } else { self.ranges() - 1 - number };
        let range = self.split.as_ref().map_or_else(
            || self.search.range(number, &self.scan.rows.maker.form),
            |split| split[number].clone(),
        );
        Cursor::new(range, direction)
    }

    /// Reads up to `rows` entries, across ranges.
    fn read_entries(&mut self, rows: usize, entries: &mut Entries) -> Result<()> {
        entries.clear();
        while entries.rows.len() < rows {
            if self.cursor.is_none() {
                self.cursor = self.unread.next().map(|number| self.cursor_on(number));
                self.context
                    .transaction()
                    .storage()
                    .prefetch_lookups(&self.scan.index, |_| self.cursor.as_ref());
            }
            let Some(cursor) = &mut self.cursor else { break };
            let (transaction, snapshot) = (self.context.transaction(), self.context.snapshot());
            if !transaction.scan_index(
                &self.scan.index,
                snapshot,
                cursor,
                rows - entries.rows.len(),
                entries,
            )? {
                self.cursor = None;
            }
        }
        Ok(())
    }
}

impl Stream for IndexStream {
    fn next(&mut self, mut wanted: usize) -> Result<Option<Batch>> {
        while self.cursor.is_some() || !self.unread.is_empty() {
            let mut entries = SPARE_ENTRIES.take().unwrap_or_default();
            let rows = wanted.min(self.max_rows).min(self.context.settings().batch_rows).max(1);
            self.read_entries(rows, &mut entries)?;
            let selected = self.scan.select(&entries, &self.search, &self.context)?;
            let batch = self.scan.read_rows(&entries, selected.as_deref(), &self.context)?;
            if entries.keys.memory_bytes() + entries.payloads.memory_bytes() <= MAX_BATCH_BYTES {
                SPARE_ENTRIES.set(Some(entries));
            }
            self.max_rows = rows_that_fit(&batch, self.max_rows);
            if batch.rows > 0 {
                return Ok(Some(batch));
            }
            wanted = wanted.saturating_mul(2);
        }
        Ok(None)
    }

    fn morsels(&self) -> usize {
        self.morsels
    }

    fn start(&mut self, morsel: usize) -> Result<()> {
        let [start, end] = [morsel, morsel + 1].map(|edge| edge * self.ranges() / self.morsels);
        self.unread = start..end;
        Ok(())
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        Some(Box::new(Self { unread: 0..0, cursor: None, ..self.clone() }))
    }
}
