//! COPY TO: turns batches into rows of a file, on any thread.

use stampede_base::{Result, ceiling};
use stampede_types::{Codec, Conversion, Formats};
use stampede_vector::Batch;

use crate::options::{Dialect, Header};
use crate::{BINARY_SIGNATURE, Column, Format, LETTER_ESCAPES, Options};

pub struct Encoder {
    options: Options,
    columns: Vec<Column>,
    codecs: Vec<Codec>,
    always_quoted: Vec<bool>,
    formats: Formats,
}

impl Encoder {
    pub fn new(options: Options, columns: Vec<Column>, formats: Formats) -> Result<Self> {
        let always_quoted = options.force_quote.resolve("FORCE_QUOTE", &columns)?;
        let codecs = columns.iter().map(|column| Codec::new(column.ty)).collect();
        Ok(Self { options, columns, codecs, always_quoted, formats })
    }

    /// What comes before the rows, if anything does. Clients expect the binary format's header in the same
    /// message as whatever follows it.
    pub fn header(&self) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        if self.options.format == Format::Binary {
            // No flags, and an extension of no bytes.
            out = [BINARY_SIGNATURE, &[0; 8]].concat();
        } else if self.options.header != Header::Absent {
            self.write_line(&mut out, |column, out| {
                self.write_value(self.columns[column].name.as_bytes(), false, out);
                Ok(())
            })?;
        }
        Ok(out)
    }

    pub fn trailer(&self) -> &'static [u8] {
        if self.options.format == Format::Binary { &[0xff, 0xff] } else { &[] }
    }

    /// A function that appends one of the batch's rows, with its line end, to a buffer.
    pub fn rows_of(&self, batch: &Batch) -> impl FnMut(usize, &mut Vec<u8>) -> Result<()> {
        let mut printed = Vec::new();
        move |row, out| match self.options.format {
            Format::Binary => self.write_binary_row(batch, row, out),
            Format::Text | Format::Csv => self.write_row(batch, row, &mut printed, out),
        }
    }

    fn write_binary_row(&self, batch: &Batch, row: usize, out: &mut Vec<u8>) -> Result<()> {
        out.extend_from_slice(&(self.codecs.len() as i16).to_be_bytes());
        let conversion = self.options.foreign_encoding().map(Conversion::ToClient);
        for ((codec, column), vector) in self.codecs.iter().zip(&self.columns).zip(&batch.columns) {
            out.extend_from_slice(&(-1i32).to_be_bytes());
            if let Some(value) = vector.get(row) {
                let start = out.len();
                ceiling::append(out, |out| codec.send(value, out))?;
                if let Some(conversion) = conversion {
                    conversion.value(column.ty, &out.split_off(start), out)?;
                }
                let size_bytes = (out.len() - start) as i32;
                out[start - 4..start].copy_from_slice(&size_bytes.to_be_bytes());
            }
        }
        Ok(())
    }

    fn write_row(&self, batch: &Batch, row: usize, printed: &mut Vec<u8>, out: &mut Vec<u8>) -> Result<()> {
        self.write_line(out, |column, out| {
            let (codec, always_quoted) = (&self.codecs[column], self.always_quoted[column]);
            match batch.columns[column].get(row) {
                None => out.extend_from_slice(self.options.null.as_bytes()),
                Some(value) if codec.prints_as_stored() => self.write_value(value, always_quoted, out),
                Some(value) => {
                    printed.clear();
                    codec.print(value, &self.formats, printed)?;
                    self.write_value(printed, always_quoted, out);
                }
            }
            Ok(())
        })
    }

    fn write_line(
        &self,
        out: &mut Vec<u8>,
        mut write_field: impl FnMut(usize, &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let start = out.len();
        for column in 0..self.columns.len() {
            if column > 0 {
                out.push(self.options.dialect.delimiter);
            }
            ceiling::append(out, |out| write_field(column, out))?;
        }
        out.push(b'\n');
        if let Some(encoding) = self.options.foreign_encoding().filter(|_| !out[start..].is_ascii()) {
            let line = out.split_off(start);
            out.extend_from_slice(&encoding.encode(&line)?);
        }
        Ok(())
    }

    #[inline]
    fn write_value(&self, value: &[u8], always_quoted: bool, out: &mut Vec<u8>) {
        let Dialect { delimiter, quote, escape } = self.options.dialect;
        match quote {
            Some(quote) if always_quoted || self.needs_quotes(value, quote) => {
                write_quoted(value, quote, escape, out)
            }
            None if holds(value, |byte| (byte <= b'\r') | (byte == delimiter) | (byte == b'\\')) => {
                write_escaped(value, delimiter, out);
            }
            _ => out.extend_from_slice(value),
        }
    }

    #[inline]
    fn needs_quotes(&self, value: &[u8], quote: u8) -> bool {
        let delimiter = self.options.dialect.delimiter;
        holds(value, |byte| (byte == delimiter) | (byte == quote) | (byte == b'\n') | (byte == b'\r'))
            || value == self.options.null.as_bytes()
            // Alone on a line, psql would take it for the end of the data.
            || (self.columns.len() == 1 && value == b"\\.")
    }
}

/// Like `any`, but with no early exit, so that it compiles to vector instructions.
#[inline]
fn holds(value: &[u8], is_special: impl Fn(u8) -> bool) -> bool {
    value.iter().fold(false, |found, &byte| found | is_special(byte))
}

fn write_quoted(value: &[u8], quote: u8, escape: u8, out: &mut Vec<u8>) {
    out.push(quote);
    if holds(value, |byte| (byte == quote) | (byte == escape)) {
        for &byte in value {
            out.extend((byte == quote || byte == escape).then_some(escape));
            out.push(byte);
        }
    } else {
        out.extend_from_slice(value);
    }
    out.push(quote);
}

fn write_escaped(value: &[u8], delimiter: u8, out: &mut Vec<u8>) {
    for &byte in value {
        match LETTER_ESCAPES.iter().find(|&&(control, _)| control == byte) {
            Some(&(_, letter)) => out.extend_from_slice(&[b'\\', letter]),
            None if byte == delimiter || byte == b'\\' => out.extend_from_slice(&[b'\\', byte]),
            None => out.push(byte),
        }
    }
}
