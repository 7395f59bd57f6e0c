//! The catalog's rows in storage.

use std::ops::Range;

use stampede_base::sqlstate::DATA_CORRUPTED;
use stampede_base::{Error, Oid, Result, RowId};
use stampede_storage::{Column, Outcome, ROW_ID, ScanSpec, Snapshot, Storage, Table, Target, Transaction};
use stampede_vector::{Batch, Layout, Vector};

use crate::schema::{SHARED, class};

const LAYOUTS: [Layout; 4] = [Layout::Fixed4, Layout::Fixed4, Layout::Fixed1, Layout::Varying];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::schema) enum RowKind {
    Object,
    Statistics,
}

/// Names an object among those of all databases.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::schema) struct Key {
    pub database: Oid,
    pub oid: Oid,
}

#[derive(Clone)]
pub(in crate::schema) struct CatalogRows(Table);

impl CatalogRows {
    pub fn open(storage: &Storage) -> Result<Self> {
        storage
            .table(storage.catalog_file(), SHARED, class::RELATION, LAYOUTS.map(Column::new).into())
            .map(Self)
    }

    pub fn table(&self) -> &Table {
        &self.0
    }

    pub fn read(
        &self,
        transaction: &Transaction,
        snapshot: &Snapshot,
        mut pages: Range<u32>,
        mut visit: impl FnMut(Key, RowKind, &[u8], RowId) -> Result<()>,
    ) -> Result<()> {
        let spec = ScanSpec { columns: vec![0, 1, 2, 3, ROW_ID], ..ScanSpec::default() };
        while let Some(batch) = transaction.scan(&self.0, snapshot, &spec, &mut pages)? {
            for row in 0..batch.rows {
                let oid_in = |column: usize| Oid(batch.columns[column].fixed()[row]);
                let kind = match batch.columns[2].fixed::<u8>()[row] {
                    0 => RowKind::Object,
                    1 => RowKind::Statistics,
                    other => {
                        return Err(Error::new(
                            DATA_CORRUPTED,
                            format!("invalid catalog entry of kind {other}"),
                        ));
                    }
                };
                let body = batch.columns[3].get(row).unwrap_or_default();
                let id = RowId::from_i64(batch.columns[4].fixed()[row]);
                visit(Key { database: oid_in(0), oid: oid_in(1) }, kind, body, id)?;
            }
        }
        Ok(())
    }

    pub fn insert(&self, transaction: &Transaction, key: Key, kind: RowKind, body: &[u8]) -> Result<RowId> {
        let columns = [
            Vector::from_vec(vec![key.database.0]),
            Vector::from_vec(vec![key.oid.0]),
            Vector::from_vec(vec![kind as u8]),
            Vector::repeat(Layout::Varying, Some(body), 1),
        ];
        let mut ids = Vec::new();
        transaction.insert(&self.0, &Batch::new(columns, 1), &mut ids)?;
        ids.pop().ok_or_else(|| Error::internal("a catalog row was not stored"))
    }

    /// The rows are committed, and the caller's locks keep everyone else from them.
    pub fn delete(&self, transaction: &Transaction, rows: &[RowId]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let target = Target { rows, snapshot: &transaction.snapshot(), rechecks: false };
        let outcomes = transaction.delete(&self.0, &target, &[])?;
        if outcomes.iter().all(|outcome| matches!(outcome, Outcome::Done)) {
            return Ok(());
        }
        Err(Error::internal("tuple concurrently updated"))
    }
}
