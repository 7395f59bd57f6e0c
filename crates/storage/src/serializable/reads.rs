//! What one transaction has read: rows, pages, ranges of keys and whole tables.
//!
//! Each table takes bounded memory, as rows give way to their pages, and pages to the table.

use foldhash::{HashMap, HashSet};
use stampede_base::{Oid, PageNo, RowId};
use stampede_btree::{Range, RangeSet};
use stampede_pager::FileId;

use crate::{Index, Table};

const MAX_ROWS_PER_TABLE: usize = 1024;
const MAX_PAGES_PER_TABLE: usize = 1024;

/// A table's database and its own id, which outlast its file.
pub(super) type TableName = (Oid, Oid);

/// A part of a table that a serializable transaction has read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadPart {
    Table,
    Page(PageNo),
    Row(RowId),
    /// Some keys of the index in this file.
    Keys(FileId),
}

#[derive(Default)]
pub(super) struct Reads(HashMap<TableName, TableReads>);

pub(super) struct TableReads {
    file: FileId,
    /// `None` stands for all of the table.
    parts: Option<Parts>,
}

#[derive(Default)]
pub(super) struct Parts {
    pub rows: HashSet<RowId>,
    pub pages: HashSet<PageNo>,
    pub keys: HashMap<FileId, RangeSet>,
}

impl Reads {
    pub fn add_table(&mut self, table: &Table) {
        self.of(table).parts = None;
    }

    pub fn add_rows(&mut self, table: &Table, rows: &[RowId]) {
        let reads = self.of(table);
        let Some(parts) = &mut reads.parts else { return };
        parts.rows.extend(rows.iter().filter(|row| !parts.pages.contains(&row.page())));
        if parts.rows.len() > MAX_ROWS_PER_TABLE {
            parts.pages.extend(std::mem::take(&mut parts.rows).into_iter().map(RowId::page));
        }
        if parts.pages.len() > MAX_PAGES_PER_TABLE {
            reads.parts = None;
        }
    }

    /// Returns false if these keys were covered already.
    pub fn add_keys(&mut self, index: &Index, keys: Range) -> bool {
        let parts = self.of(index.table()).parts.as_mut();
        parts.is_some_and(|parts| parts.keys.entry(index.file()).or_default().insert(keys))
    }

    /// Whether all of the table was read, or parts of it that pass `test`.
    pub fn covers(&self, table: TableName, test: impl FnOnce(&Parts) -> bool) -> bool {
        self.0.get(&table).is_some_and(|reads| reads.parts.as_ref().is_none_or(test))
    }

    pub fn covers_any_of(&self, file: FileId) -> bool {
        self.0.values().any(|reads| reads.file == file)
    }

    /// Row ids and keys mean nothing once their file has gone, so its table then counts as wholly read.
    pub fn outlive(&mut self, file: FileId) {
        for reads in self.0.values_mut() {
            reads.parts.take_if(|parts| reads.file == file || parts.keys.contains_key(&file));
        }
    }

    /// Adds all of each table that `other` has any part of.
    pub fn absorb(&mut self, other: Self) {
        self.0.extend(other.0.into_iter().map(|(name, reads)| (name, TableReads { parts: None, ..reads })));
    }

    /// A measure of the memory taken.
    pub fn count(&self) -> usize {
        let of_parts = |parts: &Parts| {
            parts.rows.len()
                + parts.pages.len()
                + parts.keys.values().map(RangeSet::range_count).sum::<usize>()
        };
        self.0.values().map(|reads| 1 + reads.parts.as_ref().map_or(0, of_parts)).sum()
    }

    pub fn list(&self, mut visit: impl FnMut(TableName, ReadPart)) {
        for (&table, reads) in &self.0 {
            let Some(parts) = &reads.parts else {
                visit(table, ReadPart::Table);
                continue;
            };
            parts.keys.keys().for_each(|&index| visit(table, ReadPart::Keys(index)));
            parts.pages.iter().for_each(|&page| visit(table, ReadPart::Page(page)));
            parts.rows.iter().for_each(|&row| visit(table, ReadPart::Row(row)));
        }
    }

    fn of(&mut self, table: &Table) -> &mut TableReads {
        let nothing = || TableReads { file: table.file(), parts: Some(Parts::default()) };
        self.0.entry(table.name()).or_insert_with(nothing)
    }
}
