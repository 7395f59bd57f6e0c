//! Reads system relations, and keeps the columns that last as long as the schema does.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use stampede_base::{Oid, Result};
use stampede_catalog::{Catalog, Object};
use stampede_types::Type;
use stampede_vector::{Batch, Datum, Vector};

use super::{Relation, relation_of};
use crate::context::Context;
use crate::schema::CatalogVersion;

/// With a table's id, it makes that of the row in `pg_class` which holds the table's `toast.*` options.
pub(super) const TOAST_BIT: u32 = 1 << 30;

/// How a relation's rows follow from the schema.
pub(crate) struct Derivation {
    /// A row with an id in one of these columns comes from that object, its holder or its children. All but the
    /// first may be zero, in a row from any object.
    pub keys: &'static [&'static str],
    pub changing: &'static [&'static str],
}

/// What a reader is given.
pub(crate) struct Reading<'a> {
    pub context: &'a Context,
    pub catalog: Catalog,
    /// Rows without this id in a key will be thrown away, so a reader may skip them.
    only: Option<Oid>,
    columns: Vec<&'static str>,
}

impl Reading<'_> {
    pub fn objects(&self) -> Vec<&Object> {
        let Some(oid) = self.only else { return self.catalog.objects().collect() };
        let oid = Oid(oid.0 & !TOAST_BIT);
        let holder =
            self.catalog.holder_of(oid).or_else(|| self.catalog.get(Type::from_oid(oid)?.defined_by()?));
        holder.into_iter().chain(self.catalog.children(oid)).collect()
    }

    /// Whether the row of a built-in object may be wanted.
    pub fn may_want(&self, oid: Oid) -> bool {
        self.only.is_none_or(|only| only == oid)
    }

    /// A reader may leave a column blank that is costly and isn't.
    pub fn is_read(&self, column: &str) -> bool {
        self.columns.contains(&column)
    }
}

/// The columns that one session has read since its schema last changed.
#[derive(Default)]
pub(crate) struct KeptRows(Mutex<(Option<CatalogVersion>, HashMap<Oid, Kept>)>);

#[derive(Default)]
struct Kept {
    rows: usize,
    columns: HashMap<usize, Arc<Vector>>,
    /// For each column that has been searched: its rows, in the order of their values' bytes.
    orders: HashMap<usize, Vec<u32>>,
}

/// Some columns of a system relation. Rows that differ from one of the `equal` values may be left out.
pub(crate) fn read(
    context: &Context,
    oid: Oid,
    columns: &[usize],
    equal: &[(usize, Datum)],
) -> Result<Batch> {
    let Some(relation) = relation_of(oid) else {
        let table = context.session.catalog.get(oid);
        let declared = table.iter().flat_map(|table| columns.iter().map(|&at| table.columns()[at].ty));
        return Ok(Batch::new(declared.map(|ty| Vector::new(ty.layout())), 0));
    };
    // In this order, rows are never kept under a newer version than their own.
    let (version, newest) = (context.session.catalog.version(), context.session.catalog.current());
    let (is_past, catalog) = context.past_catalog().map_or((false, newest), |past| (true, past));
    let name = |&at: &usize| relation.columns[at].0;
    let mut reading = Reading { context, catalog, only: None, columns: columns.iter().map(name).collect() };
    let Some(derivation) = &relation.derivation else { return (relation.read)(&reading, columns) };
    let key = equal.iter().find(|(at, value)| {
        let place = derivation.keys.iter().position(|&key| key == name(at));
        place.is_some_and(|place| place == 0 || value.fixed() != Some(0u32))
    });
    reading.only = key.map(|(_, value)| Oid(value.fixed().unwrap_or_default()));
    if is_past || key.is_some() || derivation.changing.iter().any(|column| reading.is_read(column)) {
        return (relation.read)(&reading, columns);
    }
    let (kept_version, all) = &mut *context.session.system_rows.0.lock();
    if kept_version.replace(version) != Some(version) {
        all.clear();
    }
    all.entry(oid).or_default().read(relation, &reading, columns, equal.first())
}

impl Kept {
    fn read(
        &mut self,
        relation: &Relation,
        reading: &Reading,
        columns: &[usize],
        equal: Option<&(usize, Datum)>,
    ) -> Result<Batch> {
        if self.columns.is_empty() || columns.iter().any(|at| !self.columns.contains_key(at)) {
            let batch = (relation.read)(reading, columns)?;
            self.rows = batch.rows;
            self.columns.extend(columns.iter().copied().zip(batch.columns));
        }
        let whole =
            Batch { columns: columns.iter().map(|at| self.columns[at].clone()).collect(), rows: self.rows };
        let Some((at, column, value)) =
            equal.and_then(|(at, value)| Some((*at, self.columns.get(at)?, value.bytes())))
        else {
            return Ok(whole);
        };
        let value_in = |&row: &u32| column.get(row as usize);
        let order = self.orders.entry(at).or_insert_with(|| {
            let mut rows: Vec<u32> = (0..column.len() as u32).collect();
            rows.sort_by_key(value_in);
            rows
        });
        let from = &order[order.partition_point(|row| value_in(row) < value)..];
        Ok(whole.take(&from[..from.partition_point(|row| value_in(row) == value)]))
    }
}
