//! The statements that a foreign key runs on its referencing table.
//!
//! They read the keys that are gone from the relation `released`, so the planner chooses between one scan and an
//! index search for each key. Its columns are `k0`, `k1` and so on: the old key, then any new one, then a number.

use std::sync::Arc;

use stampede_base::{Oid, Result};
use stampede_catalog::{Column, ForeignKey, Index, ReferentialAction, Table, TriggerEvent};
use stampede_executor::Spool;
use stampede_syntax::quote_identifier;
use stampede_types::Type;
use stampede_vector::{BATCH_ROWS, Batch, Vector};

use super::{Transient, TransientStatement, cached};
use crate::context::Context;
use crate::plans::Compiled;

/// So few keys are always sought in an index. Such a plan is kept, and the table may outgrow its statistics.
const FEW_KEYS: usize = 8;

/// A foreign key with its two tables.
#[derive(Clone, Copy)]
pub(super) struct Reference<'a> {
    pub key: &'a ForeignKey,
    pub referencing: &'a Arc<Table>,
    pub referenced: &'a Arc<Table>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    /// Gives the number of the first key that a row refers to, and locks that row.
    FindReferenced,
    /// Gives the number of rows that refer to the keys.
    Count,
    /// Takes the key's action.
    Act,
}

/// A foreign key, whether the keys were updated, what for, and about how many there are.
pub(super) type StatementKey = (Oid, bool, Purpose, u32);

/// Some keys that are gone from the referenced table.
pub(super) struct Released<'a> {
    pub statement: TransientStatement,
    reference: Reference<'a>,
    is_update: bool,
    count: usize,
}

impl<'a> Released<'a> {
    pub fn new(
        context: &Context,
        reference: Reference<'a>,
        event: TriggerEvent,
        keys: &Batch,
    ) -> Result<Self> {
        let models =
            reference.key.referenced_columns.iter().map(|&position| &reference.referenced.columns[position]);
        let number = Column::new("", Type::INT4);
        let models = models.cycle().take(keys.columns.len()).chain([&number]);
        let columns = (0..)
            .zip(models)
            .map(|(at, it)| Column { collation: it.collation, ..Column::new(format!("k{at}"), it.ty) });
        let mut rows = Spool::new(context.spill_space());
        for first in (0..keys.rows).step_by(BATCH_ROWS) {
            let part = first..keys.rows.min(first + BATCH_ROWS);
            let mut batch = keys.slice(part.clone());
            batch.columns.push(Arc::new(Vector::from_vec(part.map(|row| row as i32).collect())));
            rows.push(batch)?;
        }
        let released = Transient::of_rows("released", columns.collect(), Arc::new(rows));
        let statement = TransientStatement::new(
            context,
            [released, Transient::of_table("referencing", reference.referencing)],
        );
        Ok(Self { statement, reference, is_update: event == TriggerEvent::Update, count: keys.rows })
    }

    pub fn compiled(&self, purpose: Purpose) -> Result<Arc<Compiled>> {
        let context = self.statement.context();
        let key = (self.reference.key.oid, self.is_update, purpose, self.count.max(1).ilog(8));
        let known = cached(context).statements.get(&key).cloned();
        if let Some(compiled) = known
            && compiled.claim(context, &[])?
        {
            return Ok(compiled);
        }
        let (Reference { key: foreign_key, referencing, .. }, sql) = (self.reference, self.sql(purpose));
        let serves = |index: &Arc<Index>| {
            index.predicate.is_none()
                && index.keys[0].column().is_some_and(|it| foreign_key.columns.contains(&it))
        };
        let has_index = context.session.catalog.indexes_of(referencing.oid).iter().any(serves);
        let compiled = if has_index && self.count < FEW_KEYS {
            self.statement.avoiding_scans().compile(&sql)?
        } else {
            self.statement.compile(&sql)?
        };
        if compiled.is_reusable() {
            cached(context).statements.insert(key, compiled.clone());
        }
        Ok(compiled)
    }

    fn sql(&self, purpose: Purpose) -> String {
        let (key, width) = (self.reference.key, self.reference.key.columns.len());
        let matches = self.reference.matching(|number| format!("released.k{number}"));
        let action = if self.is_update { key.on_update } else { key.on_delete };
        let value = |number: usize| match action {
            ReferentialAction::Cascade => format!("released.k{}", width + number),
            ReferentialAction::SetDefault => "DEFAULT".into(),
            _ => "NULL".into(),
        };
        match purpose {
            Purpose::FindReferenced => {
                let number = if self.is_update { 2 * width } else { width };
                format!(
                    "SELECT released.k{number} FROM released, referencing WHERE {matches} ORDER BY 1 FOR KEY SHARE OF referencing"
                )
            }
            Purpose::Count => {
                format!("SELECT pg_catalog.count(*) FROM released, referencing WHERE {matches}")
            }
            Purpose::Act if action == ReferentialAction::Cascade && !self.is_update => {
                format!("DELETE FROM referencing USING released WHERE {matches}")
            }
            Purpose::Act => {
                let set = if self.is_update || key.set_on_delete.is_empty() {
                    &key.columns
                } else {
                    &key.set_on_delete
                };
                let set = set.iter().enumerate().map(|(number, &at)| {
                    format!("{} = {}", name_at(self.reference.referencing, at), value(number))
                });
                format!(
                    "UPDATE referencing SET {} FROM released WHERE {matches}",
                    set.collect::<Vec<_>>().join(", ")
                )
            }
        }
    }
}

impl Reference<'_> {
    /// A query for the keys of `referencing` that are not in `referenced`.
    pub fn dangling_keys_sql(&self) -> String {
        let columns: Vec<_> = self
            .key
            .columns
            .iter()
            .map(|&at| format!("referencing.{}", name_at(self.referencing, at)))
            .collect();
        let tests: Vec<_> = columns.iter().map(|column| format!("{column} IS NOT NULL")).collect();
        let (columns, is_present) =
            (columns.join(", "), tests.join(if self.key.match_full { " OR " } else { " AND " }));
        let matches = self.matching(|number| {
            format!("referenced.{}", name_at(self.referenced, self.key.referenced_columns[number]))
        });
        format!(
            "SELECT {columns} FROM referencing WHERE ({is_present}) AND NOT EXISTS (SELECT FROM referenced WHERE {matches})"
        )
    }

    /// The condition that a row of `referencing` has the key whose parts `part` names by number.
    fn matching(&self, part: impl Fn(usize) -> String) -> String {
        let pairs = self.key.columns.iter().zip(&self.key.referenced_columns).enumerate();
        let tests = pairs.map(|(number, (&own, &other))| {
            let collations =
                [&self.referencing.columns[own], &self.referenced.columns[other]].map(|it| it.collation);
            // Two collations agree on equality, but neither would be chosen over the other.
            let is_in_doubt = collations[0] != collations[1] && collations.iter().all(|it| !it.is_default());
            let collate = if is_in_doubt { " COLLATE pg_catalog.\"C\"" } else { "" };
            format!("{} = referencing.{}{collate}", part(number), name_at(self.referencing, own))
        });
        tests.collect::<Vec<_>>().join(" AND ")
    }
}

fn name_at(table: &Table, position: usize) -> String {
    quote_identifier(&table.columns[position].name).into()
}
