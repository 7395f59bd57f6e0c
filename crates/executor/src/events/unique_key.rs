//! The searches of a unique index that foreign keys and deferrable keys make, a batch at a time.

use std::sync::Arc;

use hashbrown::HashMap;
use stampede_base::{Result, RowId, backend};
use stampede_catalog::Index;
use stampede_functions::cast::{self, Cast};
use stampede_functions::{Bound, Call, Comparison, bound_for};
use stampede_plan::{BoundIndex, BoundTable};
use stampede_storage::{self as storage, Entries, Outcome, RowLockMode, Storage, Target, WaitPolicy};
use stampede_types::{Collation, Kind, Type};
use stampede_vector::{Batch, ByteRows, Datum, Vector};

use crate::context::{Context, Execution, Isolation};
use crate::index::rows::IndexedRows;
use crate::open_index;
use crate::write::{duplicate_key, serialization_failure};

/// The type in which a referencing column's values are sought among keys of type `referenced`, if they can be.
pub fn compared_as(referencing: Type, referenced: Type) -> Option<Type> {
    use Kind::*;
    let families: [&[Kind]; 3] = [&[Int2, Int4, Int8], &[Float4, Float8], &[Date, Timestamp, Timestamptz]];
    let are_kin = |family: &&[Kind]| family.contains(&referencing.kind) && family.contains(&referenced.kind);
    let (own, target) = (referencing.base().without_modifier(), referenced.base().without_modifier());
    if own == target || !own.is_array && !target.is_array && families.iter().any(are_kin) {
        return Some(referencing);
    }
    cast::find(own, target, cast::Context::Implicit).filter(|_| !own.is_array).map(|_| target)
}

pub struct UniqueKey {
    table: Arc<BoundTable>,
    rows: IndexedRows,
    index: storage::Index,
}

impl UniqueKey {
    pub fn compile(storage: &Storage, table: &Arc<BoundTable>, index: &BoundIndex) -> Result<Self> {
        let rows = IndexedRows::new(storage, table, index, &[])?;
        Ok(Self { table: table.clone(), index: open_index(storage, &index.index, &rows.table)?, rows })
    }

    pub fn definition(&self) -> &Index {
        &self.rows.maker.definition
    }

    /// The rows of `values` that no row of the table has as its key, ascending. Those that do are locked FOR KEY
    /// SHARE. `values` has the index's keys in order, as `types`, and no NULLs.
    pub fn missing(&self, values: &Batch, types: &[Type], execution: Execution) -> Result<Vec<u32>> {
        let mut context = Context::new(execution);
        let keys = self.encode(values, types, &context)?;
        let mut is_found: HashMap<&[u8], bool> = HashMap::new();
        let mut sought: Vec<_> = keys.iter().filter(|key| is_found.insert(key, false).is_none()).collect();
        sought.retain(|key| !key.is_empty());
        while !sought.is_empty() {
            let found = self.find(&sought, &context)?;
            let rows: Vec<_> = found.iter().map(|&(row, _)| row).collect();
            let rechecks = context.execution.isolation == Isolation::ReadCommitted;
            let target = Target { rows: &rows, snapshot: context.snapshot(), rechecks };
            let outcomes = context.transaction().lock_rows(
                &self.rows.table,
                &target,
                RowLockMode::KeyShare,
                WaitPolicy::Wait,
            )?;
            sought.clear();
            for ((_, key), outcome) in found.into_iter().zip(outcomes) {
                match outcome {
                    Outcome::Updated | Outcome::Deleted if rechecks => sought.push(key),
                    Outcome::Updated | Outcome::Deleted => return Err(serialization_failure("update")),
                    _ => drop(is_found.insert(key, outcome == Outcome::Done)),
                }
            }
            if !sought.is_empty() {
                let snapshot = context.transaction().refreshed(context.snapshot());
                context = Context::new(Execution { snapshot, ..(*context.execution).clone() });
            }
        }
        if is_found.values().all(|&is_found| is_found) {
            return Ok(Vec::new());
        }
        Ok((0..).zip(keys.iter()).filter(|(_, key)| !is_found[key]).map(|(row, _)| row).collect())
    }

