//! Turns indexed records into a batch, a column at a time.
//!
//! That order cannot tell which error comes first in the file. So when anything fails, the records are
//! checked again a row at a time, and those that may be loaded are converted without the rest.

use std::ops::Range;

use stampede_base::sqlstate::BAD_COPY_FILE_FORMAT;
use stampede_base::{Error, Result};
use stampede_vector::{Batch, Vector};

use super::index::{Field, Record};
use crate::options::Header;
use crate::read::hints::{self, BadLine};
use crate::read::{Consumer, Parser, Place, Rows, Skipped, Target, bad_format, excerpt};
use crate::{Format, OnError, Options};

pub(super) struct Records<'a> {
    pub parser: &'a Parser,
    /// The bytes as they were in the file, and with escapes resolved.
    pub raw: &'a [u8],
    pub values: &'a [u8],
    pub fields: &'a [Field],
}

impl Records<'_> {
    /// The records after the header, if it is among these.
    pub fn skip_header<'r>(&self, records: &'r [Record]) -> Result<Option<&'r [Record]>> {
        let Some(position) = records.iter().position(|record| !self.is_ignored(record)) else {
            return Ok(None);
        };
        let header = &records[position];
        self.check_header(header)
            .map_err(|error| self.with_hints(header, error.context(self.place(header))))?;
        Ok(Some(&records[position + 1..]))
    }

    /// Hands over the rows before the first error, then returns it.
    pub fn convert(
        &self,
        records: &[Record],
        skipped: &mut Vec<Skipped>,
        consume: &mut Consumer,
    ) -> Result<()> {
        let mut rows = Vec::with_capacity(records.len());
        rows.extend(records.iter().filter(|record| !self.is_ignored(record)));
        if rows.is_empty() {
            return Ok(());
        }
        if self.parser.domain_check.is_none()
            && rows.iter().all(|row| self.field_count(row) == self.parser.targets.len())
            && let Ok(converted) = self.convert_columns(&rows)
        {
            return consume(converted);
        }
        let (mut good_rows, mut scratch) = (Vec::new(), self.parser.new_vectors(1));
        let outcome = rows.into_iter().try_for_each(|row| {
            match self.check_row(row, &mut scratch).map_err(|error| self.with_hints(row, error))? {
                Some(reject) => skipped.push(reject),
                None => good_rows.push(row),
            }
            Ok(())
        });
        if !good_rows.is_empty() {
            consume(self.convert_columns(&good_rows)?)?;
        }
        outcome
    }

    pub fn place(&self, record: &Record) -> Place<'_> {
        Place { text: Some(&self.raw[record.text.clone()]), ..self.parser.place(record.line) }
    }

    fn convert_columns(&self, rows: &[&Record]) -> Result<Rows> {
        // Its size alone shows that nearly every field is no marker, which keeps the columns' loops small.
        let Options { null, default, .. } = &self.parser.options;
        let (null_bytes, default_bytes) = (null.len(), default.as_ref().unwrap_or(null).len());
        let all_fields = self.fields;
        let first_fields: Vec<_> = rows.iter().map(|row| row.fields.start as u32).collect();
        let (mut vectors, mut defaults) = (self.parser.new_vectors(rows.len()), Vec::new());
        for (column, (target, vector)) in self.parser.targets.iter().zip(&mut vectors).enumerate() {
            let fields = first_fields.iter().map(move |&first| all_fields[first as usize + column]);
            if self.parser.options.default.is_some() {
                let asking = (0..).zip(fields.clone()).filter(|&(_, field)| self.asks_for_default(field));
                let asking: Vec<u32> = asking.map(|(row, _)| row).collect();
                if !asking.is_empty() {
                    check_has_default(target)?;
                    defaults.push((column, asking));
                }
            }
            let spans = fields.map(move |field| {
                match field.size_bytes() == null_bytes || field.size_bytes() == default_bytes {
                    true => self.value_span(field, target),
                    false => Some(field.span()),
                }
            });
            target.codec.parse_column(self.values, spans, &self.parser.formats, vector)?;
        }
        Ok(Rows {
            batch: Batch::new(vectors, rows.len()),
            lines: rows.iter().map(|row| row.line).collect(),
            defaults,
        })
    }

    /// Fails as PostgreSQL would on this row, or says why it is to be skipped.
    fn check_row(&self, row: &Record, scratch: &mut [Vector]) -> Result<Option<Skipped>> {
        let (targets, fields) = (&self.parser.targets, &self.fields[row.fields.clone()]);
        if self.field_count(row) > targets.len() {
            return Err(extra_data().context(self.place(row)));
        }
        for (target, _) in targets.iter().zip(fields).filter(|&(_, &field)| self.asks_for_default(field)) {
            check_has_default(target).map_err(|error| error.context(self.place(row)))?;
        }
        for ((target, &field), vector) in targets.iter().zip(fields).zip(scratch) {
            let span = self.value_span(field, target);
            let (column, value) = (&target.column.name, &self.values[span.clone().unwrap_or(0..0)]);
            vector.clear();
            let mut outcome = Ok(());
            match span {
                Some(_) => outcome = target.codec.parse(value, &self.parser.formats, vector),
                None => vector.push_null(),
            }
            if let Some(check) = self.parser.domain_check.as_ref().filter(|_| !self.asks_for_default(field)) {
                outcome = outcome.and_then(|()| check(target.column.ty, vector));
            }
            match (outcome, self.parser.options.on_error) {
                // A domain's check may fail for other reasons than its value, such as a cancel.
                (Err(error), OnError::Ignore) if ["40", "53", "57"].contains(&&error.code.as_str()[..2]) => {
                    return Err(error);
                }
                (Ok(()), _) => {}
                (Err(_), OnError::Ignore) => {
                    return Ok(Some(Skipped {
                        line: row.line,
                        column: column.clone(),
                        value: excerpt(value),
                    }));
                }
                (Err(mut error), OnError::Stop) => {
                    let Options { format, null, .. } = &self.parser.options;
                    let is_quoted = field.is_literal && *format == Format::Csv;
                    error.hint = error.hint.take().or_else(|| hints::for_bad_value(value, is_quoted, null));
                    return Err(error.context(Place {
                        column: Some(column),
                        text: Some(value),
                        ..self.place(row)
                    }));
                }
            }
        }
        targets.get(fields.len()).map_or(Ok(None), |missing| {
            Err(bad_format(format!("missing data for column \"{}\"", missing.column.name))
                .context(self.place(row)))
        })
    }

    fn check_header(&self, header: &Record) -> Result<()> {
        if self.parser.options.header != Header::Match {
            return Ok(());
        }
        let (fields, expected) = (self.field_count(header), self.parser.targets.len());
        if fields != expected {
            return Err(bad_format(format!(
                "wrong number of fields in header line: got {fields}, expected {expected}"
            )));
        }
        let null = &self.parser.options.null;
        for ((number, target), &field) in
            (1..).zip(&self.parser.targets).zip(&self.fields[header.fields.clone()])
        {
            let (name, text) = (&target.column.name, &self.values[field.span()]);
            let got = match !field.is_literal && self.reads(field, null) {
                true => format!("null value (\"{null}\")"),
                false if text == name.as_bytes() => continue,
                false => format!("\"{}\"", excerpt(text)),
            };
            let message =
                format!("column name mismatch in header line field {number}: got {got}, expected \"{name}\"");
            return Err(bad_format(message));
        }
        Ok(())
    }

    /// `None` for NULL, and for a field that asks for the default.
    #[inline(never)]
    fn value_span(&self, field: Field, target: &Target) -> Option<Range<usize>> {
        let is_null = self.reads(field, &self.parser.options.null)
            && if field.is_literal { target.quoted_null } else { target.bare_null };
        (!is_null && !self.asks_for_default(field)).then(|| field.span())
    }

    #[inline]
    fn asks_for_default(&self, field: Field) -> bool {
        self.parser
            .options
            .default
            .as_ref()
            .is_some_and(|default| !field.is_literal && self.reads(field, default))
    }

    #[inline]
    fn reads(&self, field: Field, marker: &str) -> bool {
        field.size_bytes() == marker.len() && self.values[field.span()].iter().eq(marker.as_bytes())
    }

    /// An empty line is one empty field, except for a table without columns.
    fn field_count(&self, record: &Record) -> usize {
        if self.parser.targets.is_empty() && record.text.is_empty() { 0 } else { record.fields.len() }
    }

    fn is_ignored(&self, record: &Record) -> bool {
        record.text.is_empty() && self.parser.skips_blank_lines()
    }

    fn with_hints(&self, record: &Record, error: Error) -> Error {
        let text = &self.raw[record.text.clone()];
        BadLine { text, fields: self.field_count(record), number: record.line }.add_hints(self.parser, error)
    }
}

/// A file with no line at all is checked as if its header were an empty line.
pub(super) fn check_missing_header(parser: &Parser) -> Result<()> {
    let records = Records { parser, raw: &[], values: &[], fields: &[Field::default()] };
    let header = Record { fields: 0..1, text: 0..0, line: 1 };
    records.check_header(&header).map_err(|error| error.context(records.place(&header)))
}

pub(super) fn extra_data() -> Error {
    bad_format("extra data after last expected column")
}

fn check_has_default(target: &Target) -> Result<()> {
    if target.column.has_default {
        return Ok(());
    }
    Err(Error::new(BAD_COPY_FILE_FORMAT, "unexpected default marker in COPY data")
        .detail(format!("Column \"{}\" has no default value.", target.column.name)))
}
