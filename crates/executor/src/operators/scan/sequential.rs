//! Reads a table in morsels of pages.
//!
//! The filter's first, *early* conditions are applied here, and then the sieves of hash joins above. While
//! they reject enough rows, only their columns are read from the pages, and the others are fetched for the
//! survivors.

use std::ops::Range;
use std::sync::Arc;

use stampede_base::progress::{self, Count};
use stampede_base::usage::Use;
use stampede_base::{Error, Result};
use stampede_eval::Predicate;
use stampede_plan::{Actuals, BoundTable, ColumnId, Expr, Fact, Node, Scan};
use stampede_storage::{ColumnBounds, ROW_ID, ScanSpec, Table};
use stampede_vector::{BATCH_ROWS, Batch};

use super::morsels::PageMorsels;
use super::page_bounds::PageTest;
use super::sieves::Sifter;
use super::sought::{RowIdTests, Sought, is_id_list};
use super::{own_columns, pick_ids, stored_positions};
use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::handles::{open_table, orders_as_integer};
use crate::measure::Meter;
use crate::operators::join::Sieve;
use crate::stream::{ANY_ROWS, Operator, Stream, Surplus};

/// Fetching one value by its row id takes about as long as copying this much in bulk.
const FETCH_COST_BYTES: usize = 32;
/// How many batches are read whole before fetching is tried again.
const BATCHES_BETWEEN_TRIALS: u32 = 32;

struct SequentialScan {
    bound: Arc<BoundTable>,
    table: Table,
    page_tests: Vec<PageTest>,
    row_id_tests: RowIdTests,
    /// Where the row id is among the early columns, if the filter has a list of ids.
    listed_column: Option<usize>,
    /// The node, as sieves name it.
    identity: usize,
    wanted: Vec<ColumnId>,
    tested: Vec<ColumnId>,
    early: Predicate,
    /// What is read when there are no sieves.
    reading: Arc<Reading>,
    meter: Meter,
}

/// The columns that are read, as storage numbers them: the early ones, then the rest.
struct Reading {
    columns: Vec<usize>,
    early_columns: usize,
    outputs: Vec<usize>,
}

impl Reading {
    fn new(table: &BoundTable, early: &[ColumnId], wanted: &[ColumnId]) -> Result<Arc<Self>> {
        let mut columns = early.to_vec();
        add_missing(&mut columns, wanted);
        let outputs = positions(wanted.iter().copied(), &columns)?;
        Ok(Arc::new(Self {
            columns: stored_positions(table, &columns)?,
            early_columns: early.len(),
            outputs,
        }))
    }
}

fn add_missing(columns: &mut Vec<ColumnId>, more: &[ColumnId]) {
    for column in more {
        if !columns.contains(column) {
            columns.push(*column);
        }
    }
}

/// How many of the filter's conditions are early: the first, and those after it that bring in no long values.
/// A volatile one must wait until it is known which rows are wanted.
pub(super) fn count_early(table: &BoundTable, filter: &[Expr]) -> usize {
    let read_by_first = own_columns(table, filter.first());
    let is_cheap = |column: ColumnId| {
        let ty = table.position_of(column).map(|position| table.table.columns[position].ty);
        read_by_first.contains(&column) || ty.is_none_or(|ty| ty.layout().width_bytes().is_some())
    };
    let is_early = |it: &&Expr| !it.is_volatile() && own_columns(table, [*it]).into_iter().all(is_cheap);
    filter.iter().take_while(is_early).count()
}

pub(super) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    scan: &Scan,
    early: &[Expr],
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let mut tested = own_columns(&scan.table, early);
    let row_id_tests = RowIdTests::compile(compiler, &scan.table, &scan.filter)?;
    let listed_column = scan.filter.iter().any(|it| is_id_list(&scan.table, it)).then(|| {
        tested.push(scan.table.row_id);
        tested.len() - 1
    });
    let table = open_table(compiler.storage, &scan.table.table)?;
    compiler.storage.check_has_rows_of(&table)?;
    Ok(Arc::new(SequentialScan {
        bound: scan.table.clone(),
        table,
        page_tests: scan.filter.iter().filter_map(|condition| PageTest::of(&scan.table, condition)).collect(),
        row_id_tests,
        listed_column,
        identity: Actuals::key_of(node),
        wanted: wanted.to_vec(),
        early: Predicate::compile(early, &tested, compiler)?,
        reading: Reading::new(&scan.table, &tested, wanted)?,
        tested,
        meter: compiler.meter(node),
    }))
}

