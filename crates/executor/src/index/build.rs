//! Builds an index: workers scan and sort, then each writes the leaves of the key ranges that it takes.
//!
//! No step passes every entry through one thread. Leaves go to the disk as they are packed, so the last sync
//! has little left to do.

use std::time::Instant;

use stampede_base::sqlstate::{NOT_NULL_VIOLATION, UNIQUE_VIOLATION};
use stampede_base::{Error, Result, RowId, progress};
use stampede_btree::{BuildError, BuildOptions, Builder};
use stampede_catalog::Options;
use stampede_eval::{NoSubqueries, Predicate};
use stampede_functions::Parallel;
use stampede_pager::{BulkWriter, PAGE_SIZE};
use stampede_plan::{BoundIndex, BoundTable};
use stampede_sort::{RangeSize, Sorted};
use stampede_storage::FileId;
use stampede_vector::Batch;

use super::rows::IndexedRows;
use crate::context::{Context, Execution};

/// PostgreSQL's default for a B-tree.
const DEFAULT_FILL_PERCENT: u8 = 90;

/// With less each, another thread costs more in short runs than it saves.
const MIN_MEMORY_PER_THREAD_BYTES: usize = 512 << 10;

/// Fills the index's file, which is new and empty, and makes it durable. Returns the number of entries.
///
/// The caller has locked writers out of the table. The build also fails if the table has a NULL in one of the
/// columns at the positions `not_null`.
pub fn build_index(
    execution: Execution,
    table: &BoundTable,
    index: &BoundIndex,
    not_null: &[usize],
) -> Result<u64> {
    Build::new(execution, table, index, not_null)?.run(not_null)
}

/// A context that sees the newest rows, whatever the statement's snapshot, with the workers that the table merits.
pub(super) fn maintenance_context(
    mut execution: Execution,
    table: &BoundTable,
    index: &BoundIndex,
    table_pages: u32,
) -> Result<Context> {
    execution.transaction.next_command()?;
    execution.snapshot = execution.transaction.snapshot();
    let helpers = maintenance_helpers(&execution, table, Some(index), table_pages);
    Ok(Context::new(execution).with_workers(helpers))
}

/// The cost model: a helper for each `min_parallel_table_scan_size` of the table, while memory lasts.
pub fn maintenance_helpers(
    execution: &Execution,
    table: &BoundTable,
    index: Option<&BoundIndex>,
    table_pages: u32,
) -> usize {
    let mut exprs = index.into_iter().flat_map(|index| index.keys.iter().chain(&index.predicate));
    if exprs.any(|expr| expr.effects().parallel != Parallel::Safe) {
        return 0;
    }
    let settings = &execution.settings;
    let by_size = table_pages as usize * PAGE_SIZE / settings.min_parallel_table_scan_bytes.max(1);
    let by_memory = (settings.maintenance_work_mem_bytes / MIN_MEMORY_PER_THREAD_BYTES).saturating_sub(1);
    let asked = index
        .map(|index| &index.index.options)
        .into_iter()
        .chain([&table.table.options])
        .find_map(|it| option(it, "parallel_workers"));
    let allowed = settings.max_parallel_maintenance_workers.min(settings.max_parallel_workers);
    asked.unwrap_or(by_size.min(by_memory)).min(allowed).min(execution.resources.pool.size())
}

fn option<T: std::str::FromStr>(options: &Options, name: &str) -> Option<T> {
    options.get(name)?.parse().ok()
}

pub(super) struct Build<'a> {
    pub context: Context,
    table: &'a BoundTable,
    pub rows: IndexedRows,
    began: Instant,
}

impl<'a> Build<'a> {
    pub fn new(
        execution: Execution,
        table: &'a BoundTable,
        index: &BoundIndex,
        not_null: &[usize],
    ) -> Result<Self> {
        let began = Instant::now();
        let rows = IndexedRows::new(execution.transaction.storage(), table, index, not_null)?;
        let context = maintenance_context(execution, table, index, rows.table.page_count())?;
        // PostgreSQL folds a predicate that reads no column, so it runs even if the table is empty.
        if let Some(constant) = index.predicate.as_ref().filter(|it| it.columns().is_empty()) {
            Predicate::compile(std::slice::from_ref(constant), &[], &mut NoSubqueries)?
                .select(&Batch::without_columns(1), &context)?;
        }
        Ok(Self { context, table, rows, began })
    }

