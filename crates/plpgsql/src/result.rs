//! What a function returns.

use std::sync::Arc;

use stampede_base::sqlstate::*;
use stampede_base::{Error, Result};
use stampede_functions::cast::{self, Context};
use stampede_syntax::ast::program::{FragmentId, Source, Target};
use stampede_types::{Record, Type};
use stampede_vector::{BATCH_ROWS, Batch, Strings, Vector};

use crate::frame::Frame;
use crate::routine::Definition;
use crate::value::Value;
use crate::{Columns, Rows};

/// A set is handed over in parts of this size.
const PART_BYTES: usize = 64 << 10;

impl Frame<'_> {
    /// Adds to the results: one value, or any number if they are not rows.
    pub fn emit(&mut self, value: Value) -> Result<()> {
        match self.definition.function.result {
            ty if !ty.is_record() => self.append(&value.convert(ty, &*self.host)?),
            _ if value.bytes().is_none() => self.append(&Value::new(Type::RECORD, None)),
            _ if !value.ty.is_record() => {
                let message = "cannot return non-composite value from function returning composite type";
                Err(Error::new(DATATYPE_MISMATCH, message))
            }
            _ => {
                let fields = value.fields().unwrap_or_default();
                let message = "returned record type does not match expected record type";
                self.definition.check_structure(fields.iter().map(|field| field.ty), message)?;
                self.append(&value)
            }
        }
    }

    pub fn return_next(&mut self, value: FragmentId) -> Result<()> {
        match self.word(value).zip(self.results.layout().width_bytes()) {
            Some(((word, ty), width_bytes)) if ty == self.definition.function.result => {
                self.results.push(Some(&word.to_le_bytes()[..width_bytes]));
                self.hand_over_if_full()
            }
            _ => self.evaluate(value).and_then(|value| self.emit(value)),
        }
    }

    /// Adds the present values of the output parameters.
    pub fn emit_outputs(&mut self) -> Result<()> {
        let outputs = self.definition.parameters().enumerate().filter(|(_, parameter)| parameter.is_output);
        let values = outputs.map(|(variable, _)| self.read(&Target { variable, field: None }));
        match values.collect::<Result<Vec<_>>>()?.as_slice() {
            [only] => self.append(only),
            several => self.append(&Value::record(several)?),
        }
    }

    pub fn return_query(&mut self, source: &Source) -> Result<()> {
        let rows = self.open(source)?;
        let columns = require_columns(&rows)?;
        let message = "structure of query does not match function result type";
        self.definition.check_structure(columns.iter().map(|&(_, ty)| ty), message)?;
        let count = self.emit_rows(rows, &columns, false)?;
        self.note_rows(count);
        Ok(())
    }

    /// Runs the last statement of an SQL function.
    pub fn yield_rows(&mut self, statement: FragmentId) -> Result<()> {
        let rows = self.open(&Source::Written(statement))?;
        self.definition.check_result(rows.columns.as_ref())?;
        let (columns, returns_set) = (require_columns(&rows)?, self.definition.function.returns_set);
        if self.emit_rows(rows, &columns, is_whole_row(&columns))? == 0 && !returns_set {
            self.results.push_null();
        }
        Ok(())
    }

    /// Adds all the rows of a set, or else the first. Returns how many that was.
    fn emit_rows(&mut self, mut rows: Rows, columns: &Columns, is_whole_row: bool) -> Result<u64> {
        let (function, mut count) = (&self.definition.function, 0);
        while function.returns_set || count == 0 {
            let Some(batch) = (rows.fetch)(if function.returns_set { BATCH_ROWS } else { 1 })? else { break };
            count += batch.rows as u64;
            if !function.result.is_record() {
                self.emit(Value { ty: columns[0].1, data: batch.columns[0].clone() })?;
                continue;
            }
            if !is_whole_row {
                self.emit_records(columns, batch)?;
                continue;
            }
            for bytes in batch.columns[0].iter() {
                let row = Value::new(columns[0].1, bytes);
                self.emit(if row.ty.is_anonymous_record() {
                    row.convert(function.result, &*self.host)?
                } else {
                    row
                })?;
            }
        }
        Ok(count)
    }

    fn emit_records(&mut self, columns: &Columns, batch: Batch) -> Result<()> {
        let fields = columns.iter().zip(batch.columns).enumerate().map(|(position, (&(_, ty), data))| {
            Value { ty, data }
                .convert(self.definition.columns.get(position).map_or(ty, |it| it.1), &*self.host)
        });
        let (fields, mut records) = (fields.collect::<Result<Vec<_>>>()?, Strings::with_capacity(batch.rows));
        for row in 0..batch.rows {
            records.push_with(|out| Record::write(fields.iter().map(|it| (it.ty, it.data.get(row))), out))?;
        }
        self.append(&Value { ty: Type::RECORD, data: Arc::new(records.into()) })
    }

    fn append(&mut self, values: &Value) -> Result<()> {
        if let ty = self.definition.function.result
            && ty.is_record()
        {
            cast::check_domains(ty, &values.data, &*self.host)?;
        }
        values.data.iter().for_each(|bytes| self.results.push(bytes));
        self.hand_over_if_full()
    }

    fn hand_over_if_full(&mut self) -> Result<()> {
        if let Some(keep) = self.keep.as_mut().filter(|_| self.results.memory_bytes() >= PART_BYTES) {
            let empty = Vector::new(self.results.layout());
            keep(std::mem::replace(&mut self.results, empty))?;
        }
        Ok(())
    }
}

