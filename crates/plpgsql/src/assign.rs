//! Reading variables and assigning to them.

use smallvec::SmallVec;
use stampede_base::sqlstate::*;
use stampede_base::{Error, Result};
use stampede_syntax::ast::Statement;
use stampede_syntax::ast::program::{Element, FragmentId, Source, Target, VariableId};
use stampede_types::{Array, Type};
use stampede_vector::Batch;

use crate::Columns;
use crate::fragment::count;
use crate::frame::Frame;
use crate::slot::Slot;
use crate::value::Value;

impl Frame<'_> {
    #[inline]
    pub fn read(&self, source: &Target) -> Result<Value> {
        let name = &self.definition.program.variables[source.variable].name;
        self.slots[source.variable].read(name, source.field.as_deref())
    }

    pub fn assignment(
        &mut self,
        target: &Target,
        element: Option<&Element>,
        whole: FragmentId,
    ) -> Result<()> {
        let (variable, field) = (target.variable, target.field.as_deref());
        let Some(&Element { ref subscripts, value }) = element else {
            return self.assign_expression(variable, field, whole);
        };
        if field.is_none() && self.assign_word_element(variable, subscripts, value) {
            return Ok(());
        }
        let ty = self.read(target)?.ty;
        if !ty.is_array {
            return self.assign_expression(variable, field, whole);
        }
        let null = || Error::new(NULL_VALUE_NOT_ALLOWED, "array subscript in assignment must not be null");
        let numbers =
            subscripts.iter().map(|&id| self.evaluate_as(id, Type::INT4)?.datum().fixed().ok_or_else(null));
        let numbers = numbers.collect::<Result<SmallVec<[i32; 2]>>>()?;
        let element = self.evaluate_as(value, ty.base_element())?;
        let element = element.convert(ty.base_element().without_modifier(), &*self.host)?;
        if let (None, &[subscript]) = (field, &numbers[..])
            && self.edit_array(variable, Some(subscript), element.bytes())
        {
            return Ok(());
        }
        let array = self.read(target)?;
        let mut bytes = Vec::new();
        Array::read(array.bytes().unwrap_or_default()).write_with_element(
            element.ty,
            &numbers,
            element.bytes(),
            &mut bytes,
        )?;
        self.assign(variable, field, Value::new(array.ty.base(), Some(&bytes)))
    }

    pub fn assign_expression(
        &mut self,
        variable: VariableId,
        field: Option<&str>,
        id: FragmentId,
    ) -> Result<()> {
        if field.is_none() && self.assign_quickly(variable, id)? {
            return Ok(());
        }
        let value = self.evaluate(id)?;
        self.assign(variable, field, value)
    }

    pub fn assign(&mut self, variable: VariableId, field: Option<&str>, value: Value) -> Result<()> {
        let declared = &self.definition.program.variables[variable];
        let name = &declared.name;
        if declared.is_not_null && field.is_none() && value.bytes().is_none() {
            let message = format!("null value cannot be assigned to variable \"{name}\" declared NOT NULL");
            return Err(Error::new(NULL_VALUE_NOT_ALLOWED, message));
        }
        match (&mut self.slots[variable], field) {
            (Slot::Scalar(held), None) => *held = value.convert(held.ty, &*self.host)?,
            (Slot::Scalar(_), Some(field)) => {
                return Err(Error::new(SYNTAX_ERROR, format!("\"{name}.{field}\" is not a known variable")));
            }
            (Slot::Record(record), Some(field)) => record.set_field(name, field, value, &*self.host)?,
            (Slot::Record(record), None) if value.bytes().is_none() || value.ty.is_record() => {
                record.set_value(&value, &*self.host)?
            }
            (Slot::Record(_), None) => {
                let ty = self.slots[variable].ty();
                if ty.is_anonymous_record() {
                    return Err(Error::new(
                        DATATYPE_MISMATCH,
                        "cannot assign non-composite value to a record variable",
                    ));
                }
                return self.assign(variable, None, value.convert(ty, &*self.host)?);
            }
        }
        Ok(())
    }

    /// As [`Frame::assign_row`], for a row of a batch.
    pub fn assign_from(
        &mut self,
        targets: &[Target],
        columns: &Columns,
        batch: &Batch,
        row: usize,
    ) -> Result<()> {
        if let [Target { variable, field: None }] = targets
            && let Slot::Record(record) = &mut self.slots[*variable]
        {
            return record.set_from(columns, batch, row, &*self.host);
        }
        for (position, Target { variable, field }) in targets.iter().enumerate() {
            let (ty, bytes) = columns
                .get(position)
                .map_or((Type::TEXT, None), |&(_, ty)| (ty, batch.columns[position].get(row)));
            if let (Slot::Scalar(held), None, Some(bytes)) = (&mut self.slots[*variable], field, bytes)
                && held.set_if_simple(ty, bytes)
            {
                continue;
            }
            self.assign(*variable, field.as_deref(), Value::new(ty, bytes))?;
        }
        Ok(())
    }

    /// Without a row, the targets become NULL.
    pub fn assign_first(
        &mut self,
        targets: &[Target],
        columns: &Columns,
        rows: Option<&Batch>,
    ) -> Result<()> {
        match rows {
            Some(batch) => self.assign_from(targets, columns, batch, 0),
            None => self.assign_row(targets, columns, Vec::new()),
        }
    }

    /// Gives a record the whole row, or each target one value. What is left without a value becomes NULL.
    pub fn assign_row(&mut self, targets: &[Target], columns: &Columns, values: Vec<Value>) -> Result<()> {
        if let [Target { variable, field: None }] = targets
            && let Slot::Record(record) = &mut self.slots[*variable]
        {
            return record.set_row(columns, values, &*self.host);
        }
        let mut values = values.into_iter();
        targets.iter().try_for_each(|target| {
            let value = values.next().unwrap_or_else(|| Value::new(Type::TEXT, None));
            self.assign(target.variable, target.field.as_deref(), value)
        })
    }

    /// An SQL statement or EXECUTE, with its INTO.
    pub fn run_statement(&mut self, source: &Source, into: &[Target], is_strict: bool) -> Result<()> {
        let written = match source {
            Source::Written(id) => Some(&self.definition.program.fragments[*id].statement),
            Source::Computed { .. } => None,
        };
        let is_query = matches!(written, Some(Statement::Query(_)));
        let mut rows = self.open(source)?;
        self.row_count = match (rows.columns.clone(), into.is_empty()) {
            (Some(_), true) if written.is_some() => {
                let error = Error::new(SYNTAX_ERROR, "query has no destination for result data");
                let hint = "If you want to discard the results of a SELECT, use PERFORM instead.";
                return Err(if is_query { error.hint(hint) } else { error });
            }
            (_, true) => count(rows)?,
            (None, false) => {
                return Err(Error::new(SYNTAX_ERROR, "INTO used with a command that cannot return data"));
            }
            (Some(columns), false) => {
                let first = (rows.fetch)(1)?;
                if first.is_none() && is_strict {
                    return Err(Error::new(NO_DATA_FOUND, "query returned no rows"));
                }
                let is_write = written.is_some_and(Statement::is_planned) && !is_query;
                if first.is_some() && (is_strict || is_write) && (rows.fetch)(1)?.is_some() {
                    let error = Error::new(TOO_MANY_ROWS, "query returned more than one row");
                    let hint = "Make sure the query returns a single row, or use LIMIT 1.";
                    return Err(if written.is_some() { error.hint(hint) } else { error });
                }
                self.assign_first(into, &columns, first.as_ref())?;
                u64::from(first.is_some())
                    + if written.is_none() && first.is_some() { count(rows)? } else { 0 }
            }
        };
        if written.is_some_and(Statement::is_planned) {
            self.set_found(self.row_count > 0);
        }
        Ok(())
    }
}
