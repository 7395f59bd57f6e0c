//! Values in the forms that they have on the wire: rows going out, and parameters coming in.

use smallvec::SmallVec;
use stampede_base::sqlstate::{INVALID_BINARY_REPRESENTATION, PROGRAM_LIMIT_EXCEEDED};
use stampede_base::{Error, Result, ceiling};
use stampede_types::{Codec, Conversion, Encoding, Formats, Type};
use stampede_vector::{Batch, Datum};
use stampede_wire::backend::DataRow;
use stampede_wire::{Bind, Format, Parameter};

use crate::ResultColumn;
use crate::context::Context;

/// A first guess at the size of a value with its length word, or of a row's header.
const VALUE_BYTES: usize = 16;
/// A message's length is a signed 32-bit number, which a larger row would soon overflow.
const MAX_ROW_BYTES: usize = 1 << 30;

/// Turns batches into DataRow messages, on any thread.
pub(super) struct RowEncoder<'a> {
    columns: SmallVec<[(Type, Format); 8]>,
    formats: &'a Formats,
    encoding: Encoding,
}

impl<'a> RowEncoder<'a> {
    pub fn new(context: &'a Context, columns: &[ResultColumn], formats: &[Format]) -> Self {
        let columns = columns.iter().zip(formats).map(|(column, &format)| (column.ty, format)).collect();
        Self { columns, formats: &context.formats, encoding: context.settings.client_encoding }
    }

    pub fn encode(&self, batch: &Batch) -> Result<Vec<u8>> {
        let mut frames = Vec::with_capacity(batch.rows * (self.columns.len() + 1) * VALUE_BYTES);
        for row in 0..batch.rows {
            let limit = frames.len() + MAX_ROW_BYTES;
            let mut frame = DataRow::begin(&mut frames, self.columns.len());
            for (&(ty, format), column) in self.columns.iter().zip(&batch.columns) {
                match column.get(row) {
                    None => frame.null(),
                    Some(value) => frame.value_with(|out| {
                        ceiling::append(out, |out| self.write(ty, format, value, out))?;
                        if out.len() > limit { Err(row_too_large()) } else { Ok(()) }
                    })?,
                }
            }
        }
        Ok(frames)
    }

    #[inline]
    fn write(&self, ty: Type, format: Format, value: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let (start, codec) = (out.len(), Codec::new(ty));
        match format {
            _ if codec.prints_as_stored() => out.extend_from_slice(value),
            Format::Text => codec.print(value, self.formats, out)?,
            Format::Binary => codec.send(value, out)?,
        }
        if self.encoding.is_utf8() { Ok(()) } else { self.convert(ty, format, start, out) }
    }

    /// Puts the value that begins at `start` in the client's encoding.
    fn convert(&self, ty: Type, format: Format, start: usize, out: &mut Vec<u8>) -> Result<()> {
        if out[start..].is_ascii() {
            return Ok(());
        }
        let written = out.split_off(start);
        match format {
            Format::Text => out.extend_from_slice(&self.encoding.encode(&written)?),
            Format::Binary => Conversion::ToClient(self.encoding).value(ty, &written, out)?,
        }
        Ok(())
    }
}

pub(super) fn read_parameters(context: &Context, bind: &Bind<'_>, types: &[Type]) -> Result<Vec<Datum>> {
    let read = |((parameter, &ty), number): (_, usize)| {
        read_parameter(context, parameter, ty).map_err(|mut error| {
            if error.code == INVALID_BINARY_REPRESENTATION {
                error.message = format!("incorrect binary data format in bind parameter {number}");
            }
            let value = if matches!(parameter, Parameter::Text(_)) { " = '...'" } else { "" };
            error.context(match bind.portal {
                "" => format!("unnamed portal parameter ${number}{value}"),
                name => format!("portal \"{name}\" parameter ${number}{value}"),
            })
        })
    };
    bind.parameters.clone().zip(types).zip(1..).map(read).collect()
}

fn read_parameter(context: &Context, parameter: Parameter<'_>, ty: Type) -> Result<Datum> {
    let (codec, encoding) = (Codec::new(ty), context.settings.client_encoding);
    match parameter {
        Parameter::Null => Ok(Datum::NULL),
        Parameter::Text(text) => codec.parse_datum(text, &context.formats),
        Parameter::Binary(bytes) if !encoding.is_utf8() && !bytes.is_ascii() => {
            let mut converted = Vec::new();
            Conversion::FromClient(encoding).value(ty, bytes, &mut converted)?;
            codec.receive_datum(&converted)
        }
        Parameter::Binary(bytes) => codec.receive_datum(bytes),
    }
}

#[cold]
fn row_too_large() -> Error {
    Error::new(PROGRAM_LIMIT_EXCEEDED, "row is too large to send").detail("A row may be at most 1 GB.")
}