    /// Fills the file with the entries of the rows that the context sees.
    pub fn run(&self, not_null: &[usize]) -> Result<u64> {
        let (name, threads) = (&self.rows.maker.definition.name, self.context.workers.threads());
        self.trace(format_args!("begin build of index \"{name}\": threads = {threads}"));
        let sorter = self.rows.load_sorter(&self.context, &|batch| self.check_not_null(batch, not_null))?;
        self.trace(format_args!("table scanned"));
        let sorted = {
            let _shown = progress::begin(progress::SORTING, "rows", None);
            sorter.finish(&self.context.workers, RangeSize::Large)?
        };
        self.write(sorted)
    }

    fn check_not_null(&self, batch: &Batch, not_null: &[usize]) -> Result<()> {
        let mut columns = self.rows.spec.columns.iter().zip(&batch.columns);
        let Some((&position, _)) =
            columns.find(|(position, it)| it.nulls.any() && not_null.contains(position))
        else {
            return Ok(());
        };
        let (table, column) = (&self.table.table.name, &self.table.table.columns[position].name);
        let message = format!("column \"{column}\" of relation \"{table}\" contains null values");
        Err(Error::new(NOT_NULL_VIOLATION, message)
            .in_table(&self.table.schema_name, table)
            .in_column(column))
    }

    fn write(&self, sorted: Sorted) -> Result<u64> {
        let (transaction, index) = (self.context.transaction(), &self.rows.maker.definition);
        let file = transaction.storage().file(FileId(index.file.id))?;
        let writer = transaction.storage().pager().bulk_writer(&file, false)?.logging_if_small();
        let may_repeat = |key: &[u8]| self.rows.maker.may_repeat(key);
        let options = BuildOptions {
            fill_percent: option(&index.options, "fillfactor").unwrap_or(DEFAULT_FILL_PERCENT),
            writer: transaction.assign_id()?,
            unique: index.is_unique.then_some(&may_repeat),
        };
        let _shown = progress::begin(progress::WRITING_INDEX, "rows", Some(sorted.rows()));
        let is_overlapped = self.context.workers.threads() > 1;
        let fill = |writer: &BulkWriter<'_>| {
            let builder = Builder::new(writer, options)?;
            self.write_leaves(&sorted, &builder)?;
            drop(sorted);
            builder.finish().map_err(|error| self.explain(error))
        };
        let entries = if is_overlapped { writer.overlapped(fill) } else { fill(&writer) }?;
        self.trace(format_args!("index written: {entries} entries in {} pages", file.page_count()));
        writer.finish()?;
        self.trace(format_args!("index synced"));
        Ok(entries)
    }

    fn write_leaves(&self, sorted: &Sorted, builder: &Builder<'_>) -> Result<()> {
        let workers = self.context.workers.at_most(sorted.max_readers());
        let readers = workers.fold(
            sorted.ranges(),
            || Ok(sorted.reader()),
            |reader, range| {
                let mut leaves = builder.range(range);
                reader.open(range)?;
                while let Some(chunk) = reader.next_chunk()? {
                    leaves
                        .push(&chunk.keys, &chunk.ties, &chunk.payloads)
                        .map_err(|error| self.explain(error))?;
                    progress::advance(chunk.len() as u64);
                }
                leaves.finish().map_err(|error| self.explain(error))
            },
        );
        readers.map(drop)
    }

    fn explain(&self, error: BuildError) -> Error {
        match error {
            BuildError::Duplicate { rows: [row, _], .. } => self.duplicate(row, &self.context),
            BuildError::Failed(error) => error,
        }
    }

    /// The error for a row, which `context` sees, whose key another has too.
    pub fn duplicate(&self, row: RowId, context: &Context) -> Error {
        let name = &self.rows.maker.definition.name;
        let detail = match self.rows.describe(row, context) {
            Ok(Some(key)) => format!("Key {key} is duplicated."),
            Ok(None) => "Duplicate keys exist.".to_owned(),
            Err(error) => return error,
        };
        Error::new(UNIQUE_VIOLATION, format!("could not create unique index \"{name}\""))
            .detail(detail)
            .in_table(&self.table.schema_name, &self.table.table.name)
            .in_constraint(name)
    }

    fn trace(&self, event: std::fmt::Arguments<'_>) {
        if self.context.settings().trace_sort {
            crate::context::log(&format!("{event}: elapsed: {:.3} s", self.began.elapsed().as_secs_f64()));
        }
    }
}
