//! The receiving end of a session.

use stampede_base::{Error, Notice, Oid, Pid, Result};
use stampede_types::Type;
use stampede_wire::Format;
use stampede_wire::backend::Field;

/// Takes a session's results, in the order in which the protocol sends them. An error ends the statement.
pub trait Client {
    /// There is a format for each column.
    fn columns(&mut self, columns: &[ResultColumn], formats: &[Format]) -> Result<()>;

    /// Whole DataRow messages, which [`read_rows`] takes apart.
    fn rows(&mut self, frames: &[u8]) -> Result<()>;

    fn complete(&mut self, tag: &str, rows: Option<u64>) -> Result<()>;

    /// Only those that pass `client_min_messages`.
    fn notice(&mut self, notice: &Notice) -> Result<()>;

    fn notification(&mut self, sender: Pid, channel: &str, payload: &str) -> Result<()> {
        self.notice(&Error::notice(format!(
            "Asynchronous notification \"{channel}\" with payload \"{payload}\" received from session {sender}."
        )))
    }

    fn parameter_status(&mut self, _name: &str, _value: &str) -> Result<()> {
        Ok(())
    }

    fn parameter_types(&mut self, _types: &[Type]) -> Result<()> {
        Ok(())
    }

    fn no_data(&mut self) -> Result<()> {
        Ok(())
    }

    fn suspended(&mut self) -> Result<()> {
        Ok(())
    }

    fn empty_query(&mut self) -> Result<()> {
        Ok(())
    }

    fn begin_copy_in(&mut self, _format: Format, _columns: usize) -> Result<()> {
        cannot_copy()
    }

    /// `None` at the end of the data.
    fn read_copy_data(&mut self) -> Result<Option<&[u8]>> {
        cannot_copy()
    }

    fn begin_copy_out(&mut self, _format: Format, _columns: usize) -> Result<()> {
        cannot_copy()
    }

    /// Whole CopyData messages.
    fn copy_data(&mut self, _frames: &[u8]) -> Result<()> {
        cannot_copy()
    }

    fn end_copy_out(&mut self) -> Result<()> {
        cannot_copy()
    }
}

fn cannot_copy<T>() -> Result<T> {
    Err(Error::unsupported("COPY through this client"))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResultColumn {
    pub name: String,
    pub ty: Type,
    /// The table and the column's position in it, for a plain column.
    pub origin: Option<(Oid, usize)>,
}

impl ResultColumn {
    /// Clients are told of a domain's base type.
    pub(crate) fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty: ty.base(), origin: None }
    }

    pub(crate) fn text(name: &str) -> Self {
        Self::new(name, Type::TEXT)
    }

    #[inline]
    pub fn field(&self, format: Format) -> Field<'_> {
        let (table, number) = self.origin.map_or((Oid(0), 0), |(table, position)| (table, position + 1));
        Field {
            name: &self.name,
            table,
            column_number: number as i16,
            type_oid: self.ty.oid(),
            type_size: self.ty.typlen(),
            type_modifier: self.ty.modifier,
            format,
        }
    }
}

/// How a statement that succeeded names itself.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Completion {
    pub tag: &'static str,
    pub rows: Option<u64>,
}

impl Completion {
    pub fn new(tag: &'static str) -> Self {
        Self { tag, rows: None }
    }

    pub fn counted(tag: &'static str, rows: u64) -> Self {
        Self { tag, rows: Some(rows) }
    }
}

/// The values in DataRow messages, with `None` for NULL.
pub fn read_rows(mut frames: &[u8]) -> impl Iterator<Item = Vec<Option<&[u8]>>> {
    std::iter::from_fn(move || {
        let &[.., high, low] = frames.split_off(..7)? else { return None };
        let mut read_value =
            || match usize::try_from(i32::from_be_bytes(*frames.split_off(..4)?.first_chunk()?)) {
                Ok(length) => frames.split_off(..length).map(Some),
                Err(_) => Some(None),
            };
        (0..u16::from_be_bytes([high, low])).map(|_| read_value()).collect()
    })
}
