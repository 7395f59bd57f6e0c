//! What a variable holds.

use stampede_base::sqlstate::{OBJECT_NOT_IN_PREREQUISITE_STATE, UNDEFINED_COLUMN};
use stampede_base::{Error, Result};
use stampede_functions::Host;
use stampede_types::Type;

use crate::Columns;
use crate::value::Value;

#[derive(Clone)]
pub(crate) enum Slot {
    Scalar(Value),
    Record(RecordSlot),
}

#[derive(Clone, Default)]
pub(crate) struct RecordSlot {
    /// Absent in a `record` that has been given no row.
    columns: Option<Columns>,
    /// One for each column.
    fields: Vec<Value>,
    /// It has a table's columns, and does not take those of each row that it is given.
    is_fixed: bool,
    is_null: bool,
}

impl Slot {
    pub fn null(ty: Type) -> Self {
        match ty {
            Type::RECORD => Self::Record(RecordSlot { is_null: true, ..RecordSlot::default() }),
            _ => Self::Scalar(Value::new(ty, None)),
        }
    }

    pub fn null_row(columns: Columns) -> Self {
        let fields = columns.iter().map(|&(_, ty)| Value::new(ty, None)).collect();
        Self::Record(RecordSlot { columns: Some(columns), fields, is_fixed: true, is_null: true })
    }

    /// The whole value, or one field. `name` is the variable's.
    #[inline]
    pub fn read(&self, name: &str, field: Option<&str>) -> Result<Value> {
        match (self, field) {
            (Self::Scalar(value), _) => Ok(value.clone()),
            (Self::Record(record), Some(field)) => Ok(record.fields[record.position(name, field)?].clone()),
            (Self::Record(record), None) if record.is_null => Ok(Value::new(Type::RECORD, None)),
            (Self::Record(record), None) => Value::record(&record.fields),
        }
    }
}

impl RecordSlot {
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
        Ok(())
    }

    /// Fields past the end of `values` become NULL.
    pub fn set_row(&mut self, columns: &Columns, values: Vec<Value>, host: &dyn Host) -> Result<()> {
        let columns = self.columns.as_ref().filter(|_| self.is_fixed).unwrap_or(columns).clone();
        let mut values = values.into_iter();
        let field = |&(_, ty): &(String, Type)| match values.next() {
            Some(value) => value.convert(ty, host),
            None => Ok(Value::new(ty, None)),
        };
        self.fields = columns.iter().map(field).collect::<Result<_>>()?;
        (self.columns, self.is_null) = (Some(columns), false);
        Ok(())
    }

    pub fn clear(&mut self) {
        self.fields.iter_mut().for_each(|field| field.set(None));
        self.is_null = true;
    }

    fn position(&self, name: &str, field: &str) -> Result<usize> {
        let position = self.columns(name)?.iter().position(|(column, _)| column == field);
        position.ok_or_else(|| {
            Error::new(UNDEFINED_COLUMN, format!("record \"{name}\" has no field \"{field}\""))
        })
    }
}
