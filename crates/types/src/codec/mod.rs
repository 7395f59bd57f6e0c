//! Reads and writes values of any type, as text and in the protocol's binary form.

mod binary;
mod catalog;
mod column;
mod conversion;
mod parse;
mod print;

pub use conversion::Conversion;
use stampede_base::sqlstate::FEATURE_NOT_SUPPORTED;
use stampede_base::{Error, Result};
use stampede_vector::{Datum, Vector};

use crate::{Formats, Kind, Type};

/// Input applies the type's modifier as an assignment does, and output appends to its buffer.
#[derive(Clone, Copy, Debug)]
pub struct Codec {
    ty: Type,
}

impl Codec {
    #[inline]
    pub fn new(ty: Type) -> Self {
        Self { ty }
    }

    /// Whether a value's text and binary forms are both its stored bytes.
    #[inline]
    pub fn prints_as_stored(&self) -> bool {
        !self.ty.is_array
            && (self.ty.is_collatable() || matches!(self.ty.kind, Kind::Refcursor | Kind::Unknown))
    }

    pub fn parse_datum(&self, text: &str, formats: &Formats) -> Result<Datum> {
        self.datum(|out| self.parse(text.as_bytes(), formats, out))
    }

    pub fn receive_datum(&self, binary: &[u8]) -> Result<Datum> {
        self.datum(|out| self.receive(binary, out))
    }

    pub fn to_text(&self, value: &[u8], formats: &Formats) -> Result<String> {
        let mut text = Vec::new();
        self.print(value, formats, &mut text)?;
        String::from_utf8(text).map_err(|error| {
            stampede_base::utf8::invalid_sequence(&error.as_bytes()[error.utf8_error().valid_up_to()..])
        })
    }

    fn datum(&self, push: impl FnOnce(&mut Vector) -> Result<()>) -> Result<Datum> {
        let mut vector = Vector::new(self.ty.layout());
        push(&mut vector)?;
        Ok(vector.datum(0))
    }
}

fn takes_no_value(ty: Type) -> Error {
    Error::new(FEATURE_NOT_SUPPORTED, format!("cannot accept a value of type {ty}"))
}
