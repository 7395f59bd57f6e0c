//! Rows from objects: each field takes the value of the key with its name.

use std::sync::Arc;

use stampede_base::sqlstate::{DATATYPE_MISMATCH, FEATURE_NOT_SUPPORTED, INVALID_TEXT_REPRESENTATION};
use stampede_base::{Error, Result, stack};
use stampede_types::json::{Document, Json, Jsonb, Shape};
use stampede_types::{Array, Codec, Dimension, Field, Formats, Kind, Record, Type};
use stampede_vector::{Datum, Vector};

use super::invalid;
use crate::cast::check_domains;
use crate::declare::*;
use crate::kernel::{Output, Row, Value};
use crate::set::Listed;
use crate::validity::fault_of_value;
use crate::{Call, RowStream};

pub(super) fn declare(registry: &mut Registry) {
    let traits = STABLE.called_on_null();
    scalars! { registry, traits;
        "json_populate_record" (ANY_ELEMENT, JSON) -> ANY_ELEMENT = batch(records);
        "json_populate_record" (ANY_ELEMENT, JSON, BOOL) -> ANY_ELEMENT = batch(records);
        "jsonb_populate_record" (ANY_ELEMENT, JSONB) -> ANY_ELEMENT = batch(records);
        "jsonb_populate_record_valid" (ANY_ELEMENT, JSONB) -> BOOL = rows_with_nulls(is_valid);
        "json_to_record" (JSON) -> RECORD = batch(records);
        "jsonb_to_record" (JSONB) -> RECORD = batch(records);
    }
    registry.set("json_populate_recordset", &[ANY_ELEMENT, JSON], ANY_ELEMENT, traits, record_set);
    registry.set("json_populate_recordset", &[ANY_ELEMENT, JSON, BOOL], ANY_ELEMENT, traits, record_set);
    registry.set("jsonb_populate_recordset", &[ANY_ELEMENT, JSONB], ANY_ELEMENT, traits, record_set);
    registry.set("json_to_recordset", &[JSON], RECORD, traits, record_set);
    registry.set("jsonb_to_recordset", &[JSONB], RECORD, traits, record_set);
}

/// What a call makes, and from what.
struct Request<'a> {
    name: String,
    fields: Arc<[Field]>,
    filler: Filler<'a>,
}

impl<'a> Request<'a> {
    fn new(call: &Call<'a>, ty: Type, suffix: &str) -> Result<Self> {
        let (document, verb) =
            if let [only] = call.types { (only, "to") } else { (&call.types[1], "populate") };
        let name = format!("{}_{verb}_record{suffix}", document.kind.name());
        if !ty.is_record() {
            return Err(Error::new(
                DATATYPE_MISMATCH,
                format!("first argument of {name} must be a row type"),
            ));
        }
        let fields = ty.fields().ok_or_else(|| {
            Error::new(FEATURE_NOT_SUPPORTED, format!("could not determine row type for result of {name}")).hint(
                "Provide a non-null record argument, or call the function in the FROM clause using a column definition list.",
            )
        })?;
        let types =
            |fields: &[Field]| fields.iter().map(|field| field.ty.without_modifier()).collect::<Vec<_>>();
        if call.types[0] != ty && call.types[0].fields().is_some_and(|given| types(&given) != types(&fields))
        {
            return Err(Error::new(
                DATATYPE_MISMATCH,
                "function return row and query-specified return row do not match",
            ));
        }
        Ok(Self { name, fields, filler: Filler { formats: call.formats(), text: Vec::new() } })
    }

    fn push_record(&mut self, row: Row, out: &mut Vector) -> Result<()> {
        let (base, Value { ty, bytes }) = arguments(row);
        match bytes {
            None => base.push(out),
            Some(bytes) if ty.kind == Kind::Json => {
                self.filler.record(Json::read(bytes), &self.fields, base, out)
            }
            Some(bytes) => self.filler.record(Jsonb::read(bytes), &self.fields, base, out),
        }
    }

    fn push_records<'d, D: Document<'d>>(
        &mut self,
        value: D,
        base: Option<&[u8]>,
        out: &mut Vector,
    ) -> Result<()> {
        let found = match value.shape() {
            Shape::Array => "",
            _ if !D::IS_TEXT => "a non-array",
            Shape::Object => "an object",
            _ => "a scalar",
        };
        if !found.is_empty() {
            return Err(invalid(format!("cannot call {} on {found}", self.name)));
        }
        value.elements().try_for_each(|element| match element.shape() {
            Shape::Object => self.filler.record(element, &self.fields, base, out),
            _ => Err(invalid(format!("argument of {} must be an array of objects", self.name))),
        })
    }
}

/// The row that gives the values of missing keys, and the document.
fn arguments<'a>(mut row: Row<'a>) -> (Option<&'a [u8]>, Value<'a>) {
    (if row.call.args.len() > 1 { row.read() } else { None }, row.read())
}

fn records(call: &Call) -> Result<Vector> {
    let (mut request, mut out) = (Request::new(call, call.result, "")?, Vector::new(call.result.layout()));
    (0..call.rows).try_for_each(|row| request.push_record(Row::new(call, row), &mut out))?;
    check_domains(call.result, &out, call.host).map(|()| out)
}

