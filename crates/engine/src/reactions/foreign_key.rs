//! Enforces foreign keys, from both of their ends.

use std::sync::Arc;

use stampede_base::sqlstate::{FOREIGN_KEY_VIOLATION, RESTRICT_VIOLATION, SERIALIZATION_FAILURE};
use stampede_base::{Error, Oid, Result, RowId};
use stampede_catalog::{ForeignKey, ReferentialAction, Table, TriggerEvent, Validity};
use stampede_executor::{Execution, Isolation, open_table};
use stampede_locks::Mode;
use stampede_types::Codec;
use stampede_vector::Batch;

use super::key_statements::{Purpose, Reference, Released};
use super::{Reactor, Transient, TransientStatement};
use crate::context::Context;

/// Checks all of a table's rows, with one anti join. The caller has locked both tables.
pub(crate) fn validate_foreign_key(
    context: &Context,
    key: &ForeignKey,
    referencing: &Arc<Table>,
    referenced: &Arc<Table>,
) -> Result<()> {
    let reference = Reference { key, referencing, referenced };
    let tables =
        [Transient::of_table("referencing", referencing), Transient::of_table("referenced", referenced)];
    match TransientStatement::new(context, tables).first_rows(&reference.dangling_keys_sql(), 1)? {
        Some(dangling) => Err(reference.not_present(&dangling, context)?),
        None => Ok(()),
    }
}

fn enforced_key(table: &Table, oid: Oid) -> Option<&ForeignKey> {
    table.foreign_keys.iter().find(|key| key.oid == oid && key.validity != Validity::NotEnforced)
}

impl Reactor<'_> {
    /// `values` has new keys of `referencing`, and their rows' ids.
    pub(super) fn check_references(&self, referencing: &Arc<Table>, key: Oid, values: &Batch) -> Result<()> {
        let Some(key) = enforced_key(referencing, key) else { return Ok(()) };
        let Some(referenced) = &self.lock_table(key.referenced_table, Mode::RowShare)? else { return Ok(()) };
        let (reference, width) = (Reference { key, referencing, referenced }, key.columns.len());
        let keys = values.project(0..width);
        let is_whole = |&row: &u32| keys.columns.iter().all(|column| !column.is_null(row as usize));
        let (whole, mut suspects): (Vec<_>, Vec<_>) = (0..keys.rows as u32).partition(is_whole);
        let execution = self.context.execution(Vec::new());
        let missing =
            self.missing(reference, &keys.clone().filter(&whole), (referencing, &key.columns), execution)?;
        suspects.extend(missing.into_iter().map(|row| whole[row as usize]));
        suspects.sort_unstable();
        let session = &self.context.session;
        for row in suspects.into_iter().map(|row| row as usize) {
            let (table, id) = (
                open_table(&session.engine.storage, referencing)?,
                values.columns[width].fixed::<i64>()[row],
            );
            let now = session.transaction.fetch(
                &table,
                &session.transaction.snapshot(),
                &key.columns,
                &[RowId::from_i64(id)],
            )?;
            if now.absent.is_empty()
                && now.batch.columns.iter().zip(&keys.columns).all(|(now, then)| now.get(0) == then.get(row))
            {
                return Err(reference.not_present(&now.batch, &self.context)?);
            }
        }
        Ok(())
    }

    /// `values` has keys that rows of `referenced` had, and after an update the keys that they have now.
    pub(super) fn release_keys(
        &self,
        referenced: &Arc<Table>,
        (referencing, key): (Oid, Oid),
        event: TriggerEvent,
        values: &Batch,
    ) -> Result<()> {
        let Some(referencing) = self.lock_table(referencing, Mode::RowShare)? else { return Ok(()) };
        let Some(key) = enforced_key(&referencing, key) else { return Ok(()) };
        let reference = Reference { key, referencing: &referencing, referenced };
        let action = if event == TriggerEvent::Update { key.on_update } else { key.on_delete };
        if !matches!(action, ReferentialAction::NoAction | ReferentialAction::Restrict) {
            self.lock_table(referencing.oid, Mode::RowExclusive)?;
            let _acting = self.context.session.catalog.act_as(referencing.owner);
            self.act(&Released::new(&self.context, reference, event, values)?)?;
        }
        if matches!(action, ReferentialAction::Cascade | ReferentialAction::SetNull) {
            return Ok(());
        }
        let Some(mut offender) = self.first_referenced(reference, event, values)? else { return Ok(()) };
        if action != ReferentialAction::Restrict {
            // Another row may have taken a key over.
            let newest = TransientStatement::new(&self.context, []).newest()?;
            let gone = self.missing(reference, values, (referenced, &key.referenced_columns), newest)?;
            let Some(first) = self.first_referenced(reference, event, &values.take(&gone))? else {
                return Ok(());
            };
            offender = first;
        }
        Err(reference.still_referenced(&offender, action, &self.context)?)
    }

    fn act(&self, released: &Released) -> Result<()> {
        let execution = released.statement.execution()?;
        if execution.isolation != Isolation::ReadCommitted {
            let counting = released.compiled(Purpose::Count)?;
            let count = |execution| counting.executable.open(execution)?.fetch(1);
            if count(execution.clone())? != count(released.statement.newest()?)? {
                return Err(Error::new(
                    SERIALIZATION_FAILURE,
                    "could not serialize access due to concurrent update",
                ));
            }
        }
        released.compiled(Purpose::Act)?.executable.run_within(released.statement.execution()?, self.events)
    }

    /// The first row of `values` whose old key some row refers to.
    fn first_referenced(
        &self,
        reference: Reference,
        event: TriggerEvent,
        values: &Batch,
    ) -> Result<Option<Batch>> {
        if values.rows == 0 {
            return Ok(None);
        }
        let released = Released::new(&self.context, reference, event, values)?;
        let found = released
            .compiled(Purpose::FindReferenced)?
            .executable
            .open(released.statement.newest()?)?
            .fetch(1)?;
        Ok(found.map(|found| values.take(found.columns[0].fixed())))
    }

    /// The rows of `keys` that are not in the referenced table. They are values of some columns of one of the tables.
    fn missing(
        &self,
        reference: Reference,
        keys: &Batch,
        (table, columns): (&Table, &[usize]),
        execution: Execution,
    ) -> Result<Vec<u32>> {
        let unique_key = self.unique_key(reference.referenced, reference.key.referenced_index)?;
        let part_of = |column| reference.key.referenced_columns.iter().position(|&it| Some(it) == column);
        let parts: Vec<_> =
            unique_key.definition().keys.iter().filter_map(|key| part_of(key.column())).collect();
        let types: Vec<_> = parts.iter().map(|&part| table.columns[columns[part]].ty).collect();
        unique_key.missing(&keys.project(parts), &types, execution)
    }
}

