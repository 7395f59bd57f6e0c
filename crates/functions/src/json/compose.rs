//! Writes arrays and objects in either form.

use stampede_base::Result;
use stampede_types::json::{self, ArrayWriter, ObjectWriter, Shape, print_string};
use stampede_types::{Kind, Type};

use crate::kernel::check_size;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Json,
    Jsonb,
}

impl Form {
    pub(crate) fn of(ty: Type) -> Self {
        if ty.kind == Kind::Jsonb { Self::Jsonb } else { Self::Json }
    }

    pub(crate) fn null(self, out: &mut Vec<u8>) {
        if self == Self::Json { out.extend_from_slice(b"null") } else { json::write_null(out) }
    }

    pub(crate) fn string(self, text: &[u8], out: &mut Vec<u8>) {
        if self == Self::Json { print_string(text, out) } else { json::write_string(text, out) }
    }
}

/// The blanks in the text form. Each of PostgreSQL's functions has its own habit.
#[derive(Clone, Copy)]
pub(crate) struct Style {
    pub(crate) comma: &'static str,
    pub(crate) colon: &'static str,
    /// Inside the brackets.
    pub(crate) margin: &'static str,
}

impl Style {
    pub(crate) const TIGHT: Self = Self { comma: ",", colon: ":", margin: "" };
    pub(crate) const LINES: Self = Self { comma: ",\n ", ..Self::TIGHT };
    pub(crate) const SPACED: Self = Self { comma: ", ", colon: " : ", margin: "" };
}

pub(crate) enum Container {
    Text { style: Style, closing: u8, start: usize, is_empty: bool },
    Array(ArrayWriter),
    Object(ObjectWriter),
}

impl Container {
    pub(crate) fn open(form: Form, shape: Shape, style: Style, out: &mut Vec<u8>) -> Self {
        match (form, shape) {
            (Form::Jsonb, Shape::Array) => Self::Array(ArrayWriter::new(out)),
            (Form::Jsonb, _) => Self::Object(ObjectWriter::new(out)),
            (Form::Json, _) => {
                let [opening, closing] = *if shape == Shape::Array { b"[]" } else { b"{}" };
                out.push(opening);
                out.extend_from_slice(style.margin.as_bytes());
                Self::Text { style, closing, start: out.len(), is_empty: true }
            }
        }
    }

    /// Comes before each value. Those of an object have keys.
    pub(crate) fn begin(&mut self, key: Option<&[u8]>, out: &mut Vec<u8>) {
        match self {
            Self::Text { style, is_empty, .. } => {
                if !std::mem::take(is_empty) {
                    out.extend_from_slice(style.comma.as_bytes());
                }
                if let Some(key) = key {
                    print_string(key, out);
                    out.extend_from_slice(style.colon.as_bytes());
                }
            }
            Self::Array(_) => {}
            Self::Object(object) => object.push_key(key.unwrap_or_default(), out),
        }
    }

    /// Comes after each value.
    pub(crate) fn end(&mut self, out: &[u8]) -> Result<()> {
        match self {
            Self::Text { start, .. } => check_size(out.len() - *start),
            Self::Array(array) => array.end_element(out),
            Self::Object(object) => object.end_value(out),
        }
    }

    pub(crate) fn close(&mut self, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Text { style, closing, .. } => out.extend(style.margin.bytes().chain([*closing])),
            Self::Array(array) => array.finish(out),
            Self::Object(object) => drop(object.finish(out)),
        }
        Ok(())
    }
}