impl Definition {
    /// Checks the columns of an SQL function's last statement.
    pub fn check_result(&self, columns: Option<&Columns>) -> Result<()> {
        let result = self.function.result;
        let is_assignable = |from, to| from == to || cast::find(from, to, Context::Assignment).is_some();
        let problem = match columns.map(|columns| &**columns) {
            _ if result == Type::VOID => return Ok(()),
            None => {
                "Function's final statement must be SELECT or INSERT/UPDATE/DELETE/MERGE RETURNING.".into()
            }
            Some(&[(_, ty)]) if !result.is_record() => {
                if is_assignable(ty, result) {
                    return Ok(());
                }
                format!("Actual return type is {}.", ty.plain_name())
            }
            Some(_) if !result.is_record() => "Final statement must return exactly one column.".into(),
            Some(given) if self.columns.is_empty() || is_whole_row(given) => return Ok(()),
            Some(given) => {
                let mut pairs = (1..).zip(given.iter().zip(&*self.columns).map(|(from, to)| (from.1, to.1)));
                match pairs.find(|&(_, (from, to))| !is_assignable(from, to)) {
                    Some((number, (from, to))) => {
                        let (from, to) = (from.plain_name(), to.plain_name());
                        format!("Final statement returns {from} instead of {to} at column {number}.")
                    }
                    None if given.len() > self.columns.len() => {
                        "Final statement returns too many columns.".into()
                    }
                    None if given.len() < self.columns.len() => {
                        "Final statement returns too few columns.".into()
                    }
                    None => return Ok(()),
                }
            }
        };
        let message = format!("return type mismatch in function declared to return {}", result.plain_name());
        Err(Error::new(INVALID_FUNCTION_DEFINITION, message).detail(problem))
    }

    /// PL/pgSQL casts no column of a row that it returns.
    fn check_structure(&self, given: impl ExactSizeIterator<Item = Type>, message: &str) -> Result<()> {
        let lone = [(String::new(), self.function.result)];
        let expected = if self.function.result.is_record() { &*self.columns } else { &lone };
        let (count, wanted) = (given.len(), expected.len());
        let mut pairs = (1..).zip(given.zip(expected));
        let problem = match pairs.find(|(_, (from, to))| !from.is_stored_as(to.1)) {
            Some((number, (from, (name, to)))) => {
                let name = self.columns.first().map_or(self.function.name.as_str(), |_| name);
                format!(
                    "Returned type {from} does not match expected type {to} in column \"{name}\" (position {number})."
                )
            }
            None if count == wanted || wanted == 0 => return Ok(()),
            None => format!(
                "Number of returned columns ({count}) does not match expected column count ({wanted})."
            ),
        };
        Err(Error::new(DATATYPE_MISMATCH, message).detail(problem))
    }
}

/// Whether a query's only column is the whole of a result.
fn is_whole_row(columns: &[(String, Type)]) -> bool {
    matches!(columns, [(_, ty)] if ty.is_record())
}

pub(crate) fn require_columns(rows: &Rows) -> Result<Columns> {
    rows.columns.clone().ok_or_else(|| Error::new(SYNTAX_ERROR, "query does not return tuples"))
}