impl Operator for SequentialScan {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        context.count(self.bound.table.oid, Use::Scans, 1);
        let pages = context.transaction().pages_to_scan(&self.table, context.snapshot());
        let mut sought = self.row_id_tests.evaluate(pages, context)?;
        let tests = if pages > 1 { self.page_tests.as_slice() } else { &[] };
        let mut bounds: Vec<_> = tests.iter().filter_map(|test| test.evaluate(context)).collect();
        let (reading, sifters) = self.take_sieves(context, &mut bounds, &mut sought)?;
        let morsels = match context.workers.threads() {
            1 => PageMorsels::whole(sought.pages.clone()),
            threads => PageMorsels::new(sought.pages.clone(), threads),
        };
        let reader = PageReader {
            steady_bounds: bounds.len(),
            spec: ScanSpec { columns: Vec::new(), bounds },
            narrowed: context
                .narrowing
                .as_ref()
                .and_then(|narrowing| self.bound.position_of(narrowing.column)),
            reading,
            sifters,
            sought,
            pages: 0..0,
            stride_pages: 1,
            whole_batches_left: 0,
            failure: None,
            scan: self,
            context: context.clone(),
        };
        Ok(Box::new(PageStream { reader, morsels, surplus: Surplus::default() }))
    }
}

impl SequentialScan {
    /// Adds what the context's sieves for this scan say of its pages, and makes their columns early.
    fn take_sieves(
        &self,
        context: &Context,
        bounds: &mut Vec<ColumnBounds>,
        sought: &mut Sought,
    ) -> Result<(Arc<Reading>, Vec<Sifter>)> {
        let mut sieves = Sieve::all_for(context.sieves.as_ref(), self.identity).peekable();
        if sieves.peek().is_none() {
            return Ok((self.reading.clone(), Vec::new()));
        }
        let (mut early, mut sifters) = (self.tested.clone(), Vec::new());
        for sieve in sieves {
            let columns = &sieve.origin.columns;
            add_missing(&mut early, columns);
            sifters.push(Sifter::new(sieve.clone(), positions(columns.iter().copied(), &early)?));
            if let Some(key) = columns.iter().position(|&column| column == self.bound.row_id) {
                sought.keep_rows(sieve.keys()[key]);
            }
            if let Some((range, column)) = sieve.bounds().zip(self.bound.position_of(columns[0]))
                && orders_as_integer(self.bound.table.columns[column].ty)
            {
                bounds.push(ColumnBounds { column, min: *range.start(), max: *range.end() });
            }
        }
        Ok((Reading::new(&self.bound, &early, &self.wanted)?, sifters))
    }
}

struct PageStream {
    reader: PageReader,
    morsels: PageMorsels,
    surplus: Surplus,
}

impl Stream for PageStream {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        // Batches end with a page, and are cut only when tests ask for tiny ones.
        let max_rows = Some(self.reader.context.settings().batch_rows).filter(|&rows| rows < BATCH_ROWS);
        self.surplus.take(max_rows.unwrap_or(ANY_ROWS), || self.reader.next(wanted))
    }

    fn morsels(&self) -> usize {
        self.morsels.count()
    }

    fn start(&mut self, morsel: usize) -> Result<()> {
        self.reader.pages = self.morsels.pages(morsel);
        Ok(())
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        Some(Box::new(Self {
            reader: self.reader.clone(),
            morsels: self.morsels,
            surplus: Surplus::default(),
        }))
    }
}

#[derive(Clone)]
struct PageReader {
    scan: Arc<SequentialScan>,
    context: Context,
    reading: Arc<Reading>,
    sifters: Vec<Sifter>,
    sought: Sought,
    spec: ScanSpec,
    /// How many of the spec's bounds come from the filter and the sieves. One more may come from the context's narrowing.
    steady_bounds: usize,
    /// The position of the narrowed column, if it is one of this table's.
    narrowed: Option<usize>,
    pages: Range<u32>,
    /// The most pages to read for a caller that wants few rows. It doubles with each read.
    stride_pages: u32,
    whole_batches_left: u32,
    /// That of the row after those that were given.
    failure: Option<Error>,
}