fn is_valid(row: Row) -> Result<bool> {
    let mut request = Request::new(row.call, row.call.types[0], "")?;
    let mut out = Vector::new(Type::RECORD.layout());
    let filled = request.push_record(row, &mut out);
    let checked = filled.and_then(|()| check_domains(row.call.types[0], &out, row.call.host));
    Ok(fault_of_value(checked)?.is_none())
}

fn record_set(row: Row) -> Result<Box<dyn RowStream>> {
    let (mut request, mut out) =
        (Request::new(row.call, row.call.result, "set")?, Vector::new(Type::RECORD.layout()));
    match arguments(row) {
        (_, Value { bytes: None, .. }) => {}
        (base, Value { ty, bytes: Some(bytes) }) if ty.kind == Kind::Json => {
            request.push_records(Json::read(bytes), base, &mut out)?;
        }
        (base, Value { bytes: Some(bytes), .. }) => {
            request.push_records(Jsonb::read(bytes), base, &mut out)?
        }
    }
    check_domains(row.call.result, &out, row.call.host).map(|()| Listed::stream(out))
}

/// Makes an array or a row of the type `ty`. A string is no such thing here.
pub(super) fn push_composite(value: Jsonb, ty: Type, formats: &Formats, out: &mut Vector) -> Result<()> {
    let mut filler = Filler { formats, text: Vec::new() };
    match ty.fields().filter(|_| !ty.is_array) {
        Some(fields) => filler.record(value, &fields, None, out),
        None => filler.array(value, ty.element(), out),
    }
}

struct Filler<'a> {
    formats: &'a Formats,
    text: Vec<u8>,
}

impl Filler<'_> {
    fn record<'d, D: Document<'d>>(
        &mut self,
        value: D,
        fields: &[Field],
        base: Option<&[u8]>,
        out: &mut Vector,
    ) -> Result<()> {
        stack::check_depth()?;
        if value.shape() != Shape::Object {
            let found = if value.shape().is_scalar() { "a scalar" } else { "an array" };
            return Err(invalid(format!("cannot call populate_composite on {found}")));
        }
        let mut defaults = Record::read(base.unwrap_or_default()).fields();
        let mut values: Vec<(Type, Datum)> = Vec::with_capacity(fields.len());
        for &Field { ref name, ty, .. } in fields {
            let (default_type, default) = defaults.next().unwrap_or((ty, None));
            values.push(match value.field(name.as_bytes())? {
                None => (default_type, default.map_or(Datum::NULL, Datum::from_bytes)),
                Some(member) => {
                    let mut single = Vector::new(ty.layout());
                    self.push(member, ty, default, &mut single).map_err(|error| in_key(error, name))?;
                    (ty, single.datum(0))
                }
            });
        }
        out.strings_mut()
            .push_with(|out| Record::write(values.iter().map(|(ty, value)| (*ty, value.bytes())), out))
    }

    /// A string is read as the type's input, even for an array or a row.
    fn push<'d, D: Document<'d>>(
        &mut self,
        value: D,
        ty: Type,
        base: Option<&[u8]>,
        out: &mut Vector,
    ) -> Result<()> {
        self.text.clear();
        match value.shape() {
            Shape::Null => return None::<()>.push(out),
            _ if !ty.is_array && matches!(ty.kind, Kind::Json | Kind::Jsonb) => {
                value.print(&mut self.text)?
            }
            Shape::String => value.print_unquoted(&mut self.text)?,
            _ if ty.is_array => return self.array(value, ty.element(), out),
            _ if let Some(fields) = ty.fields() => return self.record(value, &fields, base, out),
            _ => value.print(&mut self.text)?,
        }
        Codec::new(ty).parse(&self.text, self.formats, out)
    }

    /// The first elements set the dimensions, and all the others must keep to them.
    fn array<'d, D: Document<'d>>(&mut self, value: D, element: Type, out: &mut Vector) -> Result<()> {
        let (mut level, mut dimensions) = (vec![value], Vec::<Dimension>::new());
        while dimensions.is_empty() || level.first().is_some_and(|first| first.shape() == Shape::Array) {
            let len = level[0].elements().count();
            if level.iter().any(|part| part.shape() != Shape::Array) {
                return Err(Error::new(INVALID_TEXT_REPRESENTATION, EXPECTED_ARRAY));
            } else if level.iter().any(|part| part.elements().count() != len) {
                return Err(Error::new(INVALID_TEXT_REPRESENTATION, "malformed JSON array")
                    .detail("Multidimensional arrays must have sub-arrays with matching dimensions."));
            }
            dimensions.push(Dimension { len: len as i32, lower: 1 });
            level = level.into_iter().flat_map(D::elements).collect();
        }
        let mut elements = Vector::new(element.layout());
        level.into_iter().try_for_each(|member| self.push(member, element, None, &mut elements))?;
        out.strings_mut().push_with(|out| Array::write(element, Some(&dimensions), elements.iter(), out))
    }
}

const EXPECTED_ARRAY: &str = "expected JSON array";

fn in_key(error: Error, key: &str) -> Error {
    if error.message == EXPECTED_ARRAY && error.hint.is_none() {
        error.hint(format!("See the value of key \"{key}\"."))
    } else {
        error
    }
}
