//! Typed values, and the conversions between them.

use std::sync::Arc;

use stampede_base::Result;
use stampede_base::ceiling::MAX_CACHED_VALUE_BYTES;
use stampede_functions::cast::{self, Cast, Context};
use stampede_functions::{Call, Host};
use stampede_types::{Codec, Coercion, Collation, Record, Type, apply_modifier};
use stampede_vector::{Batch, Datum, Values, Vector};

use crate::Columns;

/// One value, as the evaluator takes and gives it. Only a function's results come several to a vector.
#[derive(Clone)]
pub(crate) struct Value {
    pub ty: Type,
    pub data: Arc<Vector>,
}

impl Value {
    pub fn new(ty: Type, bytes: Option<&[u8]>) -> Self {
        Self { ty, data: Arc::new(Vector::repeat(ty.layout(), bytes, 1)) }
    }

    pub fn of_word(ty: Type, word: i64) -> Self {
        Self::new(ty, word.to_le_bytes().get(..ty.layout().width_bytes().unwrap_or_default()))
    }

    /// Leaves `computed` empty.
    pub fn taken(ty: Type, computed: &mut Vector) -> Self {
        Self { ty, data: Arc::new(std::mem::replace(computed, Vector::new(ty.layout()))) }
    }

    pub fn text(text: &str) -> Self {
        Self::new(Type::TEXT, Some(text.as_bytes()))
    }

    /// The values of one row of a batch.
    pub fn row_of(columns: &Columns, batch: &Batch, row: usize) -> Vec<Self> {
        let value = |((_, ty), data): (&(String, Type), &Arc<Vector>)| match batch.rows {
            1 => Self { ty: *ty, data: data.clone() },
            _ => Self::new(*ty, data.get(row)),
        };
        columns.iter().zip(&batch.columns).map(value).collect()
    }

    pub fn record(fields: &[Self]) -> Result<Self> {
        let mut bytes = Vec::new();
        Record::write(fields.iter().map(|field| (field.ty, field.bytes())), &mut bytes)?;
        Ok(Self::new(Type::RECORD, Some(&bytes)))
    }

    /// The fields of a record, unless it is NULL.
    pub fn fields(&self) -> Option<Vec<Self>> {
        Some(Record::read(self.bytes()?).fields().map(|(ty, bytes)| Self::new(ty, bytes)).collect())
    }

    /// A field of a record, which has no modifier, as a column of type `ty` holds it.
    pub fn fitted(self, ty: Type) -> Result<Arc<Vector>> {
        apply_modifier(&self.data, ty.without_modifier(), ty, Coercion::Assignment).map(Arc::new)
    }

    #[inline]
    pub fn bytes(&self) -> Option<&[u8]> {
        self.data.get(0)
    }

    pub fn datum(&self) -> Datum {
        self.data.datum(0)
    }

    /// Keeps the type, and the memory if nothing else holds it.
    pub fn set(&mut self, bytes: Option<&[u8]>) {
        match Arc::get_mut(&mut self.data) {
            Some(data) => data.set_only(bytes),
            None => *self = Self::new(self.ty, bytes),
        }
    }

    /// Takes a computed value of its own type, and gives up its memory in return if that is small.
    #[inline]
    pub fn swap(&mut self, computed: &mut Vector) {
        match Arc::get_mut(&mut self.data) {
            Some(data) if data.memory_bytes() <= MAX_CACHED_VALUE_BYTES => std::mem::swap(data, computed),
            _ => *self = Self::taken(self.ty, computed),
        }
    }

    /// Takes a value of its own type, or a small number of another. Returns whether it did.
    #[inline]
    pub fn set_if_simple(&mut self, ty: Type, bytes: &[u8]) -> bool {
        if ty == self.ty {
            self.set(Some(bytes));
            return true;
        }
        cast::small_number(ty, bytes, self.ty).map(|number| self.set(number.bytes())).is_some()
    }

    #[inline]
    pub fn set_word(&mut self, word: i64) {
        match Arc::get_mut(&mut self.data) {
            Some(Vector { values: Values::Fixed4(values), nulls }) if !nulls.any() => values[0] = word as i32,
            Some(Vector { values: Values::Fixed8(values), nulls }) if !nulls.any() => values[0] = word,
            _ => self.set(word.to_le_bytes().get(..self.data.layout().width_bytes().unwrap_or_default())),
        }
    }

    /// Lets `change` work on a long value's bytes, if nothing else holds them. Returns whether it ran and succeeded.
    pub fn edit(&mut self, change: impl FnOnce(&mut Vec<u8>) -> bool) -> bool {
        match Arc::get_mut(&mut self.data) {
            Some(Vector { values: Values::Varying(strings), nulls }) if !nulls.any() => {
                strings.edit_only(change)
            }
            _ => false,
        }
    }

    pub fn to_text(&self, host: &dyn Host) -> Result<Option<String>> {
        self.bytes().map(|bytes| Codec::new(self.ty).to_text(bytes, host.formats())).transpose()
    }

    /// By an assignment cast, or else by way of text.
    #[inline]
    pub fn convert(self, to: Type, host: &dyn Host) -> Result<Self> {
        if self.ty == to { Ok(self) } else { self.cast(to, host) }
    }

    fn cast(self, to: Type, host: &dyn Host) -> Result<Self> {
        let converted = match cast::find(self.ty, to, Context::Assignment) {
            Some(Cast::Relabel) => return Ok(Self { ty: to, ..self }),
            Some(Cast::Convert(function)) => {
                let (rows, collation) = (self.data.len(), Collation::Default);
                function.call(&Call {
                    args: &[&self.data],
                    types: &[self.ty],
                    result: to,
                    collation,
                    rows,
                    host,
                })?
            }
            None => {
                let mut parsed = Vector::new(to.layout());
                for bytes in self.data.iter() {
                    match bytes.map(|bytes| Codec::new(self.ty).to_text(bytes, host.formats())).transpose()? {
                        Some(text) => Codec::new(to).parse(text.as_bytes(), host.formats(), &mut parsed)?,
                        None => parsed.push_null(),
                    }
                }
                cast::check_domains(to, &parsed, host)?;
                parsed
            }
        };
        Ok(Self { ty: to, data: Arc::new(converted) })
    }
}
