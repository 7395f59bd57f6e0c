//! Turns table rows into an index's entries. Builds, writes, rechecks and checks all go through here, so they
//! cannot disagree.

use std::sync::Arc;

use stampede_base::Result;
use stampede_base::definition::Style;
use stampede_catalog::{Index, KeySource, Table};
use stampede_eval::{Environment, NoSubqueries, Predicate, Projection};
use stampede_plan::{BoundIndex, BoundTable, ColumnId, ColumnSet};
use stampede_storage::{self as storage, IndexKeys};
use stampede_syntax::print::looks_like_call;
use stampede_syntax::{parse_expression, quote_identifier};
use stampede_types::Codec;
use stampede_vector::{Batch, ByteRows, Nulls};

use super::form::EntryForm;

pub(crate) struct EntryMaker {
    pub definition: Arc<Index>,
    pub form: EntryForm,
    fields: Projection,
    predicate: Option<Predicate>,
    table: Arc<Table>,
}

/// An entry for each of some rows.
#[derive(Default)]
pub(crate) struct RowEntries {
    pub keys: ByteRows,
    /// Has no rows if the index never has payloads.
    pub payloads: ByteRows,
    /// The rows whose keys may repeat in a unique index.
    pub exempt: Nulls,
}

impl RowEntries {
    pub fn payload(&self, row: usize) -> &[u8] {
        self.payloads().map_or(&[], |payloads| payloads.get(row))
    }

    pub fn payloads(&self) -> Option<&ByteRows> {
        Some(&self.payloads).filter(|payloads| !payloads.is_empty())
    }

    pub fn for_index<'a>(&'a self, index: &'a storage::Index) -> IndexKeys<'a> {
        IndexKeys { index, keys: &self.keys, payloads: self.payloads() }
    }
}

impl EntryMaker {
    /// The table's columns that the keys, the INCLUDE list and the predicate read.
    pub fn columns_read(table: &BoundTable, index: &BoundIndex) -> ColumnSet {
        let mut columns = index.index.included.iter().map(|&position| table.columns[position]).collect();
        index.keys.iter().chain(&index.predicate).for_each(|expr| expr.collect_columns(&mut columns));
        columns
    }

    /// Batches will have the columns `input`.
    pub fn compile(table: &BoundTable, index: &BoundIndex, input: &[ColumnId]) -> Result<Self> {
        let included: Vec<_> =
            index.index.included.iter().map(|&position| table.column_expr(position)).collect();
        let predicate = |expr| Predicate::compile(std::slice::from_ref(expr), input, &mut NoSubqueries);

        Ok(Self {
            definition: index.index.clone(),
            form: EntryForm::new(&table.table, &index.index),
            fields: Projection::compile(index.keys.iter().chain(&included), input, &mut NoSubqueries)?,
            predicate: index.predicate.as_ref().map(predicate).transpose()?,
            table: table.table.clone(),
        })
    }

    /// A row that a partial index leaves out gets an empty key.
    pub fn make(&self, batch: &Batch, env: &dyn Environment) -> Result<RowEntries> {
        let mut entries = RowEntries::default();
        let Some(members) = self.make_for_members(batch, env, &mut entries)? else { return Ok(entries) };
        Ok(RowEntries {
            keys: spread(&entries.keys, &members, batch.rows),
            payloads: entries.payloads().map(|dense| spread(dense, &members, batch.rows)).unwrap_or_default(),
            exempt: entries.exempt.rows().map(|entry| members[entry] as usize).collect(),
        })
    }

    /// Fills `out` for the rows that belong in the index, and returns them unless that is all rows. Keys are not
    /// computed for the others, for which they might fail.
    pub fn make_for_members(
        &self,
        batch: &Batch,
        env: &dyn Environment,
        out: &mut RowEntries,
    ) -> Result<Option<Vec<u32>>> {
        let members = self.predicate.as_ref().map(|predicate| predicate.select(batch, env)).transpose()?;
        let members = members.filter(|members| members.len() < batch.rows);
        let fields = match &members {
            Some(members) => self.fields.evaluate(&batch.take(members), env)?,
            None => self.fields.evaluate(batch, env)?,
        };
        self.form.encode(&fields.columns, &mut out.keys, &mut out.payloads)?;
        out.exempt.clear();
        if self.definition.is_unique && self.definition.nulls_are_distinct {
            fields.columns[..self.definition.keys.len()].iter().for_each(|key| out.exempt.union(&key.nulls));
        }
        Ok(members)
    }

    /// Whether more than one row may have this key.
    pub fn may_repeat(&self, key: &[u8]) -> bool {
        !self.definition.is_unique
            || (self.definition.nulls_are_distinct && self.form.codec.has_null(self.form.encoded(key)))
    }

    /// A row's key as messages show it: `(a, b)=(1, null)`.
    pub fn describe(&self, batch: &Batch, row: usize, env: &dyn Environment) -> Result<String> {
        let fields = self.fields.evaluate(&batch.slice(row..row + 1), env)?;
        let values =
            self.definition.keys.iter().zip(&fields.columns).map(|(key, field)| match field.get(0) {
                Some(value) => Codec::new(key.ty).to_text(value, env.host().formats()),
                None => Ok("null".to_owned()),
            });
        let names = self.definition.keys.iter().map(|key| self.name_of(&key.source, env));
        let (names, values) = (names.collect::<Result<Vec<_>>>()?, values.collect::<Result<Vec<_>>>()?);
        Ok(format!("({})=({})", names.join(", "), values.join(", ")))
    }

    /// As in CREATE INDEX, where an expression that is no function call stands in parentheses.
    fn name_of(&self, key: &KeySource, env: &dyn Environment) -> Result<String> {
        match key {
            KeySource::Column(position) => Ok(quote_identifier(&self.table.columns[*position].name).into()),
            KeySource::Expression(stored) => {
                let text = env.host().expression_text(stored, Style { is_pretty: true, line_chars: 0 })?;
                Ok(if looks_like_call(&parse_expression(stored)?) { text } else { format!("({text})") })
            }
        }
    }
}

/// `rows` strings: those of `dense` at the positions `members`, and empty ones between.
fn spread(dense: &ByteRows, members: &[u32], rows: usize) -> ByteRows {
    let (mut spread, mut next) = (ByteRows::default(), members.iter().zip(dense.iter()).peekable());
    for row in 0..rows as u32 {
        spread.push(next.next_if(|&(&member, _)| member == row).map_or(&[], |(_, string)| string));
    }
    spread
}
