//! Reads an index's entries out of its table, with the workers, for a sort to put in order.

use stampede_base::{Result, RowId, progress};
use stampede_plan::{BoundIndex, BoundTable};
use stampede_sort::{SortOptions, Sorter, Ties};
use stampede_storage::{ROW_ID, ScanSpec, Storage, Table};
use stampede_vector::Batch;

use super::entries::{EntryMaker, RowEntries};
use crate::context::Context;
use crate::handles::open_table;
use crate::operators::scan::{PageMorsels, stored_positions};

/// A table, read for the sake of one index.
pub(crate) struct IndexedRows {
    pub table: Table,
    pub maker: EntryMaker,
    /// The columns of the batches that `maker` takes. The row id is the last.
    pub spec: ScanSpec,
}

/// Takes a batch as it was read, and the entries and ids of those of its rows that belong in the index.
type Visit<'a> = &'a (dyn Fn(usize, &Batch, &RowEntries, &[i64]) -> Result<()> + Sync);

impl IndexedRows {
    /// The table's columns at the positions `also` are read as well.
    pub fn new(storage: &Storage, table: &BoundTable, index: &BoundIndex, also: &[usize]) -> Result<Self> {
        let mut read = EntryMaker::columns_read(table, index);
        read.extend(also.iter().map(|&position| table.columns[position]));
        let columns: Vec<_> = read.into_iter().collect();
        let mut spec = ScanSpec { columns: stored_positions(table, &columns)?, bounds: Vec::new() };
        spec.columns.push(ROW_ID);
        let maker = EntryMaker::compile(table, index, &columns)?;
        Ok(Self { table: open_table(storage, &table.table)?, maker, spec })
    }

    /// Calls `visit` from any thread, with its seat. Progress is counted in pages.
    pub fn for_each_batch(&self, context: &Context, page_count: u32, visit: Visit<'_>) -> Result<()> {
        let morsels = PageMorsels::new(0..page_count, context.workers.threads());
        let seats: Vec<parking_lot::Mutex<RowEntries>> =
            (0..context.workers.threads()).map(|_| Default::default()).collect();
        context.workers.for_each(morsels.count(), &|seat, morsel| {
            let (mut entries, mut pages) = (std::mem::take(&mut *seats[seat].lock()), morsels.pages(morsel));
            let morsel_pages = pages.len() as u64;
            let (transaction, snapshot) = (context.transaction(), context.snapshot());
            while let Some(batch) = transaction.scan(&self.table, snapshot, &self.spec, &mut pages)? {
                let ids = &batch.columns[self.spec.columns.len() - 1];
                match self.maker.make_for_members(&batch, context, &mut entries)? {
                    Some(members) => visit(seat, &batch, &entries, ids.take(&members).fixed())?,
                    None => visit(seat, &batch, &entries, ids.fixed())?,
                }
            }
            progress::advance(morsel_pages);
            *seats[seat].lock() = entries;
            Ok(())
        })
    }

    /// A sort that has been given every entry, with its row id as the tie. `inspect` sees each batch first.
    pub fn load_sorter(
        &self,
        context: &Context,
        inspect: &(dyn Fn(&Batch) -> Result<()> + Sync),
    ) -> Result<Sorter> {
        let page_count = self.table.page_count();
        let options = context.maintenance_sort_options();
        let sorter = Sorter::new(SortOptions { tie_mask: Table::row_id_mask(page_count), ..options });
        let _shown = progress::begin(progress::SCANNING, "pages", Some(page_count.into()));
        self.for_each_batch(context, page_count, &|seat, batch, entries, ids| {
            inspect(batch)?;
            sorter.push(seat, &entries.keys, Ties::Each(ids), entries.payloads())
        })?;
        Ok(sorter)
    }

    /// The key of a row that the context sees, as messages show it.
    pub fn describe(&self, row: RowId, context: &Context) -> Result<Option<String>> {
        let fetched =
            context.transaction().fetch(&self.table, context.snapshot(), &self.spec.columns, &[row])?;
        fetched.absent.is_empty().then(|| self.maker.describe(&fetched.batch, 0, context)).transpose()
    }
}