impl PageReader {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        while !self.pages.is_empty() && self.failure.is_none() {
            let Reading { columns, early_columns, .. } = &*self.reading;
            let may_reject =
                self.scan.listed_column.is_some() || !self.scan.early.is_empty() || !self.sifters.is_empty();
            let fetches = may_reject && *early_columns < columns.len() && self.whole_batches_left == 0;
            self.whole_batches_left = self.whole_batches_left.saturating_sub(1);
            if let Some(batch) = self.read(wanted, fetches)?
                && let Some(batch) = self.sift(batch, fetches)?
            {
                return Ok(Some(batch));
            }
        }
        self.failure.take().map_or(Ok(None), Err)
    }

    /// Reads all columns, or if the rest will be fetched, the early ones and the row id.
    fn read(&mut self, wanted: usize, fetches: bool) -> Result<Option<Batch>> {
        self.spec.columns.clone_from(&self.reading.columns);
        if fetches {
            self.spec.columns.truncate(self.reading.early_columns);
            self.spec.columns.push(ROW_ID);
        }
        if let (Some(narrowing), Some(position)) = (&self.context.narrowing, self.narrowed) {
            self.spec.bounds.truncate(self.steady_bounds);
            self.spec.bounds.extend(narrowing.bounds(position));
        }
        let mut pages = self.sought.next_run(&self.pages);
        if wanted < BATCH_ROWS {
            pages.end = pages.end.min(pages.start.saturating_add(self.stride_pages));
            self.stride_pages = self.stride_pages.saturating_mul(2);
        }
        let (end, context) = (pages.end, &self.context);
        let batch =
            context.transaction().scan(&self.scan.table, context.snapshot(), &self.spec, &mut pages)?;
        let next = if batch.is_some() { pages.start } else { end };
        progress::add(Count::PagesScanned, (next - std::mem::replace(&mut self.pages.start, next)).into());
        context.count(self.scan.bound.table.oid, Use::RowsRead, batch.as_ref().map_or(0, |batch| batch.rows));
        progress::add(Count::RowsScanned, batch.as_ref().map_or(0, |batch| batch.rows as u64));
        Ok(batch)
    }

    /// The output columns of the rows that pass the early conditions and the sieves, if any do.
    fn sift(&mut self, mut batch: Batch, fetches: bool) -> Result<Option<Batch>> {
        let SequentialScan { table, early, listed_column, meter, .. } = &*self.scan;
        let Reading { columns, early_columns, outputs } = &*self.reading;
        let read_rows = batch.rows;
        if let Some(position) = *listed_column {
            let listed = self.sought.sift(&batch.columns[position]);
            if listed.is_empty() {
                return Ok(None);
            }
            batch = batch.filter(&listed);
        }
        let mut survivors = (!early.is_empty())
            .then(|| early.select_until(&batch, &self.context, &mut self.failure))
            .transpose()?;
        let passed_rows = survivors.as_ref().map(Vec::len);
        passed_rows
            .inspect(|rows| meter.record("Rows Removed by Filter", Fact::Count((batch.rows - rows) as u64)));
        self.sifters.iter_mut().for_each(|sifter| sifter.apply(&batch, &mut survivors));
        let Some(survivors) = survivors.or_else(|| fetches.then(|| (0..batch.rows as u32).collect())) else {
            return Ok(Some(batch.project(outputs.iter().copied())));
        };
        if !self.sifters.is_empty() {
            let sifted_rows = passed_rows.unwrap_or(batch.rows) - survivors.len();
            meter.record("Rows Removed by Join Filter", Fact::Count(sifted_rows as u64));
        }
        let rejected_rows = read_rows - survivors.len();
        if survivors.is_empty() {
            return Ok(None);
        } else if !fetches {
            return Ok(Some(batch.project(outputs.iter().copied()).filter(&survivors)));
        }
        let ids = pick_ids(batch.columns[*early_columns].fixed(), &survivors);
        let late = &columns[*early_columns..];
        let rest = self.context.transaction().fetch(table, self.context.snapshot(), late, &ids)?.batch;
        let value_bytes = rest.columns.iter().map(|it| it.values.memory_bytes()).sum::<usize>() / ids.len();
        if ids.len() * late.len() * FETCH_COST_BYTES > rejected_rows * value_bytes {
            self.whole_batches_left = BATCHES_BETWEEN_TRIALS;
        }
        let output = |&position: &usize| match position.checked_sub(*early_columns) {
            Some(position) => rest.columns[position].clone(),
            None => Arc::new(batch.columns[position].take(&survivors)),
        };
        batch = Batch { columns: outputs.iter().map(output).collect(), rows: rest.rows };
        Ok(Some(batch))
    }
}
