//! What SQL's JSON_EXISTS, JSON_VALUE, JSON_QUERY and JSON_TABLE call.
//!
//! All take the same arguments: a NULL of the type to return, the document, the path, the words of the WRAPPER or
//! QUOTES clause, the words and the default of ON EMPTY, the same for ON ERROR, and then each variable's name and value.

use stampede_base::sqlstate::{MORE_THAN_ONE_SQL_JSON_ITEM, NO_SQL_JSON_ITEM, SQL_JSON_SCALAR_REQUIRED};
use stampede_base::{Error, Result};
use stampede_types::json::{self, ArrayWriter, Document, Jsonb, ObjectWriter, Shape};
use stampede_types::{Codec, Kind, Type};
use stampede_vector::{Datum, Vector};

use super::Query;
use super::moment::Moment;
use super::walk::Items;
use crate::cast::{self, check_domains};
use crate::declare::*;
use crate::json::compose::Form;
use crate::json::convert::Converter;
use crate::json::populate::push_composite;
use crate::kernel::{Row, Value};
use crate::set::Listed;
use crate::{Body, Call, Kernel, Parameter, RowStream};

const PARAMETERS: [Parameter; 8] = [ANY, JSONB, JSONPATH, TEXT, TEXT, ANY, TEXT, ANY];

pub(super) fn declare(registry: &mut Registry) {
    let traits = IMMUTABLE.called_on_null().variadic();
    let kernels: [(&str, Kernel); 3] = [
        ("json_exists", |call| answer_each(call, Request::exists)),
        ("json_value", |call| answer_each(call, Request::value)),
        ("json_query", |call| answer_each(call, Request::query)),
    ];
    for (name, kernel) in kernels {
        registry.add(&[name], &PARAMETERS, JSONB, traits, Body::Scalar(kernel));
    }
    registry.set("json_table", &PARAMETERS, JSONB, traits, table_rows);
}

/// One row's arguments.
struct Request<'a> {
    call: &'a Call<'a>,
    document: Jsonb<'a>,
    path: &'a str,
    wrapping: &'a str,
    on_empty: (&'a str, Value<'a>),
    on_error: (&'a str, Value<'a>),
    variables: Vec<u8>,
}

/// `None` if the path finds nothing.
type Answer = Result<Option<Datum>>;

fn answer_each<'a>(call: &'a Call<'a>, answer: fn(&Request<'a>) -> Answer) -> Result<Vector> {
    let mut out = Vector::new(call.result.layout());
    for row in 0..call.rows {
        let value = match Request::read(Row::new(call, row))? {
            None => Datum::NULL,
            Some(request) => match answer(&request) {
                Ok(Some(value)) => value,
                Ok(None) => request.fall_back(
                    request.on_empty,
                    Error::new(NO_SQL_JSON_ITEM, "no SQL/JSON item found for specified path"),
                )?,
                Err(error) if is_about_data(&error) => request.fall_back(request.on_error, error)?,
                Err(error) => return Err(error),
            },
        };
        out.push(value.bytes());
    }
    Ok(out)
}

fn table_rows(row: Row) -> Result<Box<dyn RowStream>> {
    let items = match Request::read(row)?.map(|request| (request.items(), request.on_error.0)) {
        Some((Err(error), on_error)) if on_error == "ERROR" || !is_about_data(&error) => return Err(error),
        Some((Ok(items), _)) => items,
        _ => Items::default(),
    };
    Ok(Listed::stream(items.into()))
}

fn is_about_data(error: &Error) -> bool {
    ["22", "23"].iter().any(|class| error.code.as_str().starts_with(class))
}

impl<'a> Request<'a> {
    /// `None` if the document or the path is NULL.
    fn read(mut row: Row<'a>) -> Result<Option<Self>> {
        let (_, document, path): (Value, _, _) = (row.read(), row.read(), row.read());
        let (Some(document), Some(path)) = (document, path) else { return Ok(None) };
        let (call, wrapping) = (row.call, row.read::<Option<&str>>().unwrap_or_default());
        let [on_empty, on_error] =
            [(); 2].map(|()| (row.read::<Option<&str>>().unwrap_or_default(), row.read()));
        let mut variables = Vec::new();
        let mut object = ObjectWriter::new(&variables);
        while let Some((name, value)) = row.next().zip(row.next()) {
            object.push_key(name.bytes.unwrap_or_default(), &mut variables);
            match value.bytes.and_then(|bytes| Moment::of_value(call, value.ty, bytes)) {
                Some(moment) => moment.write_item(&mut variables),
                None => Converter::new(Form::Jsonb, call.formats()).write(value, &mut variables)?,
            }
            object.end_value(&variables)?;
        }
        object.finish(&mut variables);
        Ok(Some(Self { call, document, path, wrapping, on_empty, on_error, variables }))
    }