    /// Fails if two rows have one of these encoded keys, waiting for any writer that has yet to decide that.
    pub fn check_unique(&self, keys: &Vector, execution: Execution) -> Result<()> {
        for key in keys.iter().flatten() {
            backend::check_interrupts()?;
            if let Some(row) = execution.transaction.find_second_holder(&self.index, key)? {
                let context =
                    Context::new(Execution { snapshot: execution.transaction.snapshot(), ..execution });
                let described = self.rows.describe(row, &context)?.unwrap_or_default();
                return Err(duplicate_key(&self.table, &self.rows.maker.definition, &described, &context));
            }
        }
        Ok(())
    }

    /// The visible rows that have one of `keys`, in the table's order.
    fn find<'k>(&self, keys: &[&'k [u8]], context: &Context) -> Result<Vec<(RowId, &'k [u8])>> {
        let (transaction, mut entries) = (context.transaction(), Entries::default());
        let (mut found, mut doubtful) = (Vec::with_capacity(keys.len()), Vec::new());
        for &key in keys {
            backend::check_interrupts()?;
            entries.clear();
            transaction.probe(&self.index, context.snapshot(), key, &mut entries)?;
            let list = if entries.doubtful.is_empty() { &mut found } else { &mut doubtful };
            list.extend(entries.rows.iter().map(|&row| (row, key)));
        }
        if !doubtful.is_empty() {
            doubtful.sort_unstable_by_key(|&(row, _)| row);
            let rows: Vec<_> = doubtful.iter().map(|&(row, _)| row).collect();
            let fetched =
                transaction.fetch(&self.rows.table, context.snapshot(), &self.rows.spec.columns, &rows)?;
            let present =
                (0..).zip(doubtful).filter(|(position, _)| fetched.absent.binary_search(position).is_err());
            let actual = self.rows.maker.make(&fetched.batch, context)?.keys;
            found.extend(
                present
                    .zip(actual.iter())
                    .filter(|((_, (_, key)), it)| key == it)
                    .map(|((_, entry), _)| entry),
            );
        }
        found.sort_unstable_by_key(|&(row, _)| row);
        Ok(found)
    }

    /// A row that no key can equal gets an empty one.
    fn encode(&self, values: &Batch, types: &[Type], context: &Context) -> Result<ByteRows> {
        let (maker, host, mut keys) = (&self.rows.maker, &*context.execution.host, ByteRows::default());
        let (mut columns, mut types) = (values.columns.clone(), types.to_vec());
        for ((column, ty), key) in columns.iter_mut().zip(&mut types).zip(&maker.definition.keys) {
            let result = compared_as(*ty, key.ty).unwrap_or(*ty);
            if let Some(Cast::Convert(function)) =
                cast::find(*ty, result, cast::Context::Implicit).filter(|_| *ty != result)
            {
                let (rows, collation) = (values.rows, Collation::Default);
                let call = Call { args: &[&**column], types: &[*ty], result, collation, rows, host };
                *column = Arc::new(function.call(&call)?);
            }
            *ty = result;
        }
        if maker.definition.keys.iter().map(|key| key.ty).eq(types.iter().copied()) {
            maker.form.codec.encode(&columns, &mut keys);
            return Ok(keys);
        }
        let mut encoded = Vec::new();
        for row in 0..values.rows {
            encoded.clear();
            for (position, key) in maker.definition.keys.iter().enumerate() {
                let value = Datum::from(columns[position].get(row));
                let Bound::Compare(_, value) =
                    bound_for(key.ty, Comparison::Eq, types[position], &value, host)?
                else {
                    encoded.clear();
                    break;
                };
                maker.form.codec.encode_value(position, value.bytes(), &mut encoded);
            }
            keys.push(&encoded);
        }
        Ok(keys)
    }
}
