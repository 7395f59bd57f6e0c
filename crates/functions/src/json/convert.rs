//! SQL values as JSON.

use std::rc::Rc;

use hashbrown::HashSet;
use stampede_base::sqlstate::DUPLICATE_JSON_OBJECT_KEY_VALUE;
use stampede_base::{Error, Result, stack};
use stampede_types::json::{self, Document, Jsonb, Shape};
use stampede_types::{Array, Codec, DateStyle, Dimension, Formats, Kind, Record, Type};

use super::compose::{Container, Form, Style};
use super::invalid;
use crate::kernel::Value;

/// Serves a batch, so that field names are looked up once.
pub(crate) struct Converter {
    pub(crate) form: Form,
    formats: Formats,
    text: Vec<u8>,
    field_names: Vec<(Type, Rc<[String]>)>,
}

/// What an aggregate or a constructor does about NULL values and repeated keys.
#[derive(Clone, Copy)]
pub(crate) struct Rules {
    pub(crate) skips_nulls: bool,
    pub(crate) needs_unique_keys: bool,
}

impl Converter {
    pub(crate) fn new(form: Form, formats: &Formats) -> Self {
        let formats = Formats { date_style: DateStyle::default(), ..formats.clone() };
        Self { form, formats, text: Vec::new(), field_names: Vec::new() }
    }

    pub(crate) fn write(&mut self, value: Value, out: &mut Vec<u8>) -> Result<()> {
        self.write_styled(value, Style::TIGHT, out)
    }

    /// `style` is for the outermost array or row alone.
    pub(super) fn write_styled(&mut self, value: Value, style: Style, out: &mut Vec<u8>) -> Result<()> {
        let (form, ty) = (self.form, value.ty);
        let Some(bytes) = value.bytes else {
            form.null(out);
            return Ok(());
        };
        match (ty.kind, form) {
            _ if ty.as_array().is_array => {
                let array = Array::read(bytes);
                self.array(&array, array.dimensions(), &mut 0, style, out)?;
            }
            (Kind::Record, _) => self.record(ty, Record::read(bytes), style, out)?,
            (Kind::Json, Form::Json) | (Kind::Jsonb, Form::Jsonb) => out.extend_from_slice(bytes),
            (Kind::Json, Form::Jsonb) => json::parse(bytes, out)?,
            (Kind::Jsonb, Form::Json) => Jsonb::read(bytes).print(out)?,
            (Kind::Bool, Form::Jsonb) => json::write_bool(bytes != [0], out),
            (
                Kind::Bool
                | Kind::Int2
                | Kind::Int4
                | Kind::Int8
                | Kind::Numeric
                | Kind::Float4
                | Kind::Float8,
                _,
            ) => match self.scalar_text(ty, bytes)? {
                text @ (b"NaN" | b"Infinity" | b"-Infinity") => form.string(text, out),
                text if form == Form::Json => out.extend_from_slice(text),
                text => json::parse(text, out)?,
            },
            _ => form.string(self.scalar_text(ty, bytes)?, out),
        }
        Ok(())
    }

    /// The text of an object's key, which is not NULL.
    pub(crate) fn key<'a>(&'a mut self, ty: Type, bytes: &'a [u8]) -> Result<&'a [u8]> {
        if ty.as_array().is_array || matches!(ty.kind, Kind::Record | Kind::Json | Kind::Jsonb) {
            return Err(invalid("key value must be scalar, not array, composite, or json"));
        }
        self.scalar_text(ty, bytes)
    }

    fn scalar_text<'a>(&'a mut self, ty: Type, bytes: &'a [u8]) -> Result<&'a [u8]> {
        let codec = Codec::new(ty);
        if codec.prints_as_stored() {
            return Ok(bytes);
        } else if ty.kind == Kind::Bool {
            return Ok(if bytes == [0] { b"false" } else { b"true" });
        }
        self.text.clear();
        codec.print(bytes, &self.formats, &mut self.text)?;
        if matches!(ty.kind, Kind::Timestamp | Kind::Timestamptz) {
            to_xsd(&mut self.text);
        }
        Ok(&self.text)
    }

    /// Writes the part of `array` that has these dimensions and starts at element `next`.
    fn array(
        &mut self,
        array: &Array,
        dimensions: &[Dimension],
        next: &mut usize,
        style: Style,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let mut container = Container::open(self.form, Shape::Array, style, out);
        for _ in 0..dimensions.first().map_or(0, |dimension| dimension.len) {
            container.begin(None, out);
            if dimensions.len() > 1 {
                self.array(array, &dimensions[1..], next, Style::TIGHT, out)?;
            } else {
                self.write(Value { ty: array.element_type(), bytes: array.get(*next) }, out)?;
                *next += 1;
            }
            container.end(out)?;
        }
        container.close(out)
    }

    fn record(&mut self, ty: Type, record: Record, style: Style, out: &mut Vec<u8>) -> Result<()> {
        stack::check_depth()?;
        let (names, mut fields) = (self.names_of(ty, record), record.fields());
        let mut container = Container::open(self.form, Shape::Object, style, out);
        for name in names.iter() {
            let (ty, bytes) = fields.next().unwrap_or((Type::TEXT, None));
            container.begin(Some(name.as_bytes()), out);
            self.write(Value { ty, bytes }, out)?;
            container.end(out)?;
        }
        container.close(out)
    }

    fn names_of(&mut self, ty: Type, record: Record) -> Rc<[String]> {
        if let Some((_, names)) = self.field_names.iter().find(|(known, _)| *known == ty) {
            return names.clone();
        }
        let Some(fields) = ty.fields() else {
            return (1..=record.len()).map(|number| format!("f{number}")).collect();
        };
        let names: Rc<[String]> = fields.iter().map(|field| field.name.clone()).collect();
        self.field_names.push((ty, names.clone()));
        names
    }
}

/// XML Schema's form differs from ISO output by its `T`, and by always giving the offset's minutes.
pub(super) fn to_xsd(text: &mut Vec<u8>) {
    if let Some(blank) = memchr::memchr(b' ', text) {
        text[blank] = b'T';
    }
    let end = text.strip_suffix(b" BC").unwrap_or(text).len();
    if let [.., b'+' | b'-', _, _] = text[..end] {
        text.splice(end..end, *b":00");
    }
}

/// Adds `key` to those that an object has so far.
pub(crate) fn check_unique(keys: &mut HashSet<Vec<u8>>, key: &[u8], form: Form) -> Result<()> {
    if keys.insert(key.to_vec()) {
        return Ok(());
    }
    let mut message = b"duplicate JSON object key value".to_vec();
    if form == Form::Json {
        message.extend_from_slice(b": ");
        json::print_string(key, &mut message);
    }
    Err(Error::new(DUPLICATE_JSON_OBJECT_KEY_VALUE, String::from_utf8_lossy(&message)))
}
