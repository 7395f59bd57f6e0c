//! The Rust types that plain functions take and return.

use std::borrow::Cow;

use stampede_base::{Oid, Result};
use stampede_types::datetime::{Interval, TimeTz};
use stampede_types::json::{Document, Json, Jsonb};
use stampede_types::numeric::{Decimal, Numeric, PACKED_NAN};
use stampede_types::{Array, Codec, Formats, Inet, Kind, Type};
use stampede_vector::Vector;

use super::word::word_of;
use super::{Call, Row, check_size};
use crate::Host;

/// A parameter of a plain function.
pub(crate) trait Argument<'a> {
    fn read(row: &mut Row<'a>) -> Self;
}

/// The result of a plain function.
pub(crate) trait Output {
    fn push(self, out: &mut Vector) -> Result<()>;
}

/// An argument of any type, which may be NULL.
#[derive(Clone, Copy)]
pub(crate) struct Value<'a> {
    pub(crate) ty: Type,
    pub(crate) bytes: Option<&'a [u8]>,
}

impl Value<'_> {
    /// An integer, or a `numeric` that is small and finite.
    #[inline]
    pub(crate) fn to_decimal(self) -> Option<Decimal> {
        let bytes = self.bytes?;
        match (self.ty.kind, self.ty.packed_scale()) {
            _ if self.ty.is_array => None,
            (Kind::Numeric, None) => Decimal::from_bytes(bytes),
            (Kind::Numeric, Some(scale)) => word_of(bytes)
                .filter(|&packed| packed != PACKED_NAN)
                .map(|mantissa| Decimal { mantissa, scale: scale as u16 }),
            (Kind::Int2 | Kind::Int4 | Kind::Int8, _) => {
                Some(Decimal { mantissa: word_of(bytes)?, scale: 0 })
            }
            _ => None,
        }
    }

    /// Appends the value's text, or nothing for NULL.
    #[inline]
    pub(crate) fn print(self, formats: &Formats, out: &mut Vec<u8>) -> Result<()> {
        self.bytes.map_or(Ok(()), |bytes| Codec::new(self.ty).print(bytes, formats, out))
    }
}

/// All the arguments that are left.
pub(crate) type Rest<'a> = Row<'a>;

macro_rules! fixed_width {
    ($($ty:ty),*) => {$(
        impl Argument<'_> for $ty {
            #[inline(always)]
            fn read(row: &mut Row) -> Self {
                bytemuck::pod_read_unaligned(row.next_bytes())
            }
        }

        impl Output for $ty {
            #[inline]
            fn push(self, out: &mut Vector) -> Result<()> {
                out.push_fixed(self);
                Ok(())
            }
        }
    )*};
}

fixed_width!(u8, i16, i32, u32, i64, u64, f32, f64, Interval, [u8; 16], [f64; 2]);

macro_rules! arguments {
    ($($(#[$doc:meta])* $ty:ty = |$row:ident| $read:expr;)*) => {$(
        $(#[$doc])*
        impl<'a> Argument<'a> for $ty {
            #[inline]
            fn read($row: &mut Row<'a>) -> Self {
                $read
            }
        }
    )*};
}

arguments! {
    bool = |row| row.read::<u8>() != 0;
    Oid = |row| Oid(row.read());
    &'a [u8] = |row| row.next_bytes();
    &'a str = |row| str::from_utf8(row.next_bytes()).unwrap_or_default();
    Json<'a> = |row| Document::read(row.next_bytes());
    Jsonb<'a> = |row| Document::read(row.next_bytes());
    Inet = |row| Inet::read(row.next_bytes());
    TimeTz = |row| TimeTz::unpack(row.read());
    Array<'a> = |row| Array::read(row.next_bytes());
    Value<'a> = |row| row.next().unwrap_or(Value { ty: Type::UNKNOWN, bytes: None });
    /// Reads the packed form and the general one alike.
    Numeric = |row| {
        let value: Value = row.read();
        Numeric::read(value.ty, value.bytes.unwrap_or_default())
    };
    Rest<'a> = |row| *row;
    /// Stands for no SQL argument.
    &'a Call<'a> = |row| row.call;
    /// Stands for no SQL argument.
    &'a dyn Host = |row| row.call.host;
}

/// `None` for NULL, and for an argument that this overload lacks.
impl<'a, T: Argument<'a>> Argument<'a> for Option<T> {
    #[inline]
    fn read(row: &mut Row<'a>) -> Self {
        let mut before = *row;
        row.next()?.bytes.map(|_| before.read())
    }
}

macro_rules! outputs {
    ($($ty:ty = |$value:ident, $out:ident| $push:expr;)*) => {$(
        impl Output for $ty {
            #[inline]
            fn push(self, $out: &mut Vector) -> Result<()> {
                let $value = self;
                $push
            }
        }
    )*};
}

outputs! {
    () = |_void, out| 0_u8.push(out);
    bool = |value, out| u8::from(value).push(out);
    &[u8] = |value, out| check_size(value.len()).map(|()| out.values.push(value));
    &str = |value, out| value.as_bytes().push(out);
    Inet = |value, out| value.to_datum().bytes().push(out);
    TimeTz = |value, out| value.pack().push(out);
    String = |value, out| value.as_bytes().push(out);
    Vec<u8> = |value, out| value.as_slice().push(out);
    Cow<'_, [u8]> = |value, out| value.as_ref().push(out);
    Numeric = |value, out| {
        value.push_to(out.strings_mut());
        Ok(())
    };
}

impl<T: Output> Output for Option<T> {
    #[inline]
    fn push(self, out: &mut Vector) -> Result<()> {
        match self {
            Some(value) => return value.push(out),
            None => out.push_null(),
        }
        Ok(())
    }
}

impl<T: Output> Output for Result<T> {
    #[inline]
    fn push(self, out: &mut Vector) -> Result<()> {
        self?.push(out)
    }
}

impl Argument<'_> for stampede_base::Lsn {
    fn read(row: &mut Row) -> Self {
        Self(row.read())
    }
}

impl Output for stampede_base::Lsn {
    fn push(self, out: &mut Vector) -> Result<()> {
        self.0.push(out)
    }
}
