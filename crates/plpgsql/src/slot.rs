//! What a variable holds.

use std::sync::Arc;

use stampede_base::sqlstate::{OBJECT_NOT_IN_PREREQUISITE_STATE, UNDEFINED_COLUMN};
use stampede_base::{Error, Result};
use stampede_functions::Host;
use stampede_functions::cast::check_domains;
use stampede_types::Type;
use stampede_vector::{Batch, Vector};

use crate::Columns;
use crate::value::Value;

#[derive(Clone)]
pub(crate) enum Slot {
    Scalar(Value),
    Record(RecordSlot),
}

#[derive(Clone)]
pub(crate) struct RecordSlot {
    /// Of the row that it holds.
    ty: Type,
    /// Absent in a `record` that has been given no row.
    columns: Option<Columns>,
    /// One for each column.
    fields: Vec<Value>,
    /// It has a type's columns, and does not take those of each row that it is given.
    is_fixed: bool,
    is_null: bool,
}

impl Slot {
    pub fn null(ty: Type) -> Self {
        match columns_of(ty) {
            Some(columns) => Self::null_row(ty, columns),
            None if ty.is_record() => Self::Record(RecordSlot {
                ty,
                columns: None,
                fields: Vec::new(),
                is_fixed: false,
                is_null: true,
            }),
            None => Self::Scalar(Value::new(ty, None)),
        }
    }

    pub fn null_row(ty: Type, columns: Columns) -> Self {
        let fields = columns.iter().map(|&(_, ty)| Value::new(ty, None)).collect();
        Self::Record(RecordSlot { ty, columns: Some(columns), fields, is_fixed: true, is_null: true })
    }

    pub fn ty(&self) -> Type {
        match self {
            Self::Scalar(value) => value.ty,
            Self::Record(record) => record.ty,
        }
    }

    #[inline]
    pub fn memory_bytes(&self) -> usize {
        match self {
            Self::Scalar(value) => value.data.memory_bytes(),
            Self::Record(record) => record.fields.iter().map(|field| field.data.memory_bytes()).sum(),
        }
    }

    /// The whole value, or one field. `name` is the variable's.
    #[inline]
    pub fn read(&self, name: &str, field: Option<&str>) -> Result<Value> {
        match (self, field) {
            (Self::Scalar(value), _) => Ok(value.clone()),
            (Self::Record(record), Some(field)) => Ok(record.fields[record.position(name, field)?].clone()),
            (Self::Record(record), None) if record.is_null => Ok(Value::new(record.ty, None)),
            (Self::Record(record), None) => Ok(Value { ty: record.ty, ..Value::record(&record.fields)? }),
        }
    }

    /// A value that is held as it is read: a scalar, or one field.
    #[inline]
    pub fn peek(&self, field: Option<&str>) -> Option<&Value> {
        match self {
            Self::Scalar(value) => Some(value),
            Self::Record(record) => record.peek(field?),
        }
    }
}

impl RecordSlot {
    /// Out of line, so that reading a scalar stays small.
    #[inline(never)]
    fn peek(&self, field: &str) -> Option<&Value> {
        self.fields.get(self.position("", field).ok()?)
    }

    pub fn columns(&self, name: &str) -> Result<&Columns> {
        self.columns.as_ref().ok_or_else(|| {
            Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, format!("record \"{name}\" is not assigned yet"))
                .detail("The tuple structure of a not-yet-assigned record is indeterminate.")
        })
    }

    pub fn set_field(&mut self, name: &str, field: &str, value: Value, host: &dyn Host) -> Result<()> {
        let position = self.position(name, field)?;
        self.fields[position] = value.convert(self.fields[position].ty, host)?;
        self.is_null = false;
        self.check_domain(host)
    }

    /// `None` if the row is NULL.
    pub fn fields(&self) -> Option<&[Value]> {
        (!self.is_null).then_some(&self.fields)
    }

    /// Takes a vector of one row for each field, of that field's type.
    pub fn share<'a>(&mut self, values: impl Iterator<Item = &'a Arc<Vector>>) {
        self.fields.iter_mut().zip(values).for_each(|(field, value)| field.data = value.clone());
        self.is_null = false;
    }

    /// As [`RecordSlot::set_row`], but reuses the fields' memory if they have the right types.
    pub fn set_from(&mut self, columns: &Columns, batch: &Batch, row: usize, host: &dyn Host) -> Result<()> {
        let has_names = self.is_fixed || self.columns.as_ref().is_some_and(|own| Arc::ptr_eq(own, columns));
        if !has_names || !self.fields.iter().map(|field| field.ty).eq(columns.iter().map(|&(_, ty)| ty)) {
            return self.set_row(columns, Value::row_of(columns, batch, row), host);
        }
        self.fields.iter_mut().zip(&batch.columns).for_each(|(field, column)| field.set(column.get(row)));
        self.is_null = false;
        self.check_domain(host)
    }

    /// Fields past the end of `values` become NULL.
    pub fn set_row(&mut self, columns: &Columns, values: Vec<Value>, host: &dyn Host) -> Result<()> {
        if !self.is_fixed && self.columns.as_ref().is_none_or(|own| own != columns) {
            self.ty = Type::row_of_columns(columns);
        }
        let columns = self.columns.as_ref().filter(|_| self.is_fixed).unwrap_or(columns).clone();
        let mut values = values.into_iter();
        let field = |&(_, ty): &(String, Type)| match values.next() {
            Some(value) => value.convert(ty, host),
            None => Ok(Value::new(ty, None)),
        };
        self.fields = columns.iter().map(field).collect::<Result<_>>()?;
        (self.columns, self.is_null) = (Some(columns), false);
        self.check_domain(host)
    }

    /// Takes a row value, whose type may not know the names of its fields. They are then `f1`, `f2` and so on.
    pub fn set_value(&mut self, value: &Value, host: &dyn Host) -> Result<()> {
        let Some(fields) = value.fields() else {
            self.clear();
            return self.check_domain(host);
        };
        let known = self
            .columns
            .clone()
            .filter(|_| self.is_fixed || self.ty == value.ty)
            .or_else(|| columns_of(value.ty));
        let numbered =
            || (1..).zip(&fields).map(|(number, field)| (format!("f{number}"), field.ty)).collect();
        self.set_row(&known.unwrap_or_else(numbered), fields, host)?;
        if !self.is_fixed && value.ty != Type::RECORD {
            self.ty = value.ty.base();
        }
        Ok(())
    }

    fn check_domain(&self, host: &dyn Host) -> Result<()> {
        if !self.ty.is_domain() {
            return Ok(());
        }
        let row = if self.is_null { Value::new(self.ty, None) } else { Value::record(&self.fields)? };
        check_domains(self.ty, &row.data, host)
    }

    pub fn clear(&mut self) {
        self.fields.iter_mut().filter(|field| field.bytes().is_some()).for_each(|field| field.set(None));
        self.is_null = true;
    }

    fn position(&self, name: &str, field: &str) -> Result<usize> {
        let position = self.columns(name)?.iter().position(|(column, _)| column == field);
        position.ok_or_else(|| {
            Error::new(UNDEFINED_COLUMN, format!("record \"{name}\" has no field \"{field}\""))
        })
    }
}

fn columns_of(row: Type) -> Option<Columns> {
    Some(row.fields()?.iter().map(|field| (field.name.clone(), field.ty)).collect())
}
