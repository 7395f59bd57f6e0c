//! SQL's order and equality, in three forms that must agree: comparing, hashing, and keys.

mod collated;
mod compare;
mod hash;
mod key;
mod key_value;
mod ordinal;

pub use collated::compare_under;
pub use compare::{comparator, compare};
pub use hash::hash_column;
pub use key::KeyCodec;

use crate::{Kind, Type};

/// What decides a type's order. Types with the same form share their code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Fixed(Fixed),
    Text,
    /// Text whose trailing blanks don't count.
    Padded,
    Bytes,
    Numeric,
    Jsonb,
    Array,
    Record,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fixed {
    U8,
    I16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    Uuid,
    Interval,
}

impl Form {
    #[inline]
    fn of(ty: Type) -> Self {
        Self::Fixed(match ty.kind {
            _ if ty.is_array => return Self::Array,
            Kind::Bool | Kind::Char | Kind::Void => Fixed::U8,
            Kind::Int2 => Fixed::I16,
            Kind::Int4 | Kind::Date => Fixed::I32,
            Kind::Oid | crate::oid_alias!() | Kind::Xid => Fixed::U32,
            Kind::Int8 | Kind::Time | Kind::Timestamp | Kind::Timestamptz | Kind::Tid => Fixed::I64,
            Kind::PgSnapshot | Kind::TxidSnapshot => return Self::Bytes,
            Kind::Lsn | Kind::Xid8 => Fixed::U64,
            Kind::Float4 => Fixed::F32,
            Kind::Float8 => Fixed::F64,
            Kind::Uuid | Kind::Point | Kind::AclItem => Fixed::Uuid,
            Kind::Timetz | Kind::Money => Fixed::I64,
            Kind::Macaddr | Kind::Macaddr8 => Fixed::U64,
            Kind::Json | Kind::Jsonpath | Kind::Bit | Kind::Varbit => return Self::Text,
            Kind::Inet | Kind::Cidr => return Self::Bytes,
            Kind::Jsonb => return Self::Jsonb,
            Kind::Interval => Fixed::Interval,
            Kind::Numeric if ty.packed_scale().is_some() => Fixed::I64,
            Kind::Numeric => return Self::Numeric,
            Kind::Text
            | Kind::Varchar
            | Kind::Name
            | Kind::NodeTree
            | Kind::Refcursor
            | Kind::Unknown
            | Kind::Enum
            | Kind::Polymorphic => {
                return Self::Text;
            }
            Kind::Int2Vector | Kind::OidVector => return Self::Array,
            Kind::Bpchar => return Self::Padded,
            Kind::Bytea => return Self::Bytes,
            Kind::Record => return Self::Record,
        })
    }
}

/// Whether two values of the type are equal only if their bytes are.
pub fn equal_means_identical(ty: Type) -> bool {
    match Form::of(ty) {
        Form::Fixed(Fixed::F32 | Fixed::F64 | Fixed::Interval)
        | Form::Numeric
        | Form::Jsonb
        | Form::Record => false,
        Form::Padded => ty.max_chars().is_some(),
        Form::Array => equal_means_identical(ty.as_array().element().without_modifier()),
        Form::Fixed(_) | Form::Text | Form::Bytes => true,
    }
}
