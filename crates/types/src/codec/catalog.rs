//! The catalogs' own types: ids that are read and shown as names, and the lists that indexes and functions keep.

use bytemuck::pod_read_unaligned as read;
use stampede_base::sqlstate::{INVALID_BINARY_REPRESENTATION, UNDEFINED_OBJECT};
use stampede_base::{Error, Oid, Result};
use stampede_vector::Vector;

use super::Codec;
use crate::reader::Reader;
use crate::scalar::parse_unsigned;
use crate::{Array, Dimension, Formats, Kind, Type, nested};

/// A pattern for the kinds that are an `oid` which is read and shown as an object's name.
#[macro_export]
macro_rules! oid_alias {
    () => {
        $crate::Kind::Regclass
            | $crate::Kind::Regtype
            | $crate::Kind::Regproc
            | $crate::Kind::Regprocedure
            | $crate::Kind::Regoper
            | $crate::Kind::Regoperator
            | $crate::Kind::Regnamespace
            | $crate::Kind::Regrole
            | $crate::Kind::Regcollation
    };
}

impl Type {
    /// The array that an `int2vector` or an `oidvector` is held as. Any other type stays as it is.
    pub const fn as_array(self) -> Self {
        match self.kind {
            Kind::Int2Vector if !self.is_array => Self::INT2.array(),
            Kind::OidVector if !self.is_array => Self::OID.array(),
            _ => self,
        }
    }
}

/// An object by number or by name. A hyphen stands for none, except where it could be an operator.
pub(super) fn parse_object(kind: Kind, text: &[u8], formats: &Formats) -> Result<u32> {
    let name = String::from_utf8_lossy(text);
    match &formats.relations {
        _ if text == b"-" && !is_operator(kind) => Ok(0),
        _ if !text.is_empty() && text.iter().all(u8::is_ascii_digit) => parse_unsigned(text, "oid"),
        Some(names) => Ok(names.oid_of(kind, &name)?.0),
        None if kind == Kind::Regtype => Ok(Type::from_sql_name(&name)?.oid().0),
        None => Err(Error::new(UNDEFINED_OBJECT, format!("object \"{name}\" does not exist"))),
    }
}

pub(super) fn print_object(kind: Kind, value: &[u8], formats: &Formats, out: &mut Vec<u8>) {
    let oid = Oid(read(value));
    let name = match &formats.relations {
        _ if oid.0 == 0 => (!is_operator(kind)).then(|| "-".into()),
        Some(names) => names.name_of(kind, oid),
        None => Type::from_oid(oid).filter(|_| kind == Kind::Regtype).map(|ty| ty.to_string()),
    };
    out.extend(name.unwrap_or_else(|| oid.to_string()).bytes());
}

fn is_operator(kind: Kind) -> bool {
    matches!(kind, Kind::Regoper | Kind::Regoperator)
}

/// Numbers with blanks between them. Their subscripts start at zero.
pub(super) fn parse_list(ty: Type, text: &[u8], formats: &Formats, out: &mut Vec<u8>) -> Result<()> {
    let element = ty.as_array().element();
    let mut numbers = Vector::new(element.layout());
    for number in text.split(u8::is_ascii_whitespace).filter(|number| !number.is_empty()) {
        Codec::new(element).parse(number, formats, &mut numbers)?;
    }
    let dimension = Dimension { len: numbers.len().try_into().unwrap_or(i32::MAX), lower: 0 };
    Array::write(element, Some(&[dimension]), numbers.iter(), out)
}

pub(super) fn print_list(list: &Array, formats: &Formats, out: &mut Vec<u8>) -> Result<()> {
    for (position, number) in list.iter().flatten().enumerate() {
        out.extend((position > 0).then_some(b' '));
        Codec::new(list.element_type()).print(number, formats, out)?;
    }
    Ok(())
}

pub(super) fn receive_list(ty: Type, input: &mut Reader) -> Result<Vec<u8>> {
    let mut value = Vec::new();
    nested::receive_array(ty.as_array().element(), input, &mut value)?;
    let list = Array::read(&value);
    if list.has_nulls() || !matches!(list.dimensions(), [] | [Dimension { lower: 0, .. }]) {
        return Err(Error::new(INVALID_BINARY_REPRESENTATION, format!("invalid {} data", ty.kind.name())));
    }
    Ok(value)
}
