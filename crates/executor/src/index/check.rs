//! Verifies an index against its table, by sorting the table's entries and walking the tree beside them.

use stampede_base::sqlstate::INDEX_CORRUPTED;
use stampede_base::{Error, Result, RowId, backend};
use stampede_btree::{Cursor, Direction, Entry, Found, Range, Tree};
use stampede_plan::{BoundIndex, BoundTable};
use stampede_sort::RangeSize;
use stampede_vector::BATCH_ROWS;

use super::build::maintenance_context;
use super::rows::IndexedRows;
use crate::context::Execution;
use crate::handles::open_index;

/// Checks the tree's structure, that its unmarked entries are exactly those of the table's rows, and that a
/// unique index's keys are unique. Returns the number of entries. The caller has locked writers out.
pub fn check_index(execution: Execution, table: &BoundTable, index: &BoundIndex) -> Result<u64> {
    let rows = IndexedRows::new(execution.transaction.storage(), table, index, &[])?;
    let context = maintenance_context(execution, table, index, rows.table.page_count())?;
    let storage = context.transaction().storage();
    let handle = open_index(storage, &index.index, &rows.table)?;
    storage.tree(&handle).check()?;

    let sorted = rows.load_sorter(&context, &|_| Ok(()))?.finish(&context.workers, RangeSize::Large)?;
    let fault = |what: &str, row: RowId| {
        Error::new(INDEX_CORRUPTED, format!("index \"{}\" {what} row {row:?}", index.index.name))
            .in_table(&table.schema_name, &table.table.name)
    };
    let (mut reader, mut live, mut previous_key) =
        (sorted.reader(), Live::new(storage.tree(&handle)), Vec::new());
    for range in 0..sorted.ranges() {
        reader.open(range)?;
        while let Some(chunk) = reader.next_chunk()? {
            for (position, &id) in chunk.ties.iter().enumerate() {
                let (key, row) = (chunk.keys.get(position), RowId::from_i64(id));
                let expected = Entry { key, row, payload: chunk.payloads.get(position) };
                match live.next()? {
                    Some(entry) if entry == expected => {}
                    Some(entry) if entry < expected => return Err(fault(STRAY_ENTRY, entry.row)),
                    _ => return Err(fault("has no entry for", row)),
                }
                if key == previous_key && !rows.maker.may_repeat(key) {
                    return Err(fault("is unique, but repeats the key of", row));
                }
                key.clone_into(&mut previous_key);
            }
        }
    }
    live.next()?.map_or(Ok(sorted.rows()), |entry| Err(fault(STRAY_ENTRY, entry.row)))
}

const STRAY_ENTRY: &str = "has an entry that does not match";

/// A tree's unmarked entries, in order.
struct Live<'a> {
    tree: Tree<'a>,
    cursor: Cursor,
    found: Found,
    read: usize,
}

impl<'a> Live<'a> {
    fn new(tree: Tree<'a>) -> Self {
        Self { tree, cursor: Cursor::new(Range::all(), Direction::Forward), found: Found::default(), read: 0 }
    }

    fn next(&mut self) -> Result<Option<Entry<'_>>> {
        loop {
            if let Some(skipped) = self.found.marks()[self.read..].iter().position(|is_marked| !is_marked) {
                self.read += skipped + 1;
                return Ok(Some(self.found.entry(self.read - 1)));
            }
            backend::check_interrupts()?;
            self.found.clear();
            self.read = 0;
            if !self.cursor.next(self.tree, BATCH_ROWS, &mut self.found)? {
                return Ok(None);
            }
        }
    }
}