impl Reference<'_> {
    fn not_present(&self, key: &Batch, context: &Context) -> Result<Error> {
        let (table, name) = (&self.referencing.name, &self.key.name);
        let detail = if key.columns.iter().any(|part| part.is_null(0)) {
            "MATCH FULL does not allow mixing of null and nonnull key values.".into()
        } else {
            let key = describe(self.referencing, &self.key.columns, key, context)?;
            format!("Key{key} is not present in table \"{}\".", self.referenced.name)
        };
        let message =
            format!("insert or update on table \"{table}\" violates foreign key constraint \"{name}\"");
        Ok(self.blame(Error::new(FOREIGN_KEY_VIOLATION, message).detail(detail), context))
    }

    fn still_referenced(&self, key: &Batch, action: ReferentialAction, context: &Context) -> Result<Error> {
        let (code, setting, still) = match action {
            ReferentialAction::Restrict => (RESTRICT_VIOLATION, "RESTRICT setting of ", ""),
            _ => (FOREIGN_KEY_VIOLATION, "", "still "),
        };
        let (referenced, name, table) = (&self.referenced.name, &self.key.name, &self.referencing.name);
        let message = format!(
            "update or delete on table \"{referenced}\" violates {setting}foreign key constraint \"{name}\" on table \"{table}\""
        );
        let key = describe(self.referenced, &self.key.referenced_columns, key, context)?;
        let detail = format!("Key{key} is {still}referenced from table \"{table}\".");
        Ok(self.blame(Error::new(code, message).detail(detail), context))
    }

    fn blame(&self, error: Error, context: &Context) -> Error {
        let schema = context.session.catalog.schema_name(self.referencing.schema);
        error.in_table(&schema, &self.referencing.name).in_constraint(&self.key.name)
    }
}

/// The first row of `key` as messages show it: ` (a, b)=(1, 2)`, or nothing if the current role may not see it.
fn describe(table: &Table, positions: &[usize], key: &Batch, context: &Context) -> Result<String> {
    if context
        .session
        .catalog
        .require_on_columns(table.oid, stampede_types::acl::Privileges::SELECT, positions)
        .is_err()
    {
        return Ok(String::new());
    }
    let (mut names, mut values) = (Vec::new(), Vec::new());
    for (column, part) in positions.iter().map(|&position| &table.columns[position]).zip(&key.columns) {
        names.push(&*column.name);
        values.push(Codec::new(column.ty).to_text(part.get(0).unwrap_or_default(), &context.formats)?);
    }
    Ok(format!(" ({})=({})", names.join(", "), values.join(", ")))
}