    fn as_query(&self) -> Query<'_> {
        let Self { call, document, path, .. } = *self;
        Query {
            call,
            document,
            path,
            variables: Some(Jsonb::read(&self.variables)),
            is_silent: false,
            uses_zone: true,
        }
    }

    fn items(&self) -> Result<Items> {
        self.as_query().items()
    }

    fn exists(&self) -> Answer {
        super::exists(self.as_query())?.map(|exists| self.truth(exists)).transpose()
    }

    fn value(&self) -> Answer {
        let is_json = matches!(self.call.result.kind, Kind::Json | Kind::Jsonb);
        let items = if is_json { self.items() } else { self.as_query().typed_items() }?;
        let Some(item) = items.iter().next() else { return Ok(None) };
        let code =
            if items.single().is_some() { SQL_JSON_SCALAR_REQUIRED } else { MORE_THAN_ONE_SQL_JSON_ITEM };
        match item.shape() {
            shape if !shape.is_scalar() || items.single().is_none() => {
                Err(Error::new(code, "JSON path expression in JSON_VALUE must return single scalar item"))
            }
            Shape::Null => self.given(None),
            _ if is_json => self.convert(item),
            _ if let Some(moment) = Moment::of_item(item) => {
                self.parse(moment.output(self.call.formats())?.as_bytes())
            }
            Shape::Boolean => self.parse(&item.scalar_text()[..1]),
            _ => self.parse(item.scalar_text()),
        }
        .map(Some)
    }

    fn query(&self) -> Answer {
        let items = self.items()?;
        match (self.wrapping, items.single()) {
            _ if items.iter().next().is_none() => return Ok(None),
            ("WITH UNCONDITIONAL WRAPPER", _) | ("WITH CONDITIONAL WRAPPER", None) => {
                let mut bytes = Vec::new();
                let mut array = ArrayWriter::new(&bytes);
                items.iter().try_for_each(|item| array.push(item.bytes(), &mut bytes))?;
                array.finish(&mut bytes);
                self.convert(Jsonb::read(&bytes))
            }
            ("WITHOUT WRAPPER OMIT QUOTES", Some(item)) => {
                let mut text = Vec::new();
                item.print_unquoted(&mut text).and_then(|()| self.parse(&text))
            }
            (_, Some(item)) => self.convert(item),
            (_, None) => {
                let message =
                    "JSON path expression in JSON_QUERY must return single item when no wrapper is requested";
                Err(Error::new(MORE_THAN_ONE_SQL_JSON_ITEM, message)
                    .hint("Use the WITH WRAPPER clause to wrap SQL/JSON items into an array."))
            }
        }
        .map(Some)
    }

    fn fall_back(&self, (words, default): (&str, Value), error: Error) -> Result<Datum> {
        let empty = |text: &[u8]| {
            let mut stored = Vec::new();
            json::parse(text, &mut stored).and_then(|()| self.convert(Jsonb::read(&stored)))
        };
        match (words, default.bytes) {
            ("ERROR", _) => Err(error),
            ("TRUE" | "FALSE", _) => self.truth(words == "TRUE"),
            ("EMPTY ARRAY", _) => empty(b"[]"),
            ("EMPTY OBJECT", _) => empty(b"{}"),
            ("DEFAULT", Some(bytes)) => self.cast(Datum::from_bytes(bytes), default.ty),
            _ => self.given(None),
        }
    }

    fn truth(&self, holds: bool) -> Result<Datum> {
        match self.call.result.kind {
            Kind::Bool | Kind::Int4 => self.cast(Datum::from_fixed(u8::from(holds)), Type::BOOL),
            _ => self.parse(if holds { b"true" } else { b"false" }),
        }
    }

    fn cast(&self, value: Datum, from: Type) -> Result<Datum> {
        let cast = cast::convert(self.call, &value.to_vector(from.layout()), from, self.call.result)?;
        self.given(cast.get(0))
    }

    /// A string keeps its quotes.
    fn convert(&self, item: Jsonb) -> Result<Datum> {
        let ty = self.call.result;
        if ty.is_array || ty.is_record() {
            return self.make(|out| push_composite(item, ty, self.call.formats(), out));
        }
        let mut text = Vec::new();
        item.print(&mut text).and_then(|()| self.parse(&text))
    }

    fn parse(&self, text: &[u8]) -> Result<Datum> {
        self.make(|out| Codec::new(self.call.result).parse(text, self.call.formats(), out))
    }

    fn given(&self, value: Option<&[u8]>) -> Result<Datum> {
        self.make(|out| {
            out.push(value);
            Ok(())
        })
    }

    /// A value of the type to return, once its domains have passed it.
    fn make(&self, push: impl FnOnce(&mut Vector) -> Result<()>) -> Result<Datum> {
        let mut single = Vector::new(self.call.result.layout());
        push(&mut single)?;
        check_domains(self.call.result, &single, self.call.host).map(|()| single.datum(0))
    }
}
